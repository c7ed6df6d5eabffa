// Whether a restore should take a copy, or an earlier one from before a wipe or a teardown. All of it is pure.
import type { LastCopy, PinnedLoss } from '../store/ledger';
import { holdsWork, type Entry, type Loss } from '../store/record';
import { isWork, itemsIn, wayBackTimeOf, type Work } from './losses';

interface Circumstances {
  /** More than half of the tracked files are deleted. */
  isMostlyDeleted: boolean;
  isHalfRestored: boolean;
  /** There is work that could not be looked at or taken, so an empty copy does not show that all is pushed. */
  hasUnseenWork: boolean;
  /** The lost files that hold other work now. What is left of any other lost file is no new work. */
  writtenOver: readonly string[];
}

function addsWork(
  last: LastCopy | undefined,
  next: Work,
  loss: Loss | undefined,
  writtenOver: readonly string[],
): boolean {
  const known = new Set([
    ...(last?.entries ?? []).map(({ sha256 }) => sha256),
    ...(last?.tips ?? []).map(({ id }) => id),
  ]);
  const isRemnant = ({ path = '' }: Entry) => path in (loss?.files ?? {}) && !writtenOver.includes(path);
  const isNewContent = (entry: Entry) => isWork(entry) && !known.has(entry.sha256) && !isRemnant(entry);
  // A reset leaves a branch on a commit that was no tip before, which is nothing new.
  const hasNewCommits =
    !loss?.tips.length && next.tips.some(({ id, isUnpushed }) => isUnpushed && !known.has(id));
  return hasNewCommits || next.entries.some(isNewContent);
}

/** The time of the earlier copy that a restore should take in place of `next`, or 0 for none at all. Undefined if it should take `next`. */
export function wayBackAfter(
  last: LastCopy | undefined,
  next: Work,
  pinned: PinnedLoss | undefined,
  { isMostlyDeleted, isHalfRestored, hasUnseenWork, writtenOver }: Circumstances,
): number | undefined {
  const { deleted } = next.summary;
  const adds = addsWork(last, next, pinned?.loss, writtenOver);
  const beforeLoss = pinned?.wayBack;
  const inherited = last?.summary.wayBack;
  if (isHalfRestored && !(last?.isHalfRestored && adds)) return wayBackTimeOf(last);
  // A program that is being stopped may still write a file or two into the emptied folder.
  if (isMostlyDeleted && next.entries.filter(isWork).length * 2 <= deleted)
    return beforeLoss ?? wayBackTimeOf(last);
  if (hasUnseenWork && !holdsWork(next.summary)) return wayBackTimeOf(last);
  if (adds) return undefined;
  if (pinned?.loss.cause === 'wipe') return beforeLoss;
  if (deleted > 0 && itemsIn(next.summary) === 0) return beforeLoss ?? inherited ?? 0;
  return inherited || undefined;
}
