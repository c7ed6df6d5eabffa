import { lstatSync, mkdirSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { attempt, attemptOr } from './fault';
import { isWritableFolder, nearestExisting } from './paths';
import { variablesOf, type Env } from './variables';

/** Anyone can make a name in the temp folder first, so the first that is this user's alone is taken. */
function privateTempFolder(name: string): string {
  const uid = process.getuid?.();
  for (let number = 1; ; number++) {
    const folder = join(tmpdir(), `run-context-${name}-${uid ?? 'user'}${number > 1 ? `-${number}` : ''}`);
    attempt(() => mkdirSync(folder, { mode: 0o700 }));
    const stats = attemptOr(null, () => lstatSync(folder));
    const isOwn = stats?.isDirectory() && stats.uid === process.geteuid?.() && (stats.mode & 0o077) === 0;
    if (!stats || isOwn || uid === undefined) return folder;
  }
}

/** One of the user's standard folders, which need not exist. A job or a container often may not write to its home. */
function userFolder(env: Env, kind: 'state' | 'share'): { path: string; isTemporary: boolean } {
  const read = variablesOf(env);
  const home = read('HOME') ?? read('USERPROFILE') ?? attemptOr('', homedir);
  const variable = kind === 'state' ? 'XDG_STATE_HOME' : 'XDG_DATA_HOME';
  const candidates = [read(variable), read('LOCALAPPDATA'), join(home, '.local', kind)];
  const path = join(candidates.find((one) => one && isAbsolute(one)) ?? dirname(tmpdir()), 'run-context');
  const isTemporary = !isWritableFolder(nearestExisting(path));
  return { path: isTemporary ? privateTempFolder(kind) : path, isTemporary };
}

/** Holds caches and logs. Deleting it costs time and the name of a running command, but no work. */
export const stateFolder = (env: Env): string => userFolder(env, 'state').path;

/** Holds the local history, and what this machine knows of the folders that it copies. */
export const dataFolder = (env: Env): string => userFolder(env, 'share').path;

export const isDataFolderTemporary = (env: Env): boolean => userFolder(env, 'share').isTemporary;

/** Where every safety copy goes first. */
export const localHistoryFolder = (env: Env): string => join(dataFolder(env), 'copies');
