// Removes copies, or ends the offer of a series.
import type { ForgetResult } from '../../results';
import { groupBy } from '../../system/lists';
import { shownPath } from '../checkout/paths';
import type { ListedSeries } from '../store/catalog';
import { discard, partsIn } from '../store/ledger';
import { settledId, type PartName } from '../store/names';
import { rebuildLedger } from '../store/rebuild-ledger';
import { checkLastCopy } from '../store/reconcile';
import type { Extent } from '../store/record';
import { partsOnlyOf } from '../store/retention';
import { whenDamaged } from '../store/series-reader';
import type { Copy, Listing } from './listing';

/** The series is no longer offered, until it makes another copy. Nothing is removed. */
export async function dismiss(listing: Listing, series: ListedSeries): Promise<void> {
  const { writer } = listing.copies;
  const isWritable = series.oldCopies.length === 0 && listing.isOfThisOwner(series);
  const vault = writer.vaultOf(isWritable ? series : (await writer.local.read()).series);
  await vault.put([await vault.seal('settled', settledId(series.id, series.time), '')]);
}

/** The files and editors of the forgotten copies that have content in a piece which other copies need. */
async function remainingWork(
  listing: Listing,
  forgotten: readonly Copy[],
  removed: readonly PartName[],
): Promise<string[]> {
  const gone = new Set(removed.map(({ id }) => id));
  const names = new Set<string>();
  for (const { record, series } of forgotten) {
    const reader = listing.readerOf(series);
    const stays = ({ piece }: Extent) => reader.pieces.has(piece) && !gone.has(piece);
    for (const { path, editor, extents } of record
      ? await reader.readEntries(record).catch(whenDamaged([]))
      : []) {
      const name = path === undefined ? editor?.name : shownPath(path);
      if (name !== undefined && extents.some(stays)) names.add(name);
    }
  }
  return [...names];
}

async function partsToRemove(
  listing: Listing,
  series: ListedSeries,
  times: ReadonlySet<number>,
): Promise<PartName[]> {
  // A mark that settles another series stays, or that one's old work would be offered again.
  if (listing.readerOf(series).records.every(({ time }) => times.has(time)))
    return series.parts.filter(({ kind, id }) => kind !== 'settled' || id.endsWith(series.id));
  if (listing.isLocked(series))
    throw new Error(
      'That copy is encrypted to a key that is not set here. Set it, or forget its whole series with --series',
    );
  return partsOnlyOf(await rebuildLedger(listing.readerOf(series)), times);
}

/** This checkout's ledger must not build on what has gone, nor call it copied. */
function dropFromLedger({ copies }: Listing, parts: readonly PartName[]): Promise<void> {
  const files = new Set(parts.map(({ file }) => file));
  return copies.writer.local.update((ledger) => {
    discard(
      ledger,
      partsIn(ledger).filter(({ file }) => files.has(file)),
    );
    checkLastCopy(ledger);
    if (ledger.last?.isBroken) delete ledger.last;
    delete ledger.lastLoss;
    delete ledger.checkedAt;
  });
}

export async function forget(
  listing: Listing,
  named: readonly Copy[],
  isWholeSeries: boolean,
): Promise<ForgetResult> {
  const { destination, writer } = listing.copies;
  const result: ForgetResult = {
    forgotten: [],
    remaining: [],
    mayLinger: destination.kind === 'git' || destination.kind === 'rclone',
  };
  for (const [series, chosen] of groupBy(named, ({ series }) => series)) {
    const copies = isWholeSeries ? await listing.copiesOf(series) : chosen;
    const times = new Set(copies.map(({ time }) => time));
    result.forgotten.push(...copies.map(({ name }) => name));
    if (series.oldCopies.length > 0) {
      await destination.remove(copies.map(({ name }) => name));
      continue;
    }
    const parts = await partsToRemove(listing, series, times);
    if (!isWholeSeries) result.remaining.push(...(await remainingWork(listing, copies, parts)));
    await writer.vaultOf(series).remove(parts);
    if (series.id === listing.ownId) await dropFromLedger(listing, parts);
  }
  return result;
}
