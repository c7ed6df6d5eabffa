// What counts as a loss, a wipe or a teardown, and which copy is then the way back. All of it is pure.
import { databaseOf } from '../../at-risk/databases';
import { sumOf } from '../../system/lists';
import { isWithin, type LastCopy, type PinnedLoss, type Positions } from '../store/ledger';
import { holdsWork, NOTHING_LOST, type Entry, type Head, type Loss, type Summary } from '../store/record';
import { byPath } from './changes';
import { latestHeads } from './step';

const JOINED_WITHIN_MS = 10_000;
const YOUNG_MS = 10 * 60_000;
const MINOR_BELOW_LINES = 20;
/** A file that keeps less than this share of its size is mostly cut. */
const KEPT_SHARE = 0.5;
/** Below this size, only emptying a file counts: half of a line is an ordinary edit. */
const CUT_FROM_BYTES = 200;

export interface Work extends Positions {
  entries: Entry[];
  summary: Pick<Summary, 'counts' | 'deleted' | 'head'>;
}

/** The work of the last copy that the next one lacks, and that no ref, stash or file has. */
export interface Gone {
  /** Files and unsaved editors. */
  entries: Entry[];
  tips: Loss['tips'];
  /** How many commits and stashes only those tips reached. */
  commits: number;
  /** The paths of the repositories whose `.git` went. */
  repositories: string[];
  /** How many lines of the files are in no file any more. What was typed in the editor does not count. */
  lines: number;
  /** A secret or a database is among the files. */
  isIrreplaceable: boolean;
}

/** All that decides which copy a loss pins, and how it ranks. */
export interface LossFacts extends Gone {
  worktrees: NonNullable<Loss['worktrees']>;
  /** Files that a restore replaced though they held no work, with the hash that each got. */
  alsoReplaced: Loss['files'];
  heads: Head[];
  isRestore: boolean;
  /** The loss before, unless it was undone. */
  lastLoss?: PinnedLoss;
  /** A pin on the copy from before the command, restore or undo that is running. */
  stepStart?: PinnedLoss;
  now: number;
}

export interface Circumstances {
  /** More than half of the tracked files are deleted. */
  isMostlyDeleted: boolean;
  isHalfRestored: boolean;
  /** There is work that could not be looked at or taken, so an empty copy does not show that all is pushed. */
  hasUnseenWork: boolean;
}

/** What stays on this machine says nothing of what another one should restore. */
const isWork = ({ path, editor, staysHere }: Entry) =>
  !staysHere && (path !== undefined || editor !== undefined);

/** How many files, editors, commits and stashes a copy holds. A deletion is work, but holds nothing that can be lost. */
export const itemsIn = ({ counts, deleted }: Work['summary']): number =>
  Math.max(0, sumOf(Object.values(counts), Number) - deleted);

function isMostlyCut(before: number, after: number): boolean {
  return after === 0 ? before > 0 : before >= CUT_FROM_BYTES && after < before * KEPT_SHARE;
}

/** Whether a file that an edit had made much longer than `committed` is nearly back at that size. */
export function isMostlyTakenBack(committed: number, edited: number, now: number): boolean {
  return edited - committed >= CUT_FROM_BYTES && now - committed < (edited - committed) * KEPT_SHARE;
}

/** Whether `later` has most of the lines that a change added. One that only removed lines must still show. */
export function keepsAddedLines(before: string, after: string, later: string): boolean {
  const linesOf = (text: string) => new Set(text.split('\n').map((line) => line.trim()));
  const [old, changed, kept] = [linesOf(before), linesOf(after), linesOf(later)];
  const added = [...changed].filter((line) => !old.has(line));
  const sizeOf = (lines: readonly string[]) => sumOf(lines, ({ length }) => length + 1);
  if (added.length === 0) return [...old].every((line) => changed.has(line) || !kept.has(line));
  return sizeOf(added.filter((line) => kept.has(line))) >= sizeOf(added) * KEPT_SHARE;
}

/** `git restore` takes a file back to its staged version, where it still counts as changed. */
function isBackToStaged(before: Entry, after: Entry | undefined): boolean {
  const isStagedAgain = after?.stagedBlob === before.stagedBlob && !after?.differsFromStaged;
  return before.differsFromStaged === true && isStagedAgain && after?.sha256 !== before.sha256;
}

