// Finds the linked worktrees that went with their changes. Each has a history of its own, which says what it held.
import { existsSync } from 'node:fs';
import { DamagedRescue } from '../../rescue/manifest';
import { isInside } from '../../system/paths';
import type { CheckoutCopies } from '../checkout/copies';
import { inodeOf } from '../checkout/folder-ids';
import { foldersAt } from '../checkout/known-folders';
import { localReader } from '../checkout/unclaimed-series';
import { canOpen } from '../store/key';
import { copyName, parseSeriesFolder } from '../store/names';
import type { Loss } from '../store/record';

/** The name of a series' last copy that holds files, passing over one that caught the folder half removed. */
async function lastCopyWithFiles(copies: CheckoutCopies, id: string): Promise<string | undefined> {
  const readers = copies.local.seriesFolders
    .flatMap((name) => parseSeriesFolder(name) ?? [])
    .filter((series) => series.id === id && canOpen(copies.key, series))
    .map((series) => localReader(copies, series))
    .sort((a, b) => Number(b.records[0]?.time) - Number(a.records[0]?.time));
  const [reader] = readers;
  const [newest] = (await reader?.readRecords(reader.records.slice(0, 1)))?.values() ?? [];
  if (!newest || newest instanceof DamagedRescue) return undefined;
  const { wayBack, counts, deleted } = newest.summary;
  const time = wayBack ?? (counts.files > deleted ? newest.part.time : 0);
  return time ? copyName(id, time) : undefined;
}

/** `before` and `now` are the folders of the repository's work trees. Those inside the checkout are in its own copies. */
export async function goneWorktrees(
  copies: CheckoutCopies,
  before: readonly string[],
  now: readonly string[],
): Promise<NonNullable<Loss['worktrees']>> {
  const { place, git } = copies.options;
  const gone = before.filter(
    (path) => !now.includes(path) && !isInside(copies.identity.top, path) && !existsSync(path),
  );
  const arrived = now
    .filter((path) => gone.length > 0 && !before.includes(path))
    .map((path) => inodeOf(path, place));
  const found: NonNullable<Loss['worktrees']> = [];
  for (const folder of gone) {
    const life = foldersAt(folder, git.env)[0]?.lives[0];
    const copy = life && !arrived.includes(life.inode) && (await lastCopyWithFiles(copies, life.series));
    if (copy) found.push({ folder, copy });
  }
  return found;
}
