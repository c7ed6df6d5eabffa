// Puts single files back in place. One is replaced only if a commit, or a pinned copy that was read back, has its content.
import { chmodSync, renameSync, rmSync } from 'node:fs';
import { mkdir, writeFile, readFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { decodeName, encodeName } from '../../rescue/manifest';
import { FilePlacer } from '../../rescue/restore/place-file';
import type { FilesResult } from '../../results';
import { shortHash } from '../../system/file-hash';
import { Copier } from '../copying/copier';
import { isAmong, pathOnDisk, shownPath } from '../checkout/paths';
import { pinOn } from '../steps/losses';
import { copyName } from '../store/names';
import { pinId } from '../store/new-copy';
import type { Loss } from '../store/record';
import type { Comparison } from './compare';
import { Listing, type Copy } from './listing';
import { committedVersions, planSteps, type MayReplace, type Step } from './plan-files';
import { hasSameContent, isSameVersion, placeSites, versionAt } from './versions';
import type { PlacedSite, Versions } from './versions';

export interface PutBackRequest {
  listing: Listing;
  sites: readonly PlacedSite[];
  versions: Versions;
  editors: Comparison['editors'];
  mayReplace: MayReplace;
  /** An undo is no loss to be undone in its turn, so the next undo goes on to the loss before. */
  isUndo?: boolean;
  dryRun?: boolean;
}

/** Pins `copy` as the one that holds what a restore is about to replace. `files` has the hash that each gets. */
export async function pinForRestore(
  { copies }: Listing,
  copy: Copy,
  files: Loss['files'],
  isUndo = false,
): Promise<void> {
  const copier = new Copier(copies);
  await copies.writer.change(async (change) => {
    const summary = (copy.record as NonNullable<Copy['record']>).summary;
    const pinned = pinOn(
      { time: copy.time, summary, tips: [] },
      { at: change.time, cause: 'restore', isMinor: isUndo, files },
    );
    await change.addPin(pinned);
    if (isUndo) await change.addMark('undone', pinId(pinned));
  });
  await copier.send();
}

/** Deletes those of the files at `paths` that are just as HEAD has them, and resolves to them. */
export async function deleteAgain(
  top: string,
  sites: readonly PlacedSite[],
  paths: readonly string[],
  dryRun?: boolean,
): Promise<string[]> {
  const [wanted, deleted] = [new Set(paths), [] as string[]];
  for (const [path, committed] of await committedVersions(paths.length > 0 ? sites : [], (other) =>
    wanted.has(other),
  )) {
    const now = await versionAt(pathOnDisk(top, path));
    if (!now || now === 'other' || !isSameVersion(now, committed)) continue;
    if (!dryRun) rmSync(pathOnDisk(top, path));
    deleted.push(path);
  }
  return deleted;
}

/** Copies the work as it is, reads back the files that are to be replaced, and pins that copy. Gives the paths that it vouches for. */
async function secure(
  { listing: { copies }, isUndo }: PutBackRequest,
  steps: readonly Step[],
): Promise<Set<string>> {
  await new Copier(copies).copyAll({ isForced: true });
  const [listing, { last, series }] = [await Listing.read(copies), await copies.writer.local.read()];
  const copy = await listing.require(copyName(series.id, Number(last?.time)));
  const wants = isAmong(steps.map(({ path }) => path));
  const held = await listing.open(
    copy,
    (opened) =>
      new Map(
        placeSites(copy, opened, copies.identity.top, copies.options).flatMap(({ site, pathOf }) =>
          Array.from(site.files, ([name, file]) => [pathOf(name), file] as const),
        ),
      ),
    { wants },
  );
  const backed = steps.filter(
    ({ path, replaces, isCommitted }) => isCommitted || held.get(path)?.sha256 === replaces?.sha256,
  );
  if (backed.length > 0)
    await pinForRestore(
      listing,
      copy,
      Object.fromEntries(backed.map(({ path, version }) => [path, version.sha256])),
      isUndo,
    );
  return new Set(backed.map(({ path }) => path));
}

/** Resolves to the path that the version is at. */
async function place(
  top: string,
  placer: FilePlacer,
  { path, version, target, replaces }: Step,
  isBacked: boolean,
): Promise<string> {
  const placed = encodeName(await placer.place(decodeName(target), version));
  const now = isBacked && dirname(placed) === dirname(path) && (await versionAt(pathOnDisk(top, path)));
  // The file may have been saved again since it was copied, and then stays.
  if (!replaces || !now || now === 'other' || !hasSameContent(now, replaces)) return placed;
  if (placed === path) chmodSync(pathOnDisk(top, path), version.mode);
  else renameSync(pathOnDisk(top, placed), pathOnDisk(top, path));
  return path;
}

async function keepEditors({
  listing: { copies },
  editors,
  dryRun,
}: PutBackRequest): Promise<FilesResult['unsaved']> {
  const folder = join(copies.localFolder, 'unsaved');
  const kept: FilesResult['unsaved'] = [];
  for (const { name, path, file } of editors) {
    const text = await readFile(file);
    const target = join(folder, `${shortHash(text, 8)}-${basename(name)}`);
    if (!dryRun)
      await mkdir(folder, { recursive: true, mode: 0o700 }).then(() =>
        writeFile(target, text, { mode: 0o600 }),
      );
    kept.push({
      name,
      file: target,
      target: path === null ? null : pathOnDisk(copies.identity.top, path).toString(),
    });
  }
  return kept;
}

export async function putBack(
  request: PutBackRequest,
): Promise<Pick<FilesResult, 'restored' | 'replaced' | 'renamed' | 'unsaved' | 'warnings'>> {
  const { top } = request.listing.copies.identity;
  const steps = await planSteps(top, request.sites, request.versions, request.mayReplace);
  const result = {
    restored: [] as string[],
    replaced: [] as string[],
    renamed: [] as FilesResult['renamed'],
    warnings: [] as string[],
  };
  const atStake = steps.filter(({ replaces, isCommitted }) => replaces && !(request.isUndo && isCommitted));
  const unbacked = (error: Error) => (
    result.warnings.push(`No copy could be made first, so no work is replaced: ${error.message}`),
    new Set<string>()
  );
  const backed =
    request.dryRun || atStake.length === 0
      ? new Set(atStake.map(({ path }) => path))
      : await secure(request, atStake).catch(unbacked);
  const gitFolders = request.sites.flatMap(({ commits }) =>
    commits ? [commits.repository.gitDir, commits.repository.commonDir] : [],
  );
  const placer = new FilePlacer(top, gitFolders);
  for (const step of steps) {
    const isBacked = step.replaces !== undefined && (backed.has(step.path) || step.isCommitted === true);
    const planned =
      step.isTaken && !isBacked && step.target === step.path ? `${step.path}.rescued` : step.target;
    const placed = request.dryRun ? planned : await place(top, placer, step, isBacked);
    if (placed !== step.path) result.renamed.push({ from: shownPath(step.path), to: shownPath(placed) });
    else result.restored.push(shownPath(step.path));
    if (placed === step.path && step.isTaken) result.replaced.push(shownPath(step.path));
  }
  return { ...result, unsaved: await keepEditors(request) };
}

export function describeFiles(
  copy: Copy,
  done: Omit<FilesResult, 'outcome' | 'copy' | 'createdAt'>,
  dryRun?: boolean,
): FilesResult {
  const hasChanged = [done.restored, done.renamed, done.unsaved, done.refs, done.deleted].some(
    ({ length }) => length > 0,
  );
  const outcome = !hasChanged ? 'already-there' : dryRun ? 'planned' : 'restored';
  return { outcome, copy: copy.name, createdAt: new Date(copy.time).toISOString(), ...done };
}