/** The files at `paths` that `next` lacks, has mostly cut or has reverted, and whose content is under no other name. */
export function vanishedFiles(
  last: readonly Entry[],
  next: readonly Entry[],
  paths: readonly string[],
): Entry[] {
  const [before, after] = [byPath(last), byPath(next)];
  const changed = paths.flatMap((path) => after.get(path) ?? []);
  const arrived = new Set(changed.map(({ sha256 }) => sha256));
  // A new file that was moved and then edited keeps its time of birth.
  const moved = new Map(
    changed.flatMap(({ path = '', bornAt, size }) => (bornAt && !before.has(path) ? [[bornAt, size]] : [])),
  );
  const isGone = (path: string) => {
    const entry = before.get(path);
    const size = after.get(path)?.size ?? moved.get(entry?.bornAt ?? 0);
    const isLess =
      entry &&
      (size === undefined || isMostlyCut(entry.size, size) || isBackToStaged(entry, after.get(path)));
    return isLess === true && !arrived.has(entry?.sha256 ?? '');
  };
  // SQLite empties and removes its log in the ordinary course, so a log is lost only with its database.
  const isOfLivingDatabase = (path: string) =>
    databaseOf(path) !== path && after.has(databaseOf(path)) && !isGone(databaseOf(path));
  return paths
    .filter((path) => isGone(path) && !isOfLivingDatabase(path))
    .map((path) => before.get(path) as Entry);
}

/** The files at `paths` that were rewritten and staged in one step, as `git checkout COMMIT -- FILE` does, with their new blobs. */
export function restagedFiles(
  last: readonly Entry[],
  next: readonly Entry[],
  paths: readonly string[],
): Map<Entry, string> {
  const [before, after] = [byPath(last), byPath(next)];
  return new Map(
    paths.flatMap((path) => {
      const [entry, { stagedBlob, differsFromStaged, sha256 } = {}] = [before.get(path), after.get(path)];
      return entry && stagedBlob && !differsFromStaged && sha256 !== entry.sha256
        ? [[entry, stagedBlob] as const]
        : [];
    }),
  );
}

const wayBackOf = (last: Pick<LastCopy, 'time' | 'summary'> | undefined): number =>
  last?.summary.wayBack ?? (last && holdsWork(last.summary) ? last.time : 0);

/** A pin on the last copy, for a loss that is yet to be filled in. */
export function pinOn(
  last: Pick<LastCopy, 'time' | 'summary' | 'tips'>,
  loss: Pick<Loss, 'at' | 'cause' | 'isMinor'> & Partial<Loss>,
): PinnedLoss {
  return {
    time: last.time,
    loss: { ...NOTHING_LOST, head: last.summary.head, ...loss },
    items: { held: itemsIn(last.summary), lost: 0 },
    tips: last.tips.map(({ id }) => id),
    wayBack: wayBackOf(last),
  };
}

/** The pin that a loss goes to. An earlier copy's is taken only if that copy holds all that was lost. */
function pinFor(last: LastCopy, facts: LossFacts): PinnedLoss {
  const { entries, tips, lastLoss, stepStart, isRestore, now } = facts;
  const holdsAll = (pin: PinnedLoss) =>
    entries.every(({ copiedAt = Infinity }) => copiedAt <= pin.time) &&
    tips.every(({ id }) => pin.tips.includes(id));
  const isJustBefore = ({ loss }: PinnedLoss) =>
    !isRestore &&
    loss.cause !== 'restore' &&
    loss.head === last.summary.head &&
    isWithin(JOINED_WITHIN_MS, loss.at, now);
  const candidates = [
    lastLoss && (lastLoss.time === stepStart?.time || isJustBefore(lastLoss)) ? lastLoss : undefined,
    stepStart,
  ];
  return (
    candidates.find((pin) => pin && holdsAll(pin)) ?? pinOn(last, { at: now, cause: 'loss', isMinor: true })
  );
}

/** The files that were renamed onto lost ones. They go back with those, or an undo would take their content away. */
function movedOnto(
  lost: readonly (readonly [string, string | null])[],
  last: LastCopy,
  after: ReadonlyMap<string, Entry>,
): string[] {
  const arrived = new Set(lost.map(([, sha256]) => sha256));
  return last.entries.flatMap(({ path, sha256 }) =>
    path && arrived.has(sha256) && !after.has(path) ? [path] : [],
  );
}

