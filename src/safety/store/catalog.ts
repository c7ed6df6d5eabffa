// What a destination holds, going by names alone.
import { groupBy } from '../../system/lists';
import type { ListedFile } from '../destinations/destination';
import { parseOldName, type OldCopy } from './layout-1';
import { isRecord, parsePart, parseSeriesFolder, type PartName, type SeriesName } from './names';

export interface ListedSeries extends SeriesName {
  /** Empty for a series in the old layout. */
  parts: PartName[];
  /** The copies of a series in the old layout, newest first. */
  oldCopies: OldCopy[];
  /** The time of its newest record. */
  time: number;
  /** Its way back is pushed, was restored into a series that copied it whole, or was dismissed. */
  isSettled: boolean;
}

/** The files of one folder that are parts of ours. */
export function partsAmong(
  files: readonly ListedFile[],
  folder: string,
): (PartName & { listed: ListedFile })[] {
  return files.flatMap((listed) => {
    const part = listed.name.startsWith(`${folder}/`) && parsePart(listed.name.slice(folder.length + 1));
    return part ? [{ ...part, listed }] : [];
  });
}

type Unsettled = Omit<ListedSeries, 'isSettled'>;
type Settling = { id: string; upTo: number };

function currentLayout(files: readonly ListedFile[]): [Unsettled[], Settling[]] {
  const folders = groupBy(files, ({ name }) => name.slice(0, name.indexOf('/')));
  const series = [...folders].flatMap(([folder, inFolder]) => {
    const name = parseSeriesFolder(folder);
    const parts = name ? partsAmong(inFolder, folder) : [];
    const time = parts.reduce((newest, part) => (isRecord(part) ? Math.max(newest, part.time) : newest), 0);
    return name ? [{ ...name, parts, oldCopies: [], time }] : [];
  });
  const settlings = series.flatMap(({ id, parts }) =>
    parts.flatMap(({ kind, time, ...part }) => {
      if (kind === 'settled') return [{ id: part.id.slice(part.id.indexOf('_') + 1), upTo: time }];
      return kind === 'clean' ? [{ id, upTo: time }] : [];
    }),
  );
  return [series, settlings];
}

function oldLayout(files: readonly ListedFile[]): [Unsettled[], Settling[]] {
  const entries = files.flatMap(({ name }) => parseOldName(name) ?? []).sort((a, b) => b.time - a.time);
  const copies = entries.filter(({ isMarker }) => !isMarker);
  const series = [...groupBy(copies, ({ workspace, checkout }) => `${workspace}/${checkout}`).values()].map(
    (oldCopies) => {
      const { workspace, checkout, time } = oldCopies[0] as OldCopy;
      return { owner: 'nobody', workspace, id: checkout, parts: [], oldCopies, time };
    },
  );
  const settlings = entries.flatMap(({ isMarker, checkout, time, follows, hasGaps }) => [
    ...(isMarker ? [{ id: checkout, upTo: time }] : []),
    ...(follows && !hasGaps ? [follows] : []),
  ]);
  return [series, settlings];
}

/** Every series that has a part, the one that wrote last first. */
export function catalogOf(files: readonly ListedFile[]): ListedSeries[] {
  const layouts = [currentLayout(files), oldLayout(files)];
  const settlings = groupBy(
    layouts.flatMap(([, found]) => found),
    ({ id }) => id,
  );
  return layouts
    .flatMap(([series]) => series)
    .map((series) => ({
      ...series,
      isSettled: settlings.get(series.id)?.some(({ upTo }) => upTo >= series.time) ?? false,
    }))
    .sort((a, b) => b.time - a.time);
}
