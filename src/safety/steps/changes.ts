// What differs between a copy and the next, and when each of those changes was made.
import { lstatSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { attemptOr } from '../../system/fault';
import { nearestExisting } from '../../system/paths';
import { withFile } from '../../system/read-file';
import { stampOf } from '../../system/stamp';
import { pathOnDisk, shownPath } from '../checkout/paths';
import { repositoryOf } from '../checkout/top';
import type { LastCopy, Positions } from '../store/ledger';
import type { Entry, SiteHead, Summary } from '../store/record';
import type { Step } from './step';

const MAX_CHANGED = 50;
/** The reflog's words for the moves of HEAD that add to the work, as against those that can drop some. */
const ADDS_WORK = /^(commit|pull|merge|cherry-pick|revert|am)\b/;

type FileLists = Pick<LastCopy, 'entries' | 'deleted'>;

export interface FileChange {
  path: string;
  /** The hash of the work that the file holds now. Null when it holds none. */
  after: string | null;
  /** Undefined where the files' times do not tell. */
  at?: number;
  isBorn: boolean;
  isRemoved: boolean;
  /** The editor saved it as it is now. */
  isTyped: boolean;
}

export interface Changes {
  files: FileChange[];
  tips: Step['tips'];
  heads: { head: SiteHead; at?: number; addsWork: boolean }[];
}

/** One step asks for the same two lists many times, and each can hold tens of thousands of files. */
const indexes = new WeakMap<readonly Entry[], ReadonlyMap<string, Entry>>();

export function byPath(entries: readonly Entry[]): ReadonlyMap<string, Entry> {
  const known = indexes.get(entries);
  if (known) return known;
  const found = new Map<string, Entry>();
  for (const entry of entries) if (entry.path !== undefined) found.set(entry.path, entry);
  indexes.set(entries, found);
  return found;
}

export function changedPaths(last: FileLists | undefined, next: FileLists): string[] {
  const [before, after] = [byPath(last?.entries ?? []), byPath(next.entries)];
  const [wasDeleted, isDeleted] = [new Set(last?.deleted), new Set(next.deleted)];
  const changed = new Set(next.deleted.filter((path) => !wasDeleted.has(path)));
  for (const [path, entry] of after) {
    const earlier = before.get(path);
    if (earlier?.sha256 !== entry.sha256 || earlier.mode !== entry.mode) changed.add(path);
  }
  for (const path of before.keys()) if (!after.has(path)) changed.add(path);
  for (const path of wasDeleted) if (!isDeleted.has(path)) changed.add(path);
  return [...changed];
}

/** What a summary says of the paths that differ from the copy before. */
export function describeChange(
  last: FileLists | undefined,
  next: FileLists,
): Pick<Summary, 'changed' | 'changedCount'> {
  const changed = changedPaths(last, next);
  return { changed: changed.slice(0, MAX_CHANGED).map(shownPath), changedCount: changed.length };
}

function describeMove(top: string, head: SiteHead): Changes['heads'][number] {
  const gitDir = repositoryOf(join(pathOnDisk(top, head.site).toString(), '.'))?.gitDir ?? top;
  const log = join(gitDir, 'logs', 'HEAD');
  const tail = attemptOr(null, () => withFile(log, (file) => file.read(Math.max(0, file.size - 4096), 4096)));
  const message = tail?.toString().trimEnd().split('\n').at(-1)?.split('\t')[1] ?? '';
  return { head, at: attemptOr(undefined, () => statSync(log).mtimeMs), addsWork: ADDS_WORK.test(message) };
}

function movedTips(last: Positions, next: Positions): Step['tips'] {
  const keyOf = ({ site, ref, id }: Positions['tips'][number]) => `${site}\0${ref}\0${id}`;
  const isBusy = new Set(
    next.tips.flatMap(({ site, ref, isOthers }) => (isOthers ? [`${site}\0${ref}`] : [])),
  );
  const now = new Set(next.tips.map(keyOf));
  return last.tips
    .filter((tip) => !now.has(keyOf(tip)) && !isBusy.has(`${tip.site}\0${tip.ref}`))
    .map(({ site, ref, id, subject }) => ({ site, ref, id, subject }));
}

export interface ChangesRequest {
  top: string;
  last: LastCopy;
  next: FileLists & Positions;
  /** When the last copy's files were looked at. */
  since: number;
  /** By a file's real path, its stamp when the editor last saved it. */
  saved: Readonly<Record<string, string>>;
}

export function findChanges({ top, last, next, since, saved }: ChangesRequest): Changes {
  const [before, after] = [byPath(last.entries), byPath(next.entries)];
  const isSameHead = (a: SiteHead) =>
    last.heads.some((b) => a.site === b.site && a.commit === b.commit && a.ref === b.ref);
  const heads = next.heads.filter(
    (head) => !isSameHead(head) && last.heads.some(({ site }) => site === head.site),
  );
  const isRestaged = ({ path = '', stagedBlob }: Entry) =>
    before.has(path) && before.get(path)?.stagedBlob !== stagedBlob;
  const paths = [
    ...new Set([
      ...changedPaths(last, next),
      ...next.entries.filter(isRestaged).map(({ path = '' }) => path),
    ]),
  ];
  // A file can come into a copy, or drop out of one, with nothing done to it.
  const hasOtherView =
    heads.length > 0 ||
    next.heads.length !== last.heads.length ||
    last.summary.gaps.length > 0 ||
    paths.some((path) => path.endsWith('.gitignore'));
  const wasDeleted = new Set(last.deleted);
  const files = paths.flatMap((path): FileChange[] => {
    const [file, earlier, entry] = [pathOnDisk(top, path), before.get(path), after.get(path)];
    const stats = attemptOr(undefined, () => lstatSync(file, { throwIfNoEntry: false }));
    const isFile = stats !== undefined && !stats.isDirectory();
    const mayBeOld =
      !earlier && !wasDeleted.has(path) && (hasOtherView || entry?.staysHere || entry?.isIncluded);
    if (
      isFile &&
      ((mayBeOld && stats.ctimeMs < since) ||
        (!entry && !earlier?.differsFromStaged && stampOf(stats) === earlier?.stamp))
    )
      return [];
    const folder = isFile
      ? undefined
      : attemptOr(undefined, () => statSync(nearestExisting(dirname(file.toString()))));
    return [
      {
        path,
        after: entry?.sha256 ?? null,
        at: isFile ? Math.max(stats.ctimeMs, stats.mtimeMs) : folder?.mtimeMs,
        isBorn: isFile && (wasDeleted.has(path) || (!earlier && entry?.bornAt !== undefined)),
        isRemoved: !isFile,
        isTyped: isFile && saved[file.toString()] === stampOf(stats),
      },
    ];
  });
  // A folder's time says when a file was deleted only if nothing has been made in that folder since.
  const latestIn = new Map<string, number>();
  for (const { path, at = 0, isRemoved } of files)
    if (!isRemoved) latestIn.set(dirname(path), Math.max(at, latestIn.get(dirname(path)) ?? 0));
  for (const change of files)
    if (change.isRemoved && Number(latestIn.get(dirname(change.path))) >= Number(change.at)) delete change.at;
  return { files, tips: movedTips(last, next), heads: heads.map((head) => describeMove(top, head)) };
}

export function stepOf({ files, tips, heads }: Changes): Omit<Step, 'cause' | 'note'> {
  const pathsOf = (some: readonly FileChange[]) => some.map(({ path }) => path);
  return {
    files: Object.fromEntries(files.map(({ path, after }) => [path, after])),
    born: pathsOf(files.filter(({ isBorn }) => isBorn)),
    removed: pathsOf(files.filter(({ isRemoved }) => isRemoved)),
    tips,
    heads: heads.map(({ head }) => head),
  };
}
