// Work that `git status` passes over.
import { existsSync, lstatSync } from 'node:fs';
import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import pMap from 'p-map';
import { inputLines, type RepositoryGit } from '../git/repository-git';
import { bytes, escapeOctal, pathIn, toText, type Bytes } from '../system/bytes';
import { unlessAbsent, whenAbsent } from '../system/fault';
import { forEachInSlices } from '../system/time-slices';
import type { Look } from './look';

export interface KnownFile {
  path: Bytes;
  id: string;
}

/** Those of the files that are on disk with other content than their id says. */
export async function editedFiles(
  look: Look,
  git: RepositoryGit,
  folder: string,
  known: readonly KnownFile[],
): Promise<Bytes[]> {
  const present: KnownFile[] = [];
  for (const entry of known) if ((await look.sizeOf(folder, entry.path)) !== null) present.push(entry);
  if (present.length === 0) return [];
  const quoted = inputLines(present.map(({ path }) => `"${escapeOctal(path)}"`));
  const ids = await git.lines(['hash-object', '--stdin-paths'], quoted);
  return present.filter(({ id }, index) => id !== ids[index]).map(({ path }) => path);
}

/** Whether `base`/`folder` has a `.git` of its own. `mayBlock` is for a local disk, which always answers. */
export function hasDotGit(look: Look, base: string, folder: Bytes, mayBlock = false): Promise<boolean> {
  const path = pathIn(base, bytes`${folder}/.git`);
  // A blocking call that makes no error for an absent file costs a tenth of the other.
  const isThere = () =>
    mayBlock
      ? unlessAbsent(false, () => lstatSync(path, { throwIfNoEntry: false }) !== undefined)
      : lstat(path).then(() => true, whenAbsent(false));
  return look.orReport(join(base, toText(folder)), false, isThere);
}

/** Git does not notice a repository at a path that it tracks, nor one that it can't read. */
export async function repositoriesAmong(
  look: Look,
  base: string,
  folders: Iterable<Bytes>,
): Promise<Bytes[]> {
  const found: Bytes[] = [];
  const isLocal = !look.options.place.givesNoEvents(base);
  const check = async (folder: Bytes) => (await hasDotGit(look, base, folder, isLocal)) && found.push(folder);
  await (isLocal ? forEachInSlices(folders, check) : pMap(folders, check, { concurrency: 16 }));
  return found.sort();
}

/** Whether `a` and `A` are two files in a work tree. */
export function tellsCaseApart(workTree: string): boolean {
  return !existsSync(join(workTree, '.GIT')) && existsSync(join(workTree, '.git'));
}
