import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** What programs need in order to start. Nothing else of this machine's environment reaches a test. */
const KEPT = /^(PATH|PATHEXT|SYSTEMROOT|WINDIR|COMSPEC|NODE_V8_COVERAGE|WINE\w+)$/i;

/**
 * The product groups and words times by the local day, so tests run in a zone where midnight is at least six hours
 * away. A test of a fixed moment uses `inUtc`.
 */
const DAYTIME_ZONE = new Date().getUTCHours() < 12 ? 'Etc/GMT-6' : 'Etc/GMT+6';

export function builtEnvironment(home, temp) {
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => KEPT.test(name))),
    HOME: home,
    USERPROFILE: home,
    TMPDIR: temp,
    TEMP: temp,
    TMP: temp,
    LANG: 'C.UTF-8',
    TZ: DAYTIME_ZONE,
    GIT_CONFIG_NOSYSTEM: '1',
    // Otherwise VS Code asks a login shell for this machine's variables.
    VSCODE_CLI: '1',
  };
}

let root;

/** A new, empty folder by its native real path. All of them are removed when the process exits. */
export function scratch(name = 'case') {
  if (!root) {
    root = fs.realpathSync.native(fs.mkdtempSync(path.join(os.tmpdir(), 'run-context-')));
    // Tests that drop root still need to reach their folders.
    fs.chmodSync(root, 0o755);
    process.once('exit', () => fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
  }
  const folder = fs.mkdtempSync(path.join(root, `${name}-`));
  fs.chmodSync(folder, 0o755);
  return folder;
}

/** Writes `{ 'a/b.txt': text }` under `folder`. */
export function write(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  return folder;
}

/** Runs `action` with these variables set, or unset where the value is undefined. */
export async function withVariables(variables, action) {
  const before = Object.keys(variables).map((name) => [name, process.env[name]]);
  const apply = (entries) =>
    entries.forEach(([name, value]) =>
      value === undefined ? delete process.env[name] : (process.env[name] = value),
    );
  apply(Object.entries(variables));
  try {
    return await action();
  } finally {
    apply(before);
  }
}

export const inUtc = (action) => withVariables({ TZ: 'UTC' }, action);

/** Root may read and write anything, so permission tests run as nobody. */
export async function asOrdinaryUser(action) {
  const isRoot = process.getuid() === 0;
  if (isRoot) process.seteuid(65534);
  try {
    return await action();
  } finally {
    if (isRoot) process.seteuid(0);
  }
}

/** The variable that names a new config file with these keys, or with this text. */
export function configured(config) {
  const text = typeof config === 'string' ? config : JSON.stringify(config);
  return { RUN_CONTEXT_CONFIG: path.join(write(scratch('config'), { 'config.json': text }), 'config.json') };
}

/** The variables of a sandbox that loses everything but the `kept` folders. */
export const sandbox = (kept = [], config = {}) => ({
  CLAUDE_CODE_REMOTE: 'true',
  ...configured({ persistentPaths: kept, ...config }),
});
