// The copies as `history` and the History view list them.
import pMap from 'p-map';
import { databaseOf } from '../../at-risk/databases';
import type { HistoryRow } from '../../results';
import { groupBy } from '../../system/lists';
import { isAmong, pathInCopy, shownPath } from '../checkout/paths';
import type { ListedSeries } from '../store/catalog';
import { holdsWork, type Entry } from '../store/record';
import { whenDamaged, type Pin } from '../store/series-reader';
import type { Copy, Listing } from './listing';
import { AT_ONCE } from './offers';

export interface Row {
  copy: Copy;
  /** The losses that came right after it, the latest first. */
  pins: Pin[];
}

export const isLoss = ({ loss }: Pick<Pin, 'loss'>): boolean => loss.cause !== 'withheld';

/** The same for two copies in which the files at `path`, and their unsaved editors, are the same. */
function stateAt(path: string, entries: readonly Entry[], top: string): string {
  const isAt = isAmong([path]);
  const held = entries.filter((entry) => {
    const own = entry.editor ? pathInCopy(top, entry.editor.name) : entry.path;
    return own !== undefined && isAt(databaseOf(own));
  });
  return held
    .map(({ path, sha256, mode }) => `${path} ${sha256} ${mode}`)
    .sort()
    .join();
}

/** Those of one series' copies, which come newest first, in which `path` differs from the copy before. */
async function changing(listing: Listing, copies: readonly Copy[], path: string): Promise<Copy[]> {
  const readable = copies.flatMap((copy) => (copy.record ? [{ copy, record: copy.record }] : [])).reverse();
  const found: Copy[] = [];
  let before = '';
  for (const [index, { copy, record }] of readable.entries()) {
    const reader = listing.readerOf(copy.series);
    if (index === 0) await reader.readBases(readable.map(({ record }) => record));
    const state = stateAt(
      path,
      await reader.readEntries(record).catch(whenDamaged([])),
      record.summary.folder,
    );
    const isDeletion =
      state === '' && record.summary.deleted > 0 && record.summary.changed.some(isAmong([shownPath(path)]));
    if (state !== before || isDeletion) found.unshift(copy);
    before = state;
  }
  return found;
}

/** The times of the copies that may have a row, going by their names alone. */
export function rowTimes({ parts, oldCopies }: ListedSeries): number[] {
  return [...parts.filter(({ kind }) => kind === 'copy' || kind === 'pin'), ...oldCopies].map(
    ({ time }) => time,
  );
}

/** Newest first. With `path`, only the copies in which that file changed, and with `times`, only the copies made then. */
export async function rowsOf(
  listing: Listing,
  series: readonly ListedSeries[],
  { path, times }: { path?: string; times?: ReadonlySet<number> } = {},
): Promise<Row[]> {
  const wanted = <T extends { time: number }>(all: T[]) => all.filter(({ time }) => times?.has(time) ?? true);
  const rowsIn = async (one: ListedSeries) => {
    const [copies, pins] = await Promise.all([
      listing.copiesOf(one, wanted).then(wanted),
      listing.pinsOf(one, times),
    ]);
    const pinsByCopy = groupBy(pins, ({ part }) => part.time);
    return (path === undefined ? copies : await changing(listing, copies, path))
      .map((copy) => ({ copy, pins: pinsByCopy.get(copy.time) ?? [] }))
      .filter(({ copy: { record }, pins }) => !record || holdsWork(record.summary) || pins.length > 0);
  };
  return (await pMap(series, rowsIn, AT_ONCE)).flat().sort((a, b) => b.copy.time - a.copy.time);
}

export function lostIn({ loss }: Pick<Pin, 'loss'>): string[] {
  const tips = loss.tips.map(({ ref, subject }) => `${ref === 'stash' ? 'stash' : 'commit'} "${subject}"`);
  return [
    ...Object.keys(loss.files).map(shownPath),
    ...tips,
    ...loss.editors.map((name) => `unsaved ${name}`),
  ];
}

/** The public form of a row. */
export function describeRow(listing: Listing, { copy, pins }: Row): HistoryRow {
  const { name, time, series, record, old, problem } = copy;
  const summary = record?.summary;
  const losses = pins.filter(isLoss);
  return {
    name,
    createdAt: new Date(time).toISOString(),
    thisWorkspace: listing.isOfThisWorkspace(series),
    settled: series.isSettled,
    complete: summary ? summary.gaps.length === 0 : old?.hasGaps === false,
    series: series.id,
    owner: summary?.owner ?? null,
    project: summary?.project ?? null,
    place: summary?.place ?? null,
    folder: summary?.folder ?? null,
    branch: summary?.branch ?? null,
    counts: summary?.counts ?? null,
    changed: summary?.changed ?? [],
    changedCount: summary?.changedCount ?? 0,
    pinned: pins.length > 0,
    lost: losses.flatMap(lostIn),
    undone: losses.length > 0 && losses.every(({ isUndone }) => isUndone),
    gaps: summary?.gaps ?? [],
    problem: problem ?? null,
  };
}

/** The newest copy at or before a time. This checkout's own come before any other's. */
export async function copyAt(listing: Listing, time: number): Promise<Copy | undefined> {
  const own = listing.ownSeries.filter(({ id }) => id === listing.ownId);
  for (const series of [own, listing.ownSeries]) {
    const pick = (one: ListedSeries) =>
      listing.copiesOf(one, (records) => records.filter((part) => part.time <= time).slice(0, 1));
    const copies = (await pMap(series, pick, AT_ONCE)).flat().filter((copy) => copy.time <= time);
    if (copies.length > 0) return copies.reduce((newest, copy) => (copy.time > newest.time ? copy : newest));
  }
  return undefined;
}
