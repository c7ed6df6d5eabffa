// What a destination holds, going by names alone.
import { groupBy } from '../../system/lists';
import type { ListedFile } from '../destinations/destination';
import { parseOldName, type OldCopy } from './layout-1';
import {
  isRecord,
  NO_OWNER,
  parsePart,
  parseSeriesFolder,
  settledSeries,
  type PartName,
  type SeriesName,
} from './names';

export type ListedPart = PartName & { listed: ListedFile };

export interface ListedSeries extends SeriesName {
  /** Empty for a series in the old layout. */
  parts: ListedPart[];
  /** The copies of a series in the old layout, newest first. */
  oldCopies: OldCopy[];
  /** The time of its newest record. */
  time: number;
  /** Its work no longer waits: it is pushed, was restored into a checkout that copied it whole, or was dismissed. */
  isSettled: boolean;
  /** Its work is pushed or was restored elsewhere. Dismissed work is not safe anywhere else. */
  isSafeElsewhere: boolean;
  /** Another Unix user wrote it into a folder that anyone may write to. */
  isForeign: boolean;
}

/** The files of one folder that are parts of ours. */
export function partsAmong(files: readonly ListedFile[], folder: string): ListedPart[] {
  return files.flatMap((listed) => {
    const part = listed.name.startsWith(`${folder}/`) && parsePart(listed.name.slice(folder.length + 1));
    return part ? [{ ...part, listed }] : [];
  });
}

type Unsettled = Omit<ListedSeries, 'isSettled' | 'isSafeElsewhere'>;
/** `by` is the series that holds the mark. A mark that a series holds about itself is a dismissal. */
type Settling = { id: string; upTo: number; by?: Unsettled; isDismissal?: boolean };

function currentLayout(files: readonly ListedFile[]): [Unsettled[], Settling[]] {
  const folders = groupBy(files, ({ name }) => name.slice(0, name.indexOf('/')));
  const series = [...folders].flatMap(([folder, inFolder]) => {
    const name = parseSeriesFolder(folder);
    const parts = name ? partsAmong(inFolder, folder) : [];
    const time = parts.reduce((newest, part) => (isRecord(part) ? Math.max(newest, part.time) : newest), 0);
    const isForeign = parts.some(({ listed }) => listed.isForeign);
    return name ? [{ ...name, parts, oldCopies: [], time, isForeign }] : [];
  });
  const settlings = series.flatMap((by) =>
    by.parts.flatMap((part): Settling[] => {
      const id = part.kind === 'settled' ? settledSeries(part) : part.kind === 'clean' && by.id;
      return id ? [{ id, upTo: part.time, by, isDismissal: part.kind === 'settled' && id === by.id }] : [];
    }),
  );
  return [series, settlings];
}

function oldLayout(files: readonly ListedFile[]): [Unsettled[], Settling[]] {
  const entries = files.flatMap(({ name }) => parseOldName(name) ?? []).sort((a, b) => b.time - a.time);
  const foreign = new Set(files.flatMap(({ name, isForeign }) => (isForeign ? [name] : [])));
  const copies = entries.filter(({ isMarker }) => !isMarker);
  const series = [...groupBy(copies, ({ workspace, checkout }) => `${workspace}/${checkout}`).values()].map(
    (oldCopies) => {
      const { workspace, checkout, time } = oldCopies[0] as OldCopy;
      const isForeign = oldCopies.some(({ name }) => foreign.has(name));
      return { owner: 'nobody', workspace, id: checkout, parts: [], oldCopies, time, isForeign };
    },
  );
  const settlings = entries
    .filter(({ name }) => !foreign.has(name))
    .flatMap(({ isMarker, checkout, time, follows, hasGaps }) => [
      ...(isMarker ? [{ id: checkout, upTo: time }] : []),
      ...(follows && !hasGaps ? [follows] : []),
    ]);
  return [series, settlings];
}

/** Every series that has a part, the one that wrote last first. A mark counts only from one of `owners`, or about itself. */
export function catalogOf(files: readonly ListedFile[], owners: readonly string[]): ListedSeries[] {
  const layouts = [currentLayout(files), oldLayout(files)];
  const settlings = groupBy(
    layouts.flatMap(([, found]) => found),
    ({ id }) => id,
  );
  const settle = (series: Unsettled): ListedSeries => {
    // A mark in the old layout is nobody's, and plain.
    const counts = ({ by }: Settling) =>
      by
        ? by === series || (owners.includes(by.owner) && !by.isForeign)
        : series.oldCopies.length > 0 || owners.includes(NO_OWNER);
    const marks = settlings.get(series.id)?.filter((mark) => mark.upTo >= series.time && counts(mark)) ?? [];
    const isSafeElsewhere = marks.some(({ by, isDismissal }) => by?.owner === series.owner && !isDismissal);
    return { ...series, isSettled: marks.length > 0, isSafeElsewhere };
  };
  return layouts.flatMap(([series]) => series.map(settle)).sort((a, b) => b.time - a.time);
}
