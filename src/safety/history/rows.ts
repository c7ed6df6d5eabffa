// The copies as `history` and the History view list them.
import { databaseOf } from '../../at-risk/databases';
import { DamagedRescue } from '../../rescue/manifest';
import type { HistoryRow, StepEffect } from '../../results';
import { groupBy } from '../../system/lists';
import { isAmong, pathInCopy, shownPath } from '../checkout/paths';
import { readRunningStep } from '../steps/running-step';
import { changesAnything, NO_STEP, type Step } from '../steps/step';
import type { ListedSeries } from '../store/catalog';
import { shortId } from '../store/names';
import { droppedIn, holdsWork, isLargeFile, MAX_GAPS, type Entry, type Loss } from '../store/record';
import { whenDamaged, type Pin } from '../store/series-reader';
import { madeAt, type Copy, type Listing } from './listing';
import { isLoss, lostIn, unseenStep } from './open-losses';

const MAX_PATHS = 50;

export interface Row {
  copy: Copy;
  /** The losses that came right after it, the latest first. */
  pins: Pick<Pin, 'loss' | 'isUndone'>[];
  /** What changed right after it. Only the local history knows. */
  step?: Step;
  /** The entries whose content is gone. */
  missing?: Entry[] | DamagedRescue;
}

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
  const found: Copy[] = [];
  let before = '';
  for (const copy of copies.toReversed()) {
    const { record, series } = copy;
    if (!record) continue;
    const state = stateAt(
      path,
      await listing.readerOf(series).readEntries(record).catch(whenDamaged([])),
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
  return [
    ...parts.filter(({ kind }) => kind === 'copy' || kind === 'pin' || kind === 'step'),
    ...oldCopies,
  ].map(({ time }) => time);
}

/** The command that a hook has announced has no step until the next copy, so the files are looked at for it. */
async function addRunningStep(listing: Listing, rows: Row[]): Promise<void> {
  const running = readRunningStep(listing.copies.cacheFolder);
  const newest = rows.find(
    ({ copy }) => listing.isOfThisFolder(copy.series) && copy.record?.part.listed?.isLocal,
  );
  if (!running?.note || !newest) return;
  const { steps, loss, series } = (await unseenStep(listing).catch(() => undefined)) ?? {};
  for (const row of rows.filter(({ copy }) => copy.series === series)) {
    row.step = steps?.get(row.copy.time) ?? row.step;
    if (loss?.time === row.copy.time) row.pins = [loss];
  }
  if (!running.begun && !newest.step?.note)
    newest.step = { ...NO_STEP, cause: 'command', note: running.note };
}

export interface RowFilter {
  /** Only the copies in which that file changed. */
  path?: string;
  /** Only the copies made then. */
  times?: ReadonlySet<number>;
  /** Looks at the files for what the last command has done. */
  withRunningStep?: boolean;
}

/** Newest first. */
export async function rowsOf(
  listing: Listing,
  series: readonly ListedSeries[],
  { path, times, withRunningStep }: RowFilter = {},
): Promise<Row[]> {
  const wanted = <T extends { time: number }>(all: T[]) => all.filter(({ time }) => times?.has(time) ?? true);
  const rowsIn = async (one: ListedSeries): Promise<Row[]> => {
    const reader = listing.readerOf(one);
    const [copies, pins, steps] = await Promise.all([
      listing.copiesOf(one, wanted).then(wanted),
      listing.pinsOf(one, times),
      listing.isLocked(one) ? undefined : reader.readSteps(times),
    ]);
    await reader.readBases(copies.flatMap(({ record }) => record ?? []));
    const pinsByCopy = groupBy(pins, ({ part }) => part.time);
    return (path === undefined ? copies : await changing(listing, copies, path)).map((copy) => ({
      copy,
      pins: pinsByCopy.get(copy.time) ?? [],
      step: steps?.get(copy.time),
      missing: copy.record && reader.entriesWithoutContent(copy.record),
    }));
  };
  const rows = (await Promise.all(series.map(rowsIn))).flat().sort((a, b) => b.copy.time - a.copy.time);
  if (withRunningStep && path === undefined) await addRunningStep(listing, rows);
  const isInScope = isAmong([listing.scope]);
  const isAboutScope = ({ copy, step }: Row) =>
    listing.scope === '' ||
    [...Object.keys(step?.files ?? {}), ...(copy.record?.summary.changed ?? [])].some(isInScope);
  const saysSomething = ({ copy: { record }, pins, step }: Row) =>
    !record ||
    holdsWork(record.summary) ||
    pins.length > 0 ||
    path !== undefined ||
    (step && (changesAnything(step) || step.note));
  return rows.filter((row) => saysSomething(row) && isAboutScope(row));
}

export function describeStep(step: Step, losses: readonly Loss[]): StepEffect {
  const paths = Object.keys(step.files);
  const lost = (count: (loss: Loss) => number) => losses.reduce((sum, loss) => sum + count(loss), 0);
  return {
    cause: step.cause,
    paths: paths.slice(0, MAX_PATHS).map(shownPath),
    changed: paths.length - new Set([...step.born, ...step.removed]).size,
    added: step.born.length,
    deleted: step.removed.length,
    movedHead: step.heads.length > 0,
    movedRefs: step.tips.length,
    lost: {
      files: lost(({ files }) => Object.keys(files).length),
      lines: lost(({ lines = 0 }) => lines),
      commits: lost((loss) => droppedIn(loss).commits),
      stashes: lost((loss) => droppedIn(loss).stashes),
    },
  };
}

/** The public form of a row. */
export function describeRow(listing: Listing, { copy, pins, step, missing = [] }: Row): HistoryRow {
  const { name, series, record, old } = copy;
  const summary = record?.summary;
  const losses = pins.filter(isLoss);
  const gone = missing instanceof DamagedRescue ? [] : missing;
  const isDamaged = missing instanceof DamagedRescue || gone.some((entry) => !isLargeFile(entry));
  const lacks = gone.map(
    ({ path }) => `${path === undefined ? 'A part' : shownPath(path)} is no longer in this copy`,
  );
  const gaps = [...new Set([...(summary?.gaps ?? []), ...lacks])].slice(0, MAX_GAPS);
  const changed = summary?.changed.filter(isAmong([shownPath(listing.scope)])) ?? [];
  return {
    name,
    id: shortId(name),
    createdAt: new Date(madeAt(copy)).toISOString(),
    thisWorkspace: listing.isOfThisWorkspace(series),
    settled: series.isSettled,
    complete: summary ? gaps.length === 0 && !isDamaged : old?.hasGaps === false,
    series: series.id,
    owner: summary?.owner ?? null,
    project: summary?.project ?? null,
    place: summary?.place ?? null,
    folder: summary?.folder ?? null,
    branch: summary?.branch ?? null,
    counts: summary?.counts ?? null,
    changed,
    changedCount: listing.scope ? changed.length : (summary?.changedCount ?? 0),
    then: step?.note ?? null,
    step:
      step || losses.length > 0
        ? describeStep(
            step ?? NO_STEP,
            losses.map(({ loss }) => loss),
          )
        : null,
    pinned: pins.length > 0,
    lost: losses.flatMap(lostIn),
    minor: losses.length > 0 && losses.every(({ loss }) => loss.isMinor),
    undone: losses.length > 0 && losses.every(({ isUndone }) => isUndone),
    gaps,
    problem: copy.problem ?? (isDamaged ? 'damaged' : null),
  };
}

/** The newest copy that was made at or before a time. This folder's own come before any other's. */
export async function copyAt(listing: Listing, time: number): Promise<Copy | undefined> {
  for (const series of [listing.folderSeries, listing.ownSeries]) {
    // After a clock that ran ahead, names are later than their copies, so all of those are read too.
    const pick = (one: ListedSeries) =>
      listing.copiesOf(one, (records) =>
        records.slice(0, records.findIndex((part) => part.time <= time) + 1 || undefined),
      );
    const copies = (await Promise.all(series.map(pick))).flat().filter((copy) => madeAt(copy) <= time);
    if (copies.length > 0) return copies.reduce((newest, copy) => (copy.time > newest.time ? copy : newest));
  }
  return undefined;
}
