// Decides, path by path, what a restore may do with what is on disk and in the index.
import type { Stats } from 'node:fs';
import { databaseOf, isDatabase } from '../../at-risk/databases';
import { GITLINK } from '../../at-risk/model';
import { foldersAbove, pathIn, toText, type Bytes } from '../../system/bytes';
import { isInside } from '../../system/paths';
import { CLOCK_SLACK_MS, stampOf } from '../../system/stamp';
import { forEachInSlices } from '../../system/time-slices';
import type { Entries } from './checkout';
import { readList } from './contents';
import { hasContent, isRunnable, type FilePlacer } from './place-file';
import { ownWork } from './refusal';
import type { SitePart } from './rescued-site';
import type { Target } from './target';
import type { UnpackedFile } from './unpack';
import { entriesOnDisk, stagedEntries, tracksModes, type Versions } from './versions';

/**
 * What is on disk at a path. A `committed` file is one that a commit has, and a `copied` one is in the superseded
 * copy, so either may be replaced. An `own` file is nowhere else, and stays.
 */
export type OnDisk = 'absent' | 'same' | 'committed' | 'copied' | 'own';

export interface FileStep {
  path: Bytes;
  /** The index entry that the rescue has. Empty when it has none. */
  entry: string;
  /** What the rescue has on disk: a plain copy, the blob of `entry`, or nothing. */
  content?: UnpackedFile | 'entry';
  onDisk: OnDisk;
  /** With `own`, something staged here that is nowhere else stays in the index. */
  index: 'same' | 'differs' | 'own';
  /** The name to place it under, where that is not `path`. */
  renamedTo?: Bytes;
  /** What the file was like before it was judged. One that has changed since is never removed. */
  stamp?: string;
}

/** What a site has that is in no commit. */
function changesOf(site: Target['superseded']) {
  const list = (name: string) => new Set(site ? readList(site, name) : []);
  const [staged, deleted, onlyInIndex] = [stagedEntries(site), list('deleted'), list('only-in-index')];
  const files = site?.files ?? new Map<Bytes, UnpackedFile>();
  return { files, staged, deleted, onlyInIndex, paths: [...files.keys(), ...staged.keys(), ...deleted] };
}

type Changes = ReturnType<typeof changesOf>;

/** All that a decision about one path may know. */
interface Sides extends Versions {
  target: Target;
  placer: FilePlacer;
  incoming: Changes;
  superseded: Changes;
}

function touchedPaths({ target, base, goal, earlier, own, incoming }: Sides): Set<Bytes> {
  const { part } = target.site;
  const paths = new Set(
    part ? [...part.paths, ...(part.movesHead ? incoming.staged.keys() : [])] : incoming.paths,
  );
  for (const other of [base, ...earlier].filter((entries) => entries !== goal)) {
    for (const [path, entry] of other) if (goal.get(path) !== entry) paths.add(path);
    for (const path of goal.keys()) if (!other.has(path)) paths.add(path);
  }
  // A log is of use only beside the very database that it was written for.
  for (const database of (part?.paths ?? incoming.paths).map(databaseOf))
    if (goal.has(database) && !paths.has(database) && isDatabase(pathIn(target.folder, database)))
      paths.add(database);
  // Git drops a staged `a/b` from the index to make room for a file `a`, and the other way round.
  const staged = [...own.values()].filter(({ index }) => index?.length);
  const indexed = (path: Bytes) => paths.has(path) && (goal.has(path) || incoming.staged.has(path));
  const folders = new Set(
    staged.length > 0 ? [...paths].filter(indexed).flatMap((path) => [...foldersAbove(path)]) : [],
  );
  for (const { path } of staged)
    if (folders.has(path) || [...foldersAbove(path)].some(indexed)) paths.add(path);
  return paths;
}

/** The paths of the superseded copy that the incoming work has since reverted, committed or deleted. */
function droppedPaths({ target, own, superseded }: Sides, touched: ReadonlySet<Bytes>): Bytes[] {
  const { kind, history } = target.site.entry;
  const { warnings, leftOut = [], gaps } = target.rescue.manifest;
  // A file from before there was a list of gaps names them only in its warnings.
  const isGap = (path: Bytes) =>
    gaps?.some((gap) => isInside(gap, `${target.site.entry.path}/${toText(path)}`, 'win32')) ??
    [...warnings, ...leftOut].some((text) => text.includes(`/${toText(path)}`));
  // An ignored file is missing from the incoming work unless it was asked for, which says nothing of it.
  const wouldBeInRescue = (path: Bytes) =>
    history ? own.has(path) || touched.has(databaseOf(path)) : kind === 'folder';
  return superseded.paths.filter((path) => !touched.has(path) && wouldBeInRescue(path) && !isGap(path));
}

function wantedAt({ goal, incoming }: Sides, path: Bytes): Pick<FileStep, 'path' | 'entry' | 'content'> {
  const entry = incoming.staged.get(path) ?? goal.get(path) ?? '';
  const isCheckedOut = incoming.onlyInIndex.has(path) || (goal.has(path) && !incoming.deleted.has(path));
  const fromEntry = isCheckedOut && entry.endsWith(' 0') ? 'entry' : undefined;
  return { path, entry, content: incoming.files.get(path) ?? fromEntry };
}

