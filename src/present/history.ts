// The words for safety copies: a row of their history, an undo, and whether the work is safe.
import type { CopiesStatus, FilesResult, ForgetResult, HistoryRow, UndoResult } from '../results';
import type { Warning, WarningKind } from '../system/warning';
import { describeCounts } from './rescue';
import { asSentence, formatSize, localTime, plural, someOf } from './words';

const MAX_WAITING = 3;

export const exactTime = (time: string | number): string =>
  localTime(new Date(time).getTime(), Date.now(), true);

/** The first few of `count` paths, of which the row has only some. */
function somePaths(paths: readonly string[], count: number): string {
  return count > 3 ? `${paths.slice(0, 2).join(', ')} and ${count - 2} more` : someOf(paths);
}

/** What changed since the copy before. */
export function changeText({ changed, changedCount, counts, problem }: HistoryRow): string {
  if (problem) return problem === 'damaged' ? 'damaged' : 'encrypted to another key';
  if (!counts) return 'one rescue file, in the old layout';
  return changedCount > 0 ? somePaths(changed, changedCount) : describeCounts(counts) || 'no changes';
}

function lossText({ lost, undone }: Pick<HistoryRow, 'lost' | 'undone'>): string | undefined {
  return lost.length > 0 ? `then lost ${someOf(lost)}${undone ? ' (undone)' : ''}` : undefined;
}

/** Where a copy was made. */
export function originText({ place, folder, branch }: HistoryRow): string {
  return [place, folder, branch].filter(Boolean).join(' · ');
}

export function rowNotes(row: HistoryRow): string[] {
  const notes = [
    lossText(row),
    !row.thisWorkspace && 'another project',
    !row.complete && !row.problem && 'incomplete',
  ];
  return notes.filter((note) => typeof note === 'string');
}

/** Such as "2 commits and 5 files on fix/retry". */
export function contentsText({ counts, branch, problem }: HistoryRow): string {
  if (!counts) return problem ? 'a damaged copy' : 'a copy in the old layout';
  return (describeCounts(counts) || 'only deletions') + (branch ? ` on ${branch}` : '');
}

export function waitingSentence(row: HistoryRow): string {
  const where = row.place ? ` in ${row.folder} (${row.place})` : '';
  return `Work from ${exactTime(row.createdAt)}${where} is waiting: ${contentsText(row)}`;
}

export function lossSentence({ lost, lostAt }: UndoResult['otherLosses'][number]): string {
  return `${someOf(lost)} ${lost.length === 1 ? 'was' : 'were'} lost ${exactTime(lostAt)}`;
}

/** What `restore --only` or an undo did. The first sentence sums it up. */
export function filesSentences({
  outcome,
  createdAt,
  restored,
  refs,
  deleted,
  renamed,
  warnings,
  unsaved,
  left,
  keptAs = [],
}: FilesResult): string[] {
  const from = `the copy from ${exactTime(createdAt)}`;
  const back = [
    ...refs,
    ...restored,
    ...renamed.map(({ to }) => to),
    ...unsaved.map(({ name }) => `unsaved ${name}`),
  ];
  const say = (done: string, planned: string) => (outcome === 'planned' ? planned : done);
  const done = [
    ...(back.length > 0
      ? [`${say('Brought back', 'Would bring back')} ${someOf(back, 5)} from ${from}.`]
      : []),
    ...(deleted.length > 0
      ? [`${say('Removed', 'Would remove')} ${someOf(deleted, 5)}, which ${from} does not have.`]
      : []),
  ];
  const unchanged =
    warnings.length > 0 ? `Nothing came back from ${from}.` : `That is here already, as in ${from}.`;
  return [
    outcome === 'already-there' ? unchanged : done.join(' '),
    ...(left.length > 0
      ? [
          `Left ${someOf(left, 5)} in place, though that copy does not have ${left.length === 1 ? 'it' : 'them'}.`,
        ]
      : []),
    ...keptAs.map((ref) => `The newer commits ${say('are', 'would be')} kept as ${ref}.`),
    ...renamed.map(({ from, to }) => `${from} stays as it is, and its earlier version is in ${to}.`),
    ...warnings.map(asSentence),
  ];
}

export function forgetSentences({ forgotten, remaining, mayLinger }: ForgetResult, label: string): string[] {
  return [
    `Removed ${plural(forgotten.length, 'copy', 'copies')} from ${label}.`,
    ...(remaining.length > 0
      ? [
          `Other copies still hold all or some of ${someOf(remaining, 5)}. To remove that too, delete all copies of that checkout.`,
        ]
      : []),
    ...(mayLinger ? ['The host may keep deleted objects, so change any secret that was in it.'] : []),
  ];
}

export function ignoredSentence(ignored: CopiesStatus['ignored']): string {
  const names = someOf(
    ignored.map(({ path, bytes }) => `${path} (${formatSize(bytes)})`),
    5,
  );
  return `No destination holds ${names}, which git ignores. To send such data too: run-context start --include-ignored PATH`;
}

export function statusLines(status: CopiesStatus): string[] {
  const {
    copying,
    destination,
    encrypted,
    lastCopyAt,
    current,
    uncovered,
    ignored,
    waiting,
    bytes,
    problems,
  } = status;
  const verdict =
    current === null
      ? "Can't tell whether your work is safe."
      : current
        ? 'All work is pushed or copied.'
        : 'Some work is neither pushed nor copied.';
  const last = lastCopyAt
    ? `The last is from ${exactTime(lastCopyAt)}, and yours take ${formatSize(bytes)} there.`
    : 'This checkout has none there yet.';
  return [
    verdict,
    ...[...uncovered.slice(0, 10), ...problems].map((sentence) => `  ${asSentence(sentence)}`),
    ...(uncovered.length > 10 ? [`  And ${uncovered.length - 10} more; --json lists them all.`] : []),
    ...(destination && current !== null
      ? [`Copies go to ${destination}${encrypted ? ', encrypted' : ''}. ${last}`]
      : []),
    ...(ignored.length > 0 ? [ignoredSentence(ignored)] : []),
    copying
      ? 'A copier is running.'
      : `No copier is running. Start one: run-context start${destination ? '' : ' [--to DEST]'}`,
    ...waiting
      .slice(0, MAX_WAITING)
      .map((row) => `${waitingSentence(row)}. Bring it back: run-context restore ${row.id}`),
    ...(waiting.length > MAX_WAITING
      ? [
          `Work from ${plural(waiting.length - MAX_WAITING, 'more checkout')} is waiting: see run-context history`,
        ]
      : []),
  ];
}

const GAP_CAUSES: Partial<Record<WarningKind, string>> = {
  'too-big': 'too big',
  'too-many': 'too many new files',
  'no-room': 'no room',
  waiting: 'waits for its turn',
  changed: 'still changing',
  carried: 'an older version is',
  'new-secret': 'private',
  secret: 'private',
  ignored: 'ignored',
  outside: 'outside this folder',
};

/** Why work is in no safety copy, in a few words. */
export function gapLabel({ kind }: Warning): string {
  return `not copied: ${GAP_CAUSES[kind] ?? 'unreadable'}`;
}
