// Copies the changed files of every site into the archive, and chooses among them where not all fit.
import { databaseOf } from '../../at-risk/databases';
import type { ChangedFile, Site } from '../../at-risk/model';
import { foldersAbove, isUtf8, pathIn, toText, type Bytes } from '../../system/bytes';
import { groupBy, sumOf } from '../../system/lists';
import { forEachInSlices } from '../../system/time-slices';
import { warningAbout, type Warning } from '../../system/warning';
import { costOf } from './cost';
import { statsOf, TOO_BIG, type FileSource } from './copy-file';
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
  origin?: FileSource['origin'],
): FileSource {
  return { path: pathIn(site.path, path), isRemote, origin };
}

/** What one file asks of the room. */
export interface Claim {
  /** The same for a database and its logs, which go or stay together. */
  unit: string;
  isEdit: boolean;
  cost: number;
  changedAt: number;
}

export function claimOf(site: Site, file: ChangedFile, cost: number, changedAt = 0): Claim {
  return { unit: `${site.path}/${databaseOf(file.path)}`, isEdit: file.replacesHead, cost, changedAt };
}

/**
 * The files that must stay out of `room`. Edits of tracked files go in first, and then the rest, the smallest first.
 * Of files that are about as large, such as checkpoints, the newest goes in first.
 */
export function claimsOver<T extends Claim>(claims: readonly T[], room: number): T[] {
  if (sumOf(claims, ({ cost }) => cost) <= room) return [];
  const units = Array.from(groupBy(claims, ({ unit }) => unit).values(), (members) => {
    const cost = sumOf(members, (member) => member.cost);
    const [isEdit, changedAt] = [members.some((member) => member.isEdit), Number(members[0]?.changedAt)];
    return { members, isEdit, cost, changedAt, roughly: Number(cost.toPrecision(2)) };
  });
  return units
    .sort((a, b) => Number(b.isEdit) - Number(a.isEdit) || a.roughly - b.roughly || b.changedAt - a.changedAt)
    .flatMap(({ members, cost }) => {
      if (cost > room) return members;
      room -= cost;
      return [];
    });
}

/** `known` spares a look at the files that have had one. */
export async function claimsOf(
  sets: readonly Omit<FileSet, 'folder'>[],
  known?: PackTarget['knownStats'],
): Promise<(Claim & { file: ChangedFile })[]> {
  const claims: (Claim & { file: ChangedFile })[] = [];
  for (const set of sets) {
    await forEachInSlices(set.files, async (file) => {
      const stats = known?.get(file) ?? (await statsOf(sourceOf(set, file.path)).catch(() => undefined));
      claims.push({ ...claimOf(set.site, file, costOf(file.path, stats?.size ?? 0), stats?.mtimeMs), file });
    });
  }
  return claims;
}

export async function filesTooBig(
  sets: readonly Omit<FileSet, 'folder'>[],
  room: number,
  known?: PackTarget['knownStats'],
): Promise<Set<ChangedFile>> {
  const knownCost = (file: ChangedFile) => costOf(file.path, known?.get(file)?.size ?? Infinity);
  if (room >= sumOf(sets, ({ files }) => sumOf(files, knownCost))) return new Set();
  const claims = await claimsOf(sets, known);
  return new Set(claimsOver(claims, room).map(({ file }) => file));
}

export const tooBig = (path: string): Warning => warningAbout(path, TOO_BIG.kind, TOO_BIG.predicate);

async function privateFoldersAbove(set: FileSet, files: Iterable<ChangedFile>): Promise<Bytes[]> {
  const folders = new Set<Bytes>();
  const parents = new Set(Array.from(files, ({ path }) => path.slice(0, path.lastIndexOf('/') + 1)));
  for (const parent of parents) for (const folder of foldersAbove(parent)) folders.add(folder);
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
