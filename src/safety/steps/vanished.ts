// Which files look lost, going by two copies alone. Git is asked about those afterwards.
import { databaseOf } from '../../at-risk/databases';
import { sumOf } from '../../system/lists';
import type { Entry } from '../store/record';
import { byPath } from './changes';

/** A file that keeps less than this share of its size is mostly cut. */
const KEPT_SHARE = 0.5;

/** Below this size, only emptying a file counts: half of a line is an ordinary edit. */
const CUT_FROM_BYTES = 200;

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
