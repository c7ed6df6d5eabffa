// Finds a folder's series in the local history by what their records say, where the index does not know the folder.
import { DamagedRescue } from '../../rescue/manifest';
import { canOpen } from '../store/key';
import { parsePart, parseSeriesFolder, type SeriesName } from '../store/names';
import { SeriesReader } from '../store/series-reader';
import type { CheckoutCopies } from './copies';
import { claimedSeries, foldersAt } from './known-folders';

/** A series in the local history. It is listed by names alone. */
export function localReader(copies: CheckoutCopies, series: SeriesName): SeriesReader {
  const vault = copies.vaultIn(copies.local, series);
  return new SeriesReader(
    vault,
    copies.local.filesIn(vault.folder).flatMap((file) => parsePart(file) ?? []),
  );
}

/** An earlier release kept no index, and a user may delete it. */
export async function adoptEarlierSeries(copies: CheckoutCopies): Promise<void> {
  const { identity, local, key, options } = copies;
  if (foldersAt(identity.top, options.git.env).length > 0) return;
  const claimed = claimedSeries(options.git.env);
  for (const series of local.seriesFolders.flatMap((name) => parseSeriesFolder(name) ?? [])) {
    const mayBeOurs = identity.workspaces.includes(series.workspace) && canOpen(key, series);
    if (!mayBeOurs || claimed.has(series.id) || copies.isOwn(series)) continue;
    const reader = localReader(copies, series);
    const [newest] = (await reader.readRecords(reader.records.slice(0, 1))).values();
    if (!(newest instanceof DamagedRescue) && newest?.summary.folder === identity.top)
      identity.folder.lives.push({ series: series.id, inode: '' });
  }
}
