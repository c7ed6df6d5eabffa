// What counts as a loss, a wipe or a teardown, and which copy is then the way back. All of it is pure.
import { sumOf } from '../../system/lists';
import { openLossTimes, type LastCopy, type Ledger, type PinnedLoss } from '../store/ledger';
import { holdsWork, type Entry, type Loss, type Summary } from '../store/record';

const JOINED_WITHIN_MS = 10_000;
const YOUNG_MS = 10 * 60_000;
const DAY_MS = 24 * 60 * 60_000;
/** A file that keeps less than this share of its size is mostly cut. */
const KEPT_SHARE = 0.5;
/** Below this size, only emptying a file counts: half of a line is an ordinary edit. */
const CUT_FROM_BYTES = 200;

type Work = Pick<LastCopy, 'entries' | 'tips' | 'deleted'> & {
  summary: Pick<Summary, 'counts' | 'deleted' | 'head'>;
};

/** The work of the last copy that the next one lacks, and that no ref, stash or file has. */
export interface Gone {
  /** Files and unsaved editors. */
  entries: Entry[];
  tips: Loss['tips'];
  /** How many commits and stashes only those tips reached. */
  commits: number;
}

export interface Circumstances {
  /** More than half of the tracked files are deleted. */
  isMostlyDeleted: boolean;
  isHalfRestored: boolean;
  /** There is work that could not be looked at or taken, so an empty copy does not show that all is pushed. */
  hasUnseenWork: boolean;
}

const byPath = (entries: readonly Entry[]) =>
  new Map(entries.flatMap((entry) => (entry.path === undefined ? [] : [[entry.path, entry] as const])));

const isWork = ({ path, editor }: Entry) => path !== undefined || editor !== undefined;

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

/** The files of `last` that `next` lacks, has mostly cut or has reverted, and whose content is under no other name. */
export function vanishedFiles(last: readonly Entry[], next: readonly Entry[]): Entry[] {
  const [before, after] = [byPath(last), byPath(next)];
  // A file that had the same content all along is a twin, and shows no rename.
  const arrived = new Set(
    [...after].flatMap(([path, { sha256 }]) => (before.get(path)?.sha256 === sha256 ? [] : [sha256])),
  );
  // A new file that was moved and then edited keeps its time of birth.
  const moved = new Map(
    [...after].flatMap(([path, { bornAt, size }]) => (bornAt && !before.has(path) ? [[bornAt, size]] : [])),
  );
  return [...before].flatMap(([path, entry]) => {
    const size = after.get(path)?.size ?? moved.get(entry.bornAt ?? 0);
    const isGone =
      size === undefined || isMostlyCut(entry.size, size) || isBackToStaged(entry, after.get(path));
    return isGone && !arrived.has(entry.sha256) ? [entry] : [];
  });
}

/** The files of `last` that were rewritten and staged in one step, as `git checkout COMMIT -- FILE` does, with their new blobs. */
export function restagedFiles(last: readonly Entry[], next: readonly Entry[]): Map<Entry, string> {
  const after = byPath(next);
  return new Map(
    [...byPath(last)].flatMap(([path, entry]) => {
      const { stagedBlob, differsFromStaged, sha256 } = after.get(path) ?? {};
      return stagedBlob && !differsFromStaged && sha256 !== entry.sha256
        ? [[entry, stagedBlob] as const]
        : [];
    }),
  );
}

export function changedPaths(
  last: Pick<Work, 'entries' | 'deleted'> | undefined,
  next: Pick<Work, 'entries' | 'deleted'>,
): string[] {
  const stateOf = (work: typeof last) =>
    new Map([
      ...(work?.deleted ?? []).map((path) => [path, 'deleted'] as const),
      ...Array.from(
        byPath(work?.entries ?? []),
        ([path, { sha256, mode }]) => [path, sha256 + mode] as const,
      ),
    ]);
  const [before, after] = [stateOf(last), stateOf(next)];
  return [...new Set([...after.keys(), ...before.keys()])].filter(
    (path) => before.get(path) !== after.get(path),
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
    loss: {
      files: {},
      alsoDeleted: [],
      undeleted: [],
      editors: [],
      tips: [],
      head: last.summary.head,
      ...loss,
    },
    items: { held: itemsIn(last.summary), lost: 0 },
    tips: last.tips.map(({ id }) => id),
    wayBack: wayBackOf(last),
  };
}

