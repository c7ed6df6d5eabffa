// What happened in a checkout, for people: the commands, the losses, and the edits between them.
import type { HistoryRow } from '../../results';
import { changesAnything } from '../steps/step';
import type { ListedSeries } from '../store/catalog';
import type { LastCopy } from '../store/ledger';
import { filesIn, readCopy, tipsIn, type HeldCommit, type HeldFile } from './holdings';
import { countLines, type Content, type LineCount } from './line-counts';
import { madeAt, type Copy, type Listing } from './listing';
import { isLoss } from './open-losses';
import { describeRow, rowsOf, type Row } from './rows';

/** A longer pause ends a run of typing. */
export const TYPING_PAUSE_MS = 2 * 60_000;
/** The lines of a row with more files are not counted. */
const MAX_COUNTED_FILES = 200;

export interface Edit extends Pick<HeldFile, 'name' | 'path' | 'editor'> {
  before: Content;
  after: Content;
  lines?: LineCount;
}

export interface Happening {
  /** A step is what came right after its copy: a command, a restore, an undo or a loss. A row of edits shows what led up to its copy. */
  kind: 'step' | 'edits';
  copy: Copy;
  row: HistoryRow;
  at: number;
  /** Keeps the order of a checkout's rows, whatever its clock said. */
  order: number;
  /** When a run of typing began. */
  since?: number;
  edits: Edit[];
  /** The commits and stashes that are new. */
  commits: HeldCommit[];
  /** The paths that a step touched. */
  paths: string[];
}

interface Moment {
  series: ListedSeries;
  whole: LastCopy;
  /** By name. An unsaved editor stands for its file. */
  files: Map<string, HeldFile>;
}

function editsBetween(older: Moment | undefined, newer: Moment): Edit[] {
  const isSameCommit = !older || older.whole.summary.head === newer.whole.summary.head;
  const contentIn = (moment: Moment | undefined, { name, path, entry: other }: HeldFile): Content => {
    const [held, commit] = [moment?.files.get(name), (moment ?? newer).whole.summary.head];
    if (held) return held.entry ? { series: newer.series, entry: held.entry } : null;
    const isInNoCommit = other?.bornAt !== undefined && (isSameCommit || moment === older);
    return path === null || commit === null || isInNoCommit ? null : { commit, path };
  };
  const stateOf = (held: HeldFile | undefined) => held && (held.entry?.sha256 ?? 'deleted');
  return [...new Map([...(older?.files ?? []), ...newer.files]).values()]
    .filter(({ name }) => stateOf(older?.files.get(name)) !== stateOf(newer.files.get(name)))
    .map((file) => ({
      name: file.name,
      path: file.path,
      editor: newer.files.get(file.name)?.editor,
      before: contentIn(older, file),
      after: contentIn(newer, file),
    }));
}

/** The paths that the step after a copy touched. Undefined for ordinary edits, which the next copy's row shows. */
function pathsOfStep({ step, pins }: Row): string[] | undefined {
  const losses = pins.filter((pin) => isLoss(pin) && !pin.loss.isMinor).map(({ loss }) => loss);
  const caused = step?.cause && changesAnything(step) ? step : undefined;
  if (!caused && losses.length === 0) return undefined;
  const lost = losses.flatMap(({ files, alsoDeleted }) => [...Object.keys(files), ...alsoDeleted]);
  return [...new Set([...Object.keys(caused?.files ?? {}), ...lost])];
}

/** Whether `next` only goes on with the one file that `run` is about. Saving unsaved text changes nothing, so it never ends a run. */
function continues(run: Happening, next: Happening): boolean {
  const isOneFile = run.kind === 'edits' && run.edits.length === 1 && run.commits.length === 0;
  const isSameFile = next.edits.every(({ name, after }) => after && name === run.edits[0]?.name);
  const isPlain = next.commits.length === 0 && next.row.problem === null;
  return isOneFile && isSameFile && isPlain && next.at - run.at < TYPING_PAUSE_MS;
}

