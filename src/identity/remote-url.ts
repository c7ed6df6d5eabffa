const HOST = String.raw`(\[[^\]/]*\]|[^\s/:@?#[\]]*)`;
const HOST_AND_PORT = new RegExp(String.raw`${HOST}(?::\d*)?(?=([/?#]|$))`, 'y');
const SCP_USER = [new RegExp(`^.*@(?=${HOST}:)`), new RegExp(`^(?![^@:]*:~)[^/]*@(?=${HOST}/)`)];
/** `[git@host:2222]:path`, and the same with the user outside. */
const SCP_WITH_PORT = /^(?:[^/[]*@)?\[([^\]:]*:\d+)\]:/;
const QUALIFIED_HOST = /^\[|\.[a-z][a-z0-9-]+$|^[\d.]{7,}$/;
const WINDOWS_PATH = /^([a-z]:[\\/]|\\\\)/i;

/** Hosts with several spellings, rewritten to one. */
const ALIASES: readonly (readonly [RegExp, string])[] = [
  [/^(?:ssh|www)\.(github\.com\/)/, '$1'],
  [/^altssh\.(gitlab\.com\/|bitbucket\.org\/)/, '$1'],
  [/^(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com\/v3\/([^/]+\/[^/]+)\//, 'dev.azure.com/$1/_git/'],
  [/^([^./]+)\.visualstudio\.com\/(?:defaultcollection\/)?/, 'dev.azure.com/$1/'],
];

/** Git's rule: with no scheme, and no colon before the first slash, a remote is a path. */
export function isLocalPath(url: string): boolean {
  return WINDOWS_PATH.test(url) || !/^[^/]*:/.test(url);
}

/**
 * Takes `user:password@host:port/path` to `host/path`. People paste passwords with a raw `@`, `/` or
 * `?`, and a path can hold an `@` too, so a URL parser would leave part of a secret in the result.
 * Where two readings fit, the one that drops more wins.
 */
function withoutUserAndPort(rest: string, overSsh: boolean): string {
  const colon = rest.indexOf(':');
  const all = [-1, ...Array.from(rest.matchAll(/@/g), (at) => at.index)].flatMap((at) => {
    HOST_AND_PORT.lastIndex = at + 1;
    const [matched, host, next] = HOST_AND_PORT.exec(rest) ?? [];
    if (matched === undefined || host === undefined) return [];
    const afterPassword = colon >= 0 && colon < at;
    const path = rest.slice(at + 1 + matched.length);
    return [
      {
        host,
        path,
        afterPassword,
        inHomeFolder: at > 0 && rest.startsWith('/~', rest.lastIndexOf('/', at)),
        hasPort: matched !== host,
        hasPath: next === '/',
        qualified: QUALIFIED_HOST.test(host),
      },
    ];
  });
  const [first] = all;
  // No port follows the colon: it is `host:path` under a scheme, or a password with no host.
  if (!first)
    return rest.slice(rest.lastIndexOf('@') + 1).replace(/:([^/]*)/, /^[^:]*\.|@/.test(rest) ? '/$1' : '');

  const withPath = all.filter(({ hasPath }) => hasPath);
  const query = /[?#]\w+=.*/s.exec(
    (withPath.find(({ qualified }) => qualified) ?? withPath[0])?.path ?? '',
  )?.[0];
  // An `@` in the query, or in a user's folder such as `/~jo@corp.example`, starts no host.
  const readings = all.filter(
    (reading) =>
      reading.path.length >= (query?.length ?? 0) &&
      !(reading.inHomeFolder && withPath[0]?.qualified && reading !== withPath[0]),
  );
  const candidates = readings.filter(({ hasPath }) => hasPath);
  // SSH takes no password, so there a number after the host is a port.
  const chosen =
    !first.afterPassword &&
    (overSsh ? first.qualified || /^[^:/]*@/.test(rest) : first.qualified && !first.hasPort)
      ? first
      : (candidates.findLast((reading) => reading.qualified) ??
        readings.findLast((reading) => reading.qualified && reading.afterPassword && !reading.path) ??
        candidates.findLast((reading) => reading.afterPassword) ??
        first);
  return chosen.host + chosen.path;
}

function hostAndPath(url: string): string {
  const codeCommit = /^codecommit::([\w-]+):\/\/(?:.*@)?(.*)/.exec(url);
  if (codeCommit)
    return `git-codecommit.${String(codeCommit[1])}.amazonaws.com/v1/repos/${String(codeCommit[2])}`;
  // An `ext::` remote is a command line, which may hold a password. Its last word that is no option is the repository.
  if (url.startsWith('ext::'))
    return hostAndPath(
      url
        .slice('ext::'.length)
        .split(/\s/)
        .findLast((word) => !word.startsWith('-')) ?? '',
    );

  const address = url
    .replace(/^[a-z][a-z0-9+.-]*::/, '')
    .replace(/^(https?):\/(?!\/)/, '$1://')
    .replace(SCP_WITH_PORT, 'ssh://$1/');
  const [, scheme, rest = ''] = /^([a-z][a-z0-9+.-]+):\/\/(.*)/s.exec(address) ?? [];
  if (scheme === 'file')
    return rest.replace(/^(?:[^/]*@)?(?:localhost(?=\/))?(?:\/(?=[a-z]:))?/, '').replaceAll('\\', '/');
  if (scheme) return withoutUserAndPort(rest, scheme.includes('ssh')).replace(/[?#].*/s, '');
  if (isLocalPath(address)) return WINDOWS_PATH.test(address) ? address.replaceAll('\\', '/') : address;

  const user = SCP_USER.find((pattern) => pattern.test(address));
  return (user ? address.replace(user, '') : address)
    .replace(new RegExp(`^${HOST}:`), '$1/')
    .replace(/[?#].*/s, '');
}

/** One spelling for all the ways to write a remote: `host/path`, in lower case, with no credential. */
export function normalizeRemoteUrl(raw: string): string {
  const plain = hostAndPath(raw.trim().toLowerCase())
    .replace(/\/+/g, '/')
    .replace(/\/?(\.git\/?)?$/, '');
  return ALIASES.reduce((url, [pattern, replacement]) => url.replace(pattern, replacement), plain);
}
