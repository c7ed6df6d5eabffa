// How a scratch repository reaches a git destination as the project itself would.
import { tmpdir } from 'node:os';
import { unescape } from 'node:querystring';
import { parseConfigList, type ConfigEntry } from '../../git/config';
import type { Repository } from '../../git/repository';
import { RepositoryGit } from '../../git/repository-git';
import type { GitOptions } from '../../git/runner';
import { toText } from '../../system/bytes';
import { withScratch } from '../../system/scratch';
import type { Env } from '../../system/variables';

const ACCESS_SETTING =
  /^(http\.|credential\.|core\.(sshcommand|askpass)$|ssh\.variant$|url\..*\.pushinsteadof$)/;

const TOKEN_LENGTH = 32;

const quoted = (text: string) => `'${text.replaceAll("'", "'\\''")}'`;

async function configOf(git: RepositoryGit, env?: Record<string, string>): Promise<ConfigEntry[]> {
  return parseConfigList(toText((await git.run(['config', '--list', '-z'], { env })).stdout));
}

/** The settings that hold outside any repository, and so in a scratch one too. */
function commonConfig(options: GitOptions): Promise<ConfigEntry[]> {
  return withScratch(tmpdir(), (top) =>
    configOf(new RepositoryGit({ top, workTree: top, config: [] }, options), { GIT_DIR: top }),
  );
}

/** `config` holds in the project. `passedOn` lacks the headers that git sends anyway, since a host refuses one that comes twice. */
export async function readAccess(
  project: Repository | null | undefined,
  options: GitOptions,
): Promise<Record<'config' | 'passedOn', ConfigEntry[]>> {
  if (!project) return { config: await commonConfig(options), passedOn: [] };
  const config = await configOf(new RepositoryGit(project, options));
  const isHeader = ({ key }: ConfigEntry) => key.endsWith('.extraheader');
  const common = config.some(isHeader) ? await commonConfig(options) : [];
  const isSentAnyway = (entry: ConfigEntry) =>
    isHeader(entry) && common.some(({ key, value }) => key === entry.key && value === entry.value);
  return { config, passedOn: config.filter((entry) => !isSentAnyway(entry)) };
}

/** The settings travel in a variable, since an argument list would show a token to every user of the machine. */
export function withAccessSettings(env: Env, config: readonly ConfigEntry[]): Env {
  const settings = config
    .filter(({ key }) => ACCESS_SETTING.test(key))
    .map(({ key, value }) => quoted(`${key}=${value ?? 'true'}`));
  const GIT_CONFIG_PARAMETERS = [...settings, env.GIT_CONFIG_PARAMETERS ?? ''].join(' ').trim();
  // SSH_ASKPASS opens a window for a password. GIT_ASKPASS stays, since editors and platforms sign in through it.
  return { ...env, GIT_CONFIG_PARAMETERS, SSH_ASKPASS: undefined };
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

/** Whether a rule would rewrite the URL once more, or for a push. */
export function isRewritten(url: string, config: readonly ConfigEntry[]): boolean {
  return config.some(
    ({ key, value }) => /^url\..*\.(push)?insteadof$/.test(key) && url.startsWith(value ?? ''),
  );
}