/** The loss between the `last` copy and the `next`, joined to one just before it. Undefined when there is none. */
export function lossBetween(last: LastCopy, next: Work, facts: LossFacts): PinnedLoss | undefined {
  const { entries, tips, repositories, worktrees, alsoReplaced, now } = facts;
  if ([entries, tips, repositories, worktrees, Object.keys(alsoReplaced)].every(({ length }) => length === 0))
    return undefined;
  const pin = pinFor(last, facts);
  const earlier = pin.loss;
  const after = byPath(next.entries);
  const lost = [...byPath(entries).keys()].map((path) => [path, after.get(path)?.sha256 ?? null] as const);
  const files = { ...earlier.files, ...alsoReplaced, ...Object.fromEntries(lost) };
  const [wasDeleted, isDeleted] = [new Set(last.deleted), new Set(next.deleted)];
  const deleted = next.deleted.filter((path) => !wasDeleted.has(path));
  const lines = (earlier.lines ?? 0) + facts.lines;
  const isOneYoungFile =
    Object.keys(files).length === 1 &&
    entries.every(({ bornAt }) => Math.abs(now - Number(bornAt)) < YOUNG_MS);
  const isGrave =
    tips.length + repositories.length + worktrees.length + deleted.length > 0 || facts.isIrreplaceable;
  const items = { ...pin.items, lost: pin.items.lost + entries.filter(isWork).length + facts.commits };
  const isWipe =
    items.lost > items.held / 2 && Object.keys(files).length + tips.length + earlier.tips.length > 0;
  const loss: Loss = {
    at: now,
    cause: facts.isRestore ? 'restore' : isWipe ? 'wipe' : 'loss',
    isMinor: earlier.isMinor && !isGrave && (lines < MINOR_BELOW_LINES || isOneYoungFile),
    files,
    alsoDeleted: [
      ...earlier.alsoDeleted,
      ...[...deleted, ...movedOnto(lost, last, after)].filter((path) => !(path in files)),
    ],
    undeleted: [
      ...earlier.undeleted,
      ...last.deleted.filter((path) => !isDeleted.has(path) && !after.has(path)),
    ],
    editors: [...earlier.editors, ...entries.flatMap(({ editor }) => editor?.name ?? [])],
    tips: [...earlier.tips, ...tips],
    head: next.summary.head,
    heads: latestHeads(earlier.heads ?? [], facts.heads),
    repositories: [...(earlier.repositories ?? []), ...repositories],
    worktrees: [...(earlier.worktrees ?? []), ...worktrees],
    lines,
  };
  return { ...pin, items, loss };
}

function addsWork(last: LastCopy | undefined, next: Work, loss: Loss | undefined): boolean {
  const known = new Set([
    ...(last?.entries ?? []).map(({ sha256 }) => sha256),
    ...(last?.tips ?? []).map(({ id }) => id),
  ]);
  const isNewContent = (entry: Entry) =>
    isWork(entry) && !known.has(entry.sha256) && !(String(entry.path) in (loss?.files ?? {}));
  // A reset leaves a branch on a commit that was no tip before, which is nothing new.
  const hasNewCommits =
    !loss?.tips.length && next.tips.some(({ id, isUnpushed }) => isUnpushed && !known.has(id));
  return hasNewCommits || next.entries.some(isNewContent);
}

/** Undefined when the `next` copy is its own way back. Otherwise the time of the copy that is, or 0 if none is. */
export function wayBackAfter(
  last: LastCopy | undefined,
  next: Work,
  pinned: PinnedLoss | undefined,
  { isMostlyDeleted, isHalfRestored, hasUnseenWork }: Circumstances,
): number | undefined {
  const { deleted } = next.summary;
  const adds = addsWork(last, next, pinned?.loss);
  const beforeLoss = pinned?.wayBack;
  const inherited = last?.summary.wayBack;
  if (isHalfRestored && !(last?.isHalfRestored && adds)) return wayBackOf(last);
  // A program that is being stopped may still write a file or two into the emptied folder.
  if (isMostlyDeleted && next.entries.filter(isWork).length * 2 <= deleted)
    return beforeLoss ?? wayBackOf(last);
  if (hasUnseenWork && !holdsWork(next.summary)) return wayBackOf(last);
  if (adds) return undefined;
  if (pinned?.loss.cause === 'wipe') return beforeLoss;
  if (deleted > 0 && itemsIn(next.summary) === 0) return beforeLoss ?? inherited ?? 0;
  return inherited || undefined;
}