async function happeningsIn(listing: Listing, series: ListedSeries, times: ReadonlySet<number>) {
  const oldest = Math.min(...times);
  const leadsIn = listing.readerOf(series).records.find(({ time }) => time < oldest)?.time;
  const wanted = new Set([...times, ...(leadsIn === undefined ? [] : [leadsIn])]);
  const rows = new Map(
    (await rowsOf(listing, [series], { times: wanted })).map((row) => [row.copy.time, row]),
  );
  const copies = (await listing.copiesOf(series, (all) => all.filter(({ time }) => wanted.has(time))))
    .filter(({ time }) => wanted.has(time))
    .sort((a, b) => a.time - b.time);
  // Reads that are asked for together share one call of a destination.
  const wholes = await Promise.all(copies.map((copy) => readCopy(listing, copy)));
  const found: Happening[] = [];
  let [older, explained]: [Moment?, Set<string | null>?] = [];
  for (const [index, copy] of copies.entries()) {
    const [listed, whole] = [rows.get(copy.time) ?? { copy, pins: [] }, wholes[index]];
    const moment = whole && { series, whole, files: new Map(filesIn(whole).map((one) => [one.name, one])) };
    const paths = pathsOfStep(listed);
    if (copy.time !== leadsIn) {
      const known = new Set(older?.whole.tips.map(({ id }) => id));
      const next: Happening = {
        ...{
          kind: 'edits',
          copy,
          row: describeRow(listing, listed),
          at: madeAt(copy),
          order: copy.time,
          paths: [],
        },
        edits: moment ? editsBetween(older, moment).filter(({ path }) => !explained?.has(path)) : [],
        commits: whole && !explained ? tipsIn(whole).filter(({ id }) => !known.has(id)) : [],
      };
      const run = found.at(-1);
      if (run && moment && continues(run, next)) {
        const { name, before } = run.edits[0] as Edit;
        const edit = { ...(run.edits[0] as Edit), ...next.edits[0], before };
        const editor = moment.files.get(name)?.editor;
        Object.assign(run, next, { since: run.since ?? run.at, edits: [{ ...edit, editor }] });
      } else found.push(next);
      // A copy can be much older than the step that follows it, which ends with the next one.
      const end = copies[index + 1] ?? copy;
      const at = listed.pins.find(isLoss)?.loss.at ?? madeAt(end);
      if (paths) found.push({ ...next, kind: 'step', at, order: end.time, edits: [], commits: [], paths });
    }
    [older, explained] = [moment, paths && new Set(paths)];
  }
  return found.reverse();
}

/** The rows for the copies that were made at `times`, newest first. */
export async function timelineOf(
  listing: Listing,
  series: readonly ListedSeries[],
  times: ReadonlySet<number>,
): Promise<Happening[]> {
  const ofSeries = (one: ListedSeries) => {
    const own = new Set(
      [...one.parts, ...one.oldCopies].flatMap(({ time }) => (times.has(time) ? time : [])),
    );
    return own.size > 0 ? happeningsIn(listing, one, own) : [];
  };
  const all = (await Promise.all(series.map(async (one) => ofSeries(one)))).flat();
  const counted = all.flatMap(({ edits }) => (edits.length > MAX_COUNTED_FILES ? [] : edits));
  const counts = await countLines(
    listing,
    counted.map(({ before, after }) => [before, after]),
  );
  for (const [index, edit] of counted.entries()) edit.lines = counts[index];
  // A file that was only committed has left the copy, and is no different.
  const isChange = ({ lines, before, after }: Edit) =>
    after && 'commit' in after ? lines?.isSame === false : !lines?.isSame || !before || !after;
  return all
    .map((one) => ({ ...one, edits: one.edits.filter(isChange) }))
    .filter(
      ({ kind, edits, commits, row }) =>
        kind === 'step' || edits.length + commits.length > 0 || row.problem || !row.counts,
    )
    .sort((a, b) => b.order - a.order);
}