/** `hashed` is the entry that the file on disk would get, for one that is not as HEAD has it. */
async function judgeDisk(
  sides: Sides,
  wanted: ReturnType<typeof wantedAt>,
  stats: Stats,
  hashed?: string,
): Promise<OnDisk> {
  const { target, base, goal, earlier, own, superseded } = sides;
  const { path, entry, content } = wanted;
  const file = pathIn(target.folder, path);
  const isClean = base.has(path) && !own.has(path) && hashed === undefined;
  const isOnDisk = (other?: string) =>
    isClean ? other === base.get(path) : hashed !== undefined && other?.endsWith(hashed) === true;
  if (content === 'entry' ? isOnDisk(entry) : content && (await hasContent(file, stats, content)))
    return 'same';
  if ([base, goal, ...earlier].some((entries) => isOnDisk(entries.get(path)))) return 'committed';
  const copy = superseded.files.get(path);
  const hasItsMode =
    copy && (!tracksModes(target) || !stats.isFile() || isRunnable(stats) === isRunnable(copy));
  return hasItsMode && (await hasContent(file, stats, copy)) ? 'copied' : 'own';
}

function judgeIndex(
  { target, base, earlier, own, superseded }: Sides,
  path: Bytes,
  entry: string,
): FileStep['index'] {
  const change = own.get(path);
  const staged = change?.index?.map(({ mode, id, stage }) => `${mode} ${id} ${stage}`).join();
  if ((staged ?? base.get(path) ?? '') === entry) return change?.intendedMode ? 'differs' : 'same';
  const ofKilledRestore = target.unfinished ? ['', ...earlier.map((entries) => entries.get(path))] : [];
  return [undefined, superseded.staged.get(path), ...ofKilledRestore].includes(staged) ? 'differs' : 'own';
}

/** An untracked file in the way is no conflict: the incoming one goes beside it. */
function conflicts({ own, superseded }: Sides, { path, content, onDisk, index }: FileStep): boolean {
  const change = own.get(path);
  if (!change) return false;
  const isOwnDeletion = change.replacesHead && !change.onDisk && !superseded.deleted.has(path);
  return (
    index === 'own' ||
    (onDisk === 'own' && change.state !== 'untracked') ||
    (isOwnDeletion && content !== undefined)
  );
}

/** In a restore of a part, later work stays on disk and in the index. */
function limitToPart({ base, goal, own }: Sides, part: SitePart, step: FileStep): FileStep {
  const { path, content, index } = step;
  const isWanted = part.wants(path);
  const stays =
    step.onDisk === 'committed'
      ? part.keeps.has(path)
      : step.onDisk === 'copied' && !content && !part.mayRemove(path);
  const onDisk = stays ? 'own' : step.onDisk;
  const followsHead = (base.get(path) !== goal.get(path) || !isWanted) && !own.get(path)?.index;
  const setsIndex =
    index === 'differs' && !part.keepsIndex && (followsHead || (isWanted && onDisk !== 'own'));
  if (!isWanted)
    return { ...step, content: undefined, onDisk: 'same', index: setsIndex ? 'differs' : 'same' };
  // With `own`, the file is written from an index of the restore's own.
  const needsOwnIndex = content === 'entry' && onDisk !== 'same' && index !== 'same';
  return { ...step, onDisk, index: setsIndex ? 'differs' : needsOwnIndex ? 'own' : 'same' };
}

export const isSubmodule = (entry: string | undefined): boolean => entry?.startsWith(GITLINK) === true;

/**
 * One step for each path that the restore touches, in the order of their names. A conflict is refused, except after a
 * killed restore, which must be finished: there the user's version stays, and the incoming one goes beside it.
 */
export async function fileSteps(target: Target, versions: Versions): Promise<FileStep[]> {
  const [incoming, superseded] = [changesOf(target.site), changesOf(target.superseded)];
  const sides = { ...versions, target, placer: target.placer(), incoming, superseded };
  const { base, goal, earlier, own } = versions;
  const touched = touchedPaths(sides);
  const { part } = target.site;
  const paths = [...new Set([...touched, ...(part ? [] : droppedPaths(sides, touched))])].sort();
  const stats = new Map(
    paths.map((path) => [path, part?.wants(path) === false ? undefined : sides.placer.fileAt(path)]),
  );
  const mayHaveChanged = (path: Bytes) =>
    Number(stats.get(path)?.ctimeMs) > versions.lookedAt - CLOCK_SLACK_MS;
  const hasVersion = (path: Bytes) =>
    [base, goal, incoming.staged, ...earlier].some((entries: Entries) => entries.has(path));
  const unclean = paths.filter(
    (path) =>
      stats.get(path) && (own.has(path) || !base.has(path) || mayHaveChanged(path)) && hasVersion(path),
  );
  const hashes = await entriesOnDisk(target, target.existingCheckout ? unclean : []);

  const steps: FileStep[] = [];
  await forEachInSlices(paths, async (path) => {
    const wanted = wantedAt(sides, path);
    const found = stats.get(path);
    const onDisk = found ? await judgeDisk(sides, wanted, found, hashes.get(path)) : 'absent';
    const step = {
      ...wanted,
      onDisk,
      stamp: found && stampOf(found),
      index: judgeIndex(sides, path, wanted.entry),
    };
    if (part) return void steps.push(limitToPart(sides, part, step));
    const isConflict = conflicts(sides, step);
    if (!touched.has(path) && (isConflict || onDisk === 'own')) return;
    if (isConflict && !target.unfinished)
      throw ownWork(target.folder, `uncommitted changes, such as ${toText(path)}`);
    steps.push(step);
  });
  return steps;
}
