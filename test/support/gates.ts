// A test that can't run here is reported as not run, with its reason.
import { spawnSync } from 'node:child_process';
import { inCi, prepared } from './tools';

export const isWindows = process.platform === 'win32';
const isLinux = process.platform === 'linux';

export const gate = (applies, reason) => (title, test) =>
  applies ? it(title, test) : it(`${title} [not run: ${reason}]`);

/** For what this machine may lack. In CI on Linux such a test runs, and fails if it can't. */
export const needs = (available, what) => gate(Boolean(available) || (isLinux && inCi), `needs ${what}`);

export const UNSHARE = [
  'unshare',
  ...(process.getuid?.() === 0 ? [] : ['--map-root-user']),
  '--mount',
  '--uts',
];
export const canUnshare = isLinux && spawnSync(UNSHARE[0], [...UNSHARE.slice(1), 'true']).status === 0;

export const posixOnly = (reason) => gate(!isWindows, reason);
export const linuxOnly = (reason) => gate(isLinux, reason);
export const windowsOnly = (reason) => gate(isWindows, reason);
export const withMounts = needs(canUnshare, 'a mount namespace, which this user may not make');
/** For a feature that the old-git lane's git does not have. */
export const unlessOldGit = (feature) => gate(!prepared.productGit, `git 2.25 has no ${feature}`);
export const withGit = (git, version) => needs(git.atLeast(version), `git ${version} or later`);

/** Runs shell lines where mounts are private. `args` are `$1` and on. */
export const inMountNamespace = (lines, args, env = {}) =>
  spawnSync(UNSHARE[0], [...UNSHARE.slice(1), 'sh', '-c', lines, 'sh', ...args], {
    encoding: 'utf8',
    env: { ...process.env, ...env },
  });

/** What starts a command in such a namespace as a user who is not root. */
export const AS_NOBODY =
  process.getuid?.() === 0
    ? 'setpriv --reuid 65534 --regid 65534 --clear-groups'
    : 'unshare --map-user=65534 --map-group=65534';
