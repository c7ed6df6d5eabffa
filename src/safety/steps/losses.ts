// What counts as a loss or a wipe, and which copy a loss pins. All of it is pure.
import { sumOf } from '../../system/lists';
import { isWithin, type LastCopy, type PinnedLoss, type Positions } from '../store/ledger';
import { holdsWork, NOTHING_LOST, type Entry, type SiteHead, type Loss, type Summary } from '../store/record';
import { byPath } from './changes';
import { latestHeads } from './step';

const JOINED_WITHIN_MS = 10_000;
const YOUNG_MS = 10 * 60_000;
const MINOR_BELOW_LINES = 20;
export interface Work extends Positions {
  entries: Entry[];
  summary: Pick<Summary, 'counts' | 'deleted' | 'head'>;
}

/** The work of the last copy that the next one lacks, and that no ref, stash or file has. */
export interface Gone {
  /** Files and unsaved editors. */
  entries: Entry[];
  /** The paths of those files that were written over, and so hold other work now. */
  writtenOver: string[];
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
  heads: SiteHead[];
  isRestore: boolean;
  /** The loss before, unless it was undone. */
  lastLoss?: PinnedLoss;
  /** A pin on the copy from before the command, restore or undo that is running. */
  stepStart?: PinnedLoss;
  now: number;
}

/** Whether an entry is work that another machine could restore. Files that stay on this machine are not. */
export const isWork = ({ path, editor, staysHere }: Entry) =>
  !staysHere && (path !== undefined || editor !== undefined);

/** How many files, editors, commits and stashes a copy holds. A deletion is work, but holds nothing that can be lost. */
export const itemsIn = ({ counts, deleted }: Work['summary']): number =>
  Math.max(0, sumOf(Object.values(counts), Number) - deleted);

export const wayBackTimeOf = (last: Pick<LastCopy, 'time' | 'summary'> | undefined): number =>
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
    wayBack: wayBackTimeOf(last),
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
      ...[...deleted, ...movedOnto(lost, last, after)].filter((path) => !Object.hasOwn(files, path)),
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
    dropped: (earlier.dropped ?? earlier.tips.length) + facts.commits,
    lines,
  };
  return { ...pin, items, loss };
}
