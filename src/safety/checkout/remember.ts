// Notes a folder before its first copy, and clears away the caches of folders that have gone.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attempt, attemptOr } from '../../system/fault';
import { readJsonFile, writeJsonFile } from '../../system/json-file';
import { stateFolder } from '../../system/state-folder';
import type { Env } from '../../system/variables';
import type { CheckoutCopies } from './copies';
import { cacheFolderOf, runFolderOf, saveFolder, type KnownFolder } from './known-folders';
import { Presence } from './presence';

const PATH_FILE = 'folder.json';

export const logFolderOf = ({ id }: Pick<KnownFolder, 'id'>, env: Env): string =>
  join(stateFolder(env), 'copiers', id);

/** Only caches go. The folders' copies stay, and so do the marks of what waits to be sent. */
function clearGoneFolders({ options: { place, git } }: CheckoutCopies): void {
  const all = dirname(cacheFolderOf({ id: 'any' }, git.env));
  for (const id of attemptOr([], () => readdirSync(all))) {
    const path = attemptOr(undefined, () => readJsonFile<string>(join(all, id, PATH_FILE)));
    // A look at a mount that has stopped answering would never end.
    if (!path || place.givesNoEvents(path) || existsSync(path)) continue;
    if (new Presence({ id }, git.env).living().length > 0) continue;
    for (const folderOf of [cacheFolderOf, logFolderOf, runFolderOf])
      attempt(() => rmSync(folderOf({ id }, git.env), { recursive: true, force: true }));
  }
}

export function rememberFolder(copies: CheckoutCopies): void {
  const { identity, options, cacheFolder } = copies;
  const isNew = saveFolder(identity.folder, options.git.env);
  if (readJsonFile(join(cacheFolder, PATH_FILE)) !== identity.top)
    writeJsonFile(join(cacheFolder, PATH_FILE), identity.top);
  if (isNew) clearGoneFolders(copies);
}
