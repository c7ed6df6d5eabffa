// Turns the steps for single paths into the plan for a folder's files.
import { readdirSync } from 'node:fs';
import { companionsOf, databaseOf, isDatabase } from '../../at-risk/databases';
import { bytes, pathIn, toText, type Bytes } from '../../system/bytes';
import { forEachInSlices } from '../../system/time-slices';
import { DamagedRescue, isSafePath } from '../manifest';
import { readList } from './contents';
import { fileSteps, isSubmodule, type FileStep } from './file-steps';
import { hasContent, isRunnable, SUFFIX, type FilePlacer } from './place-file';
import type { Target } from './target';
import { stagedEntries, tracksModes, type Versions } from './versions';

export interface FilePlan {
  steps: FileStep[];
  /** The files to remove, and then the folders that this empties and that a file takes the place of, deepest first. */
  removals: Bytes[];
  emptied: Bytes[];
  /** The files whose content is right, and whose execute bit is not. */
  modeChanges: FileStep[];
  /** By its own path, the name that each new file is expected to get. */
  names: Map<Bytes, Bytes>;
  /** The files that go and get no successor, and those with uncommitted content that go either way. */
  deleted: Bytes[];
  replaced: Bytes[];
  /** How many of the rescue's changed files this folder does not have yet. */
  count: number;
}

/** The first of `NAME.rescued` and so on at which no other database and no other log lies. */
async function freeDatabaseName(
  target: Target,
  database: Bytes,
  members: readonly FileStep[],
): Promise<Bytes> {
  const placer = target.placer();
  for (let name = bytes`${database}${SUFFIX}`; ; name = bytes`${name}${SUFFIX}`) {
    let isFree = true;
    for (const path of [name, ...companionsOf(name)]) {
      const stats = placer.statsOf(path);
      const { content } = members.find((step) => step.path === database + path.slice(name.length)) ?? {};
      if (stats)
        isFree &&=
          typeof content === 'object' && (await hasContent(pathIn(target.folder, path), stats, content));
    }
    if (isFree) return name;
  }
}

/** SQLite applies a log to whatever database has its name, which destroys any other. So all of them stay, or all go. */
async function keepDatabasesWhole(target: Target, steps: readonly FileStep[]): Promise<void> {
  const placer = target.placer();
  const byPath = new Map(steps.map((step) => [step.path, step]));
  const candidates = steps.filter(
    ({ content, onDisk }) => typeof content === 'object' || onDisk !== 'absent',
  );
  await forEachInSlices(new Set(candidates.map(({ path }) => databaseOf(path))), async (database) => {
    const logs = companionsOf(database);
    if (!logs.some((log) => byPath.get(log)?.content ?? placer.fileAt(log))) return;
    const { content } = byPath.get(database) ?? {};
    const files = [pathIn(target.folder, database), ...(typeof content === 'object' ? [content.file] : [])];
    const stays = (path: Bytes) =>
      byPath.has(path) ? byPath.get(path)?.onDisk === 'own' : placer.fileAt(path)?.size;
    const members = [database, ...logs, bytes`${database}-shm`].flatMap((path) => byPath.get(path) ?? []);
    if (!files.some(isDatabase) || ![database, ...logs].some(stays)) return;
    if (members.every(({ onDisk }) => onDisk === 'same')) return;
    const name = await freeDatabaseName(target, database, members);
    for (const step of members)
      Object.assign(step, { onDisk: 'own', renamedTo: bytes`${name}${step.path.slice(database.length)}` });
  });
}

/** The folders at and below `folder`, deepest first, if nothing but `removed` files are in them. */
function emptiedBy(target: Target, removed: ReadonlySet<Bytes>, folder: Bytes): Bytes[] | undefined {
  const emptied: Bytes[] = [];
  for (const entry of readdirSync(pathIn(target.folder, folder), {
    withFileTypes: true,
    encoding: 'latin1',
  })) {
    const path = bytes`${folder}/${entry.name as Bytes}`;
    const inner = entry.isDirectory() ? emptiedBy(target, removed, path) : removed.has(path) ? [] : undefined;
    if (!inner) return undefined;
    emptied.push(...inner);
  }
  return [...emptied, folder];
}

async function expectedNames(steps: readonly FileStep[], placer: FilePlacer): Promise<Map<Bytes, Bytes>> {
  const names = new Map<Bytes, Bytes>();
  await forEachInSlices(steps, async ({ path, content, entry, onDisk, renamedTo = path }) => {
    if (!content || onDisk === 'same' || (content === 'entry' && isSubmodule(entry))) return;
    if (!isSafePath(path))
      throw new DamagedRescue(`the path ${toText(path)} leads out of its folder or into .git`);
    const found = await placer.locate(renamedTo, content === 'entry' ? undefined : content);
    if (!found.isThere) names.set(path, found.path);
  });
  return names;
}

export async function planFiles(target: Target, versions: Versions): Promise<FilePlan> {
  const { site } = target;
  const steps = await fileSteps(target, versions);
  await keepDatabasesWhole(target, steps);

  const placer = target.placer();
  const going = steps.filter(({ onDisk }) => onDisk === 'committed' || onDisk === 'copied');
  const removals = new Set(going.map(({ path }) => path));
  const emptied = steps
    .filter(({ path, content, entry }) => content && !isSubmodule(entry) && placer.isFolder(path))
    .flatMap(({ path }) => emptiedBy(target, removals, path) ?? []);
  const names = await expectedNames(steps, target.placer(new Set([...removals, ...emptied])));
  const modeChanges = steps.filter(({ path, content, onDisk }) => {
    const stats = onDisk === 'same' && tracksModes(target) ? placer.fileAt(path) : undefined;
    return typeof content === 'object' && stats?.isFile() && isRunnable(stats) !== isRunnable(content);
  });

  // In a folder with nothing checked out yet, a deletion is a file that is left out.
  const deletions = new Set(readList(site, 'deleted'));
  const isLeftOut = (path: Bytes) => deletions.has(path) && !versions.base.has(path) && !placer.fileAt(path);
  const deleted = steps.filter(({ path, content }) => !content && (removals.has(path) || isLeftOut(path)));
  const [changed, staged] = [new Set([...modeChanges, ...deleted]), stagedEntries(site)];
  const isNews = (step: FileStep) =>
    (staged.has(step.path) && step.index !== 'same') ||
    ((site.files.has(step.path) || deletions.has(step.path)) && (names.has(step.path) || changed.has(step)));
  return {
    steps,
    removals: [...removals],
    emptied,
    modeChanges,
    names,
    deleted: deleted.map(({ path }) => path),
    replaced: going.filter(({ onDisk }) => onDisk === 'copied').map(({ path }) => path),
    count: steps.filter(isNews).length,
  };
}
