// Copies the changed files of every site into the archive, and chooses among them where not all fit.
import { databaseOf } from '../../at-risk/databases';
import type { ChangedFile, Site } from '../../at-risk/model';
import { foldersAbove, isUtf8, pathIn, toText, type Bytes } from '../../system/bytes';
import { groupBy, sumOf } from '../../system/lists';
import { forEachInSlices } from '../../system/time-slices';
import { warningAbout, type Warning } from '../../system/warning';
import { costOf } from './cost';
import { statsOf, TOO_BIG, type Source } from './copy-file';
import type { PackTarget } from './objects';

export interface FileSet {
  site: Site;
  /** Its folder in the archive. */
  folder: string;
  isRemote: boolean;
  /** The files that are on disk. */
  files: readonly ChangedFile[];
}

export interface CopiedFiles {
  /** Each copied file, with what it was like then. */
  stamps: Map<ChangedFile, string>;
  rawNames: Bytes[];
  privateFolders: Bytes[];
  warnings: Warning[];
}

export function sourceOf(
  { site, isRemote }: Pick<FileSet, 'site' | 'isRemote'>,
  path: Bytes,
  origin?: Source['origin'],
): Source {
  return { path: pathIn(site.path, path), isRemote, origin };
}

export interface Claim {
  site: Site;
  file: ChangedFile;
  cost: number;
}

/** The same for a database and its logs, which go or stay together. */
export const unitOf = ({ site, file }: Omit<Claim, 'cost'>): string =>
  `${site.path}/${databaseOf(file.path)}`;

/** The files that must stay out of `room`. Edits of tracked files go in first, and then the rest, the smallest first. */
export function claimsOver<T extends Claim>(claims: readonly T[], room: number): T[] {
  if (sumOf(claims, ({ cost }) => cost) <= room) return [];
  const units = Array.from(groupBy(claims, unitOf).values(), (members) => ({
    members,
    isEdit: members.some(({ file }) => file.replacesHead),
    cost: sumOf(members, ({ cost }) => cost),
  }));
  return units
    .sort((a, b) => Number(b.isEdit) - Number(a.isEdit) || a.cost - b.cost)
    .flatMap(({ members, cost }) => {
      if (cost > room) return members;
      room -= cost;
      return [];
    });
}

export async function filesTooBig(
  sets: readonly Omit<FileSet, 'folder'>[],
  room: number,
): Promise<Set<ChangedFile>> {
  const claims: Claim[] = [];
  for (const set of room === Infinity ? [] : sets) {
    await forEachInSlices(set.files, async (file) => {
      const size = await statsOf(sourceOf(set, file.path)).then(
        ({ size }) => size,
        () => 0,
      );
      claims.push({ site: set.site, file, cost: costOf(file.path, size) });
    });
  }
  return new Set(claimsOver(claims, room).map(({ file }) => file));
}

export const tooBig = (path: string): Warning => warningAbout(path, TOO_BIG.kind, TOO_BIG.predicate);

async function privateFoldersAbove(set: FileSet, files: Iterable<ChangedFile>): Promise<Bytes[]> {
  const folders = new Set<Bytes>();
  for (const { path } of files) for (const folder of foldersAbove(path)) folders.add(folder);
  const found: Bytes[] = [];
  await forEachInSlices(folders, async (folder) => {
    const mode = await statsOf(sourceOf(set, folder)).then(
      (stats) => stats.mode,
      () => 0o777,
    );
    if ((mode & 0o077) === 0) found.push(folder);
  });
  return found.sort();
}

export async function copyFiles(
  set: FileSet,
  leftOut: ReadonlySet<ChangedFile>,
  target: PackTarget,
  onFile: () => void,
): Promise<CopiedFiles> {
  const copied: CopiedFiles = { stamps: new Map(), rawNames: [], privateFolders: [], warnings: [] };
  await forEachInSlices(set.files, async (file) => {
    target.progress.signal?.throwIfAborted();
    const source = sourceOf(set, file.path, { site: set.site, file });
    const isPlain = isUtf8(file.path);
    const name = isPlain ? `files/${toText(file.path)}` : `raw-names/${copied.rawNames.length}`;
    const { stamp, problem } = await target.archive.addFile(
      `${set.folder}/${name}`,
      source,
      target.progress,
      !leftOut.has(file),
    );
    if (problem) copied.warnings.push(warningAbout(source.path.toString(), problem.kind, problem.predicate));
    if (stamp !== undefined) copied.stamps.set(file, stamp);
    if (stamp !== undefined && !isPlain) copied.rawNames.push(file.path);
    return onFile();
  });
  return { ...copied, privateFolders: await privateFoldersAbove(set, copied.stamps.keys()) };
}
