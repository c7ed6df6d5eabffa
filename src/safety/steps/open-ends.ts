// A new clone, remote, owner or key gives a folder a new series. The step that did so belongs to the copy before it.
import type { CheckoutCopies } from '../checkout/copies';
import { localReader } from '../checkout/unclaimed-series';
import { canOpen } from '../store/key';
import type { LastCopy, Ledger } from '../store/ledger';
import { seriesFolder } from '../store/names';
import type { SeriesWriter } from '../store/series-writer';

/** The last copy of a series, which no step follows yet. */
export interface OpenEnd {
  writer: SeriesWriter;
  ledger: Ledger;
  last: LastCopy;
}

/** The folder's series that have a copy, the one with the newest first. */
function byNewest(copies: CheckoutCopies) {
  return copies.localSeries
    .map((series) => ({ series, reader: localReader(copies, series) }))
    .flatMap(({ series, reader }) => reader.records.slice(0, 1).map(({ time }) => ({ series, reader, time })))
    .sort((a, b) => b.time - a.time);
}

/** The time of the folder's newest copy in the local history. Zero where it has none. */
export const newestTime = (copies: CheckoutCopies): number => byNewest(copies)[0]?.time ?? 0;

/**
 * The folder's newest copy, if another series has it and it is still open. `own` is the last copy of the checkout's own
 * series. Once that has a copy, a series with another id is ignored: it may be another machine's, which shares this home.
 */
export async function earlierEnds(copies: CheckoutCopies, own: LastCopy | undefined): Promise<OpenEnd[]> {
  const { identity, key, local } = copies;
  const [newest] = byNewest(copies);
  if (
    !newest ||
    seriesFolder(newest.series) === seriesFolder(identity.series) ||
    !canOpen(key, newest.series)
  )
    return [];
  const isClosed = newest.reader.parts.some(({ kind, time }) => kind === 'step' && time === newest.time);
  if (isClosed || (own && newest.series.id !== identity.series.id)) return [];
  const writer = copies.writerIn(local, newest.series);
  const ledger = await writer.peek();
  return ledger.last ? [{ writer, ledger, last: ledger.last }] : [];
}