/** Two losses are one only if the copy before the first holds all that the second took. */
function joins(earlier: PinnedLoss | undefined, gone: Gone, now: number): earlier is PinnedLoss {
  return (
    earlier !== undefined &&
    ['loss', 'wipe'].includes(earlier.loss.cause) &&
    now - earlier.loss.at <= JOINED_WITHIN_MS &&
    gone.entries.every(({ copiedAt = Infinity }) => copiedAt <= earlier.time) &&
    gone.tips.every(({ id }) => earlier.tips.includes(id))
  );
}

/** The loss between the ledger's last copy and the `next`, which is made at `now`. Undefined when there is none. */
export function lossBetween(ledger: Ledger, next: Work, found: Gone, now: number): PinnedLoss | undefined {
  const { last, lastLoss } = ledger;
  // A restore has pinned what it replaces already.
  const isAfterRestore = lastLoss?.loss.cause === 'restore' && lastLoss.loss.at > (last?.time ?? 0);
  const replaced = isAfterRestore ? lastLoss.loss.files : {};
  const gone = { ...found, entries: found.entries.filter(({ path = '' }) => !(path in replaced)) };
  if (!last || gone.entries.length + gone.tips.length === 0) return undefined;

  const earlier = joins(lastLoss, gone, now)
    ? lastLoss
    : pinOn(last, { at: now, cause: 'loss', isMinor: true });
  const items = { ...earlier.items, lost: earlier.items.lost + gone.entries.length + gone.commits };
  const isWipe = items.lost > items.held / 2;
  const isSlight = ({ bornAt, editor }: Entry) =>
    editor !== undefined || now - (bornAt ?? -Infinity) < YOUNG_MS;
  // After a real loss little work is left, so each scratch file would be most of it and would hide that loss.
  const followsRealLoss = openLossTimes(ledger).some((at) => now - at < DAY_MS);
  const isOnlyEditors = gone.entries.every(({ editor }) => editor);
  const isMinor =
    earlier.loss.isMinor &&
    gone.tips.length === 0 &&
    gone.entries.every(isSlight) &&
    (!isWipe || followsRealLoss || isOnlyEditors);
  const after = byPath(next.entries);
  const files = [...byPath(gone.entries).keys()].map(
    (path) => [path, after.get(path)?.sha256 ?? null] as const,
  );
  const known = new Set([...last.deleted, ...files.map(([path]) => path)]);
  const stillChanged = new Set([...next.deleted, ...after.keys()]);
  const loss: Loss = {
    at: now,
    cause: isWipe && !isMinor ? 'wipe' : 'loss',
    isMinor,
    files: { ...earlier.loss.files, ...Object.fromEntries(files) },
    alsoDeleted: [...earlier.loss.alsoDeleted, ...next.deleted.filter((path) => !known.has(path))],
    undeleted: [...earlier.loss.undeleted, ...last.deleted.filter((path) => !stillChanged.has(path))],
    editors: [...earlier.loss.editors, ...gone.entries.flatMap(({ editor }) => editor?.name ?? [])],
    tips: [...earlier.loss.tips, ...gone.tips],
    head: next.summary.head,
  };
  return { ...earlier, items, loss };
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
  if (isMostlyDeleted && byPath(next.entries).size * 2 <= deleted) return beforeLoss ?? wayBackOf(last);
  if (hasUnseenWork && !holdsWork(next.summary)) return wayBackOf(last);
  if (adds) return undefined;
  if (pinned?.loss.cause === 'wipe') return beforeLoss;
  if (deleted > 0 && itemsIn(next.summary) === 0) return beforeLoss ?? inherited ?? 0;
  return inherited || undefined;
}
