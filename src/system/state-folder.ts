import { homedir, tmpdir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { attemptOr } from './fault';
import { isWritableFolder, nearestExisting } from './paths';
import { variablesOf, type Env } from './variables';

/** One of the user's standard folders, which `variable` names and which is otherwise at `inHome`. It need not exist. */
function userFolder(env: Env, variable: string, inHome: string): string {
  const read = variablesOf(env);
  const home = read('HOME') ?? read('USERPROFILE') ?? attemptOr('', homedir);
  const candidates = [read(variable), read('LOCALAPPDATA'), join(home, inHome)];
  return join(candidates.find((path) => path && isAbsolute(path)) ?? dirname(tmpdir()), 'run-context');
}

/** Where this user's processes share what they know of this machine. Losing it costs time, and never work. */
export function stateFolder(env: Env): string {
  const folder = userFolder(env, 'XDG_STATE_HOME', '.local/state');
  // A job or a container often has a home folder that it may not write to.
  return isWritableFolder(nearestExisting(folder))
    ? folder
    : join(tmpdir(), `run-context-state-${process.getuid?.() ?? 'user'}`);
}

/** Where safety copies go on a machine that lasts, unless the user names another place. */
export function localCopiesFolder(env: Env): string {
  return join(userFolder(env, 'XDG_DATA_HOME', '.local/share'), 'copies');
}
