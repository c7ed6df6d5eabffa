// How a scratch repository reaches a git destination as the project itself would.
import { unescape } from 'node:querystring';
import type { ConfigEntry } from '../../git/config';
import type { Env } from '../../system/variables';

const ACCESS_SETTING = /^(http\.|credential\.|core\.sshcommand$|ssh\.variant$|url\..*\.pushinsteadof$)/;

const TOKEN_LENGTH = 32;

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

/** The settings travel in a variable, since an argument list would show a token to every user of the machine. */
export function withAccessSettings(env: Env, config: readonly ConfigEntry[]): Env {
  const settings = config
    .filter(({ key }) => ACCESS_SETTING.test(key))
    .map(({ key, value }) => quoted(`${key}=${value ?? 'true'}`));
  return { ...env, GIT_CONFIG_PARAMETERS: [...settings, env.GIT_CONFIG_PARAMETERS ?? ''].join(' ').trim() };
}

/** Moves a password or a token out of a URL, which git would show in argument lists, into a setting. */
export function withoutPassword(url: string): { url: string; settings: ConfigEntry[] } {
  const parsed = /^https?:/.test(url) ? URL.parse(url) : null;
  // A long user name with no password is a token.
  if (!parsed || (!parsed.password && parsed.username.length < TOKEN_LENGTH)) return { url, settings: [] };
  const pair = unescape(`${parsed.username}:${parsed.password}`);
  const bare = `${parsed.origin}${parsed.pathname}`;
  const value = `Authorization: Basic ${Buffer.from(pair).toString('base64')}`;
  return { url: bare, settings: [{ key: `http.${bare}.extraheader`, value }] };
}

/** The URL after the longest `url.<base>.insteadOf` that matches it. */
export function effectiveUrl(url: string, config: readonly ConfigEntry[]): string {
  const [rule] = config
    .filter(({ key, value }) => /^url\..*\.insteadof$/.test(key) && value && url.startsWith(value))
    .sort((a, b) => Number(b.value?.length) - Number(a.value?.length));
  return rule ? rule.key.slice('url.'.length, -'.insteadof'.length) + url.slice(rule.value?.length) : url;
}
