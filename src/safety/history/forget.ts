// Removes copies, or ends the offer of a series.
import type { ForgetResult } from '../../results';
import { groupBy } from '../../system/lists';
import type { CheckoutCopies } from '../checkout/copies';
import { shownPath } from '../checkout/paths';
import type { Destination } from '../destinations/destination';
import { requireMaySend } from '../mirror/requirements';
import { partsAmong, type ListedSeries } from '../store/catalog';
import { canOpen } from '../store/key';
import { isEncrypted, isRecord, seriesFolder, settledId, settledSeries, type PartName } from '../store/names';
import { rebuildLedger } from '../store/rebuild-ledger';
import type { Extent } from '../store/record';
import { partsOnlyOf } from '../store/retention';
import { SeriesReader, whenDamaged } from '../store/series-reader';
import type { Copy, Listing } from './listing';

/** Some of the copies are another owner's, or another key's. */
export class OthersCopies extends Error {}

/** The places that hold a series, as far as the listing says. */
function placesOf({ copies }: Listing, { parts, oldCopies }: ListedSeries): Destination[] {
  const isThere = oldCopies.length > 0 || parts.some(({ listed }) => !listed.isLocal);
  return [...new Set([copies.local, ...(isThere ? [copies.destination] : [])])];
}

/** The series is no longer offered, until it makes another copy. Nothing is removed. */
export async function dismiss(listing: Listing, series: ListedSeries): Promise<void> {
  const { copies } = listing;
  const isWritable = series.oldCopies.length === 0 && listing.isOfThisOwner(series);
  const place = placesOf(listing, series).at(-1) as Destination;
  if (place !== copies.local) requireMaySend(copies);
  const vault = copies.vaultIn(place, isWritable ? series : copies.identity.series);
  await vault.put([await vault.seal('settled', settledId(series.id, series.time), '')]);
}

/** The files and editors of the forgotten copies that have content in a piece which other copies need. */
async function remainingWork(
  reader: SeriesReader,
  times: ReadonlySet<number>,
  removed: readonly PartName[],
): Promise<string[]> {
  const gone = new Set(removed.map(({ id }) => id));
  const stays = ({ piece }: Extent) => reader.pieces.has(piece) && !gone.has(piece);
  const names: string[] = [];
  for (const record of (
    await reader.readRecords(reader.records.filter(({ time }) => times.has(time)))
  ).values())
    for (const { path, editor, extents } of record instanceof Error
      ? []
      : await reader.readEntries(record).catch(whenDamaged([])))
      if (extents.some(stays))
        names.push(...[path === undefined ? (editor?.name ?? []) : shownPath(path)].flat());
  return names;
}

/** With no `times`, all of the series goes. Resolves to the names of the work that other copies there still hold. */
async function removeFrom(
  copies: CheckoutCopies,
  place: Destination,
  series: ListedSeries,
  times?: ReadonlySet<number>,
): Promise<string[]> {
  const writer = copies.writerIn(place, series);
  const { vault } = writer;
  const remove = async () => {
    const reader = new SeriesReader(
      vault,
      partsAmong(await place.list(vault.folder, vault.folder), vault.folder),
    );
    const isAll = reader.parts.filter(isRecord).every(({ time }) => times?.has(time) ?? true);
    if (!isAll && !canOpen(copies.key, series))
      throw new Error(
        'That copy is encrypted to a key that is not set here. Set it, or forget all copies of its checkout with --series',
      );
    // A mark that settles another series stays, or that one's old work would be offered again.
    const parts = isAll
      ? reader.parts.filter((part) => part.kind !== 'settled' || settledSeries(part) === series.id)
      : partsOnlyOf(await rebuildLedger(reader), times as ReadonlySet<number>);
    const remaining = isAll ? [] : await remainingWork(reader, times as ReadonlySet<number>, parts);
    await vault.remove(parts);
    // The ledger must not build on what has gone, nor call it copied.
    writer.forget();
    if (place === copies.local) copies.local.removeIfEmpty(vault.folder);
    return remaining;
  };
  return copies.isOwn(series) ? writer.exclusively('writing', remove) : remove();
}

export interface ForgetRequest {
  /** Removes all copies of each one's checkout. */
  isWholeSeries?: boolean;
  /** Removes another owner's or key's too. */
  isForced?: boolean;
}

/** Removes copies from the local history and from the destination. */
export async function forget(
  listing: Listing,
  named: readonly Copy[],
  { isWholeSeries, isForced }: ForgetRequest = {},
): Promise<ForgetResult> {
  const { copies } = listing;
  const isOthers = ({ series }: Copy) =>
    !listing.isOfThisOwner(series) && !(listing.isOfThisFolder(series) && !listing.isLocked(series));
  if (!isForced && named.some(isOthers))
    throw new OthersCopies("Nothing was removed: that copy is another owner's, or was made with another key");
  const [forgotten, remaining, places] = [[] as string[], new Set<string>(), new Set<Destination>()];
  const bySeries = groupBy(named, ({ series }) => series);
  // A checkout has a series for each owner, key and remote that it has had. Clearing out the plain ones leaves the rest.
  const isOfSameCheckout = (series: ListedSeries) =>
    listing.folderSeries.includes(series) &&
    named.some(
      (copy) =>
        listing.folderSeries.includes(copy.series) && (isEncrypted(copy.series) || !isEncrypted(series)),
    );
  for (const series of isWholeSeries ? listing.series.filter(isOfSameCheckout) : []) bySeries.set(series, []);
  for (const [series, chosen] of bySeries) {
    const going = isWholeSeries ? await listing.copiesOf(series) : chosen;
    forgotten.push(...going.map(({ name }) => name));
    const times = isWholeSeries ? undefined : new Set(going.map(({ time }) => time));
    for (const place of series.oldCopies.length > 0 ? [copies.destination] : placesOf(listing, series)) {
      places.add(place);
      if (series.oldCopies.length > 0) await place.remove(going.map(({ name }) => name));
      else if (place !== copies.local || copies.local.filesIn(seriesFolder(series)).length > 0)
        for (const name of await removeFrom(copies, place, series, times)) remaining.add(name);
    }
  }
  const mayLinger = [...places].some(({ kind }) => kind === 'git' || kind === 'rclone');
  return { forgotten, remaining: [...remaining], mayLinger };
}
