// The reasons to refuse a restore that lie outside single files and refs. None of these changes anything.
import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readOperation, readStateFile } from '../../git/operation';
import { inputLines } from '../../git/repository-git';
import { fetchUrls } from '../../identity/remote';
import { normalizeRemoteUrl } from '../../identity/remote-url';
import { foldersAbove, NO_BYTES, toText, trimAsciiEnd, type Bytes } from '../../system/bytes';
import { isWritableFolder, nearestExisting } from '../../system/paths';
import { mayBePartial } from '../pack/history-plan';
import type { Checkout } from './checkout';
import { readPart, type RescuedSite } from './contents';
import { isTooLong } from './place-file';
import type { FilePlan } from './plan-files';
import type { RefPlan } from './plan-refs';
import { ownWork, Refusal } from './refusal';
import { entriesOf, type Target } from './target';
import { freeSpace, noRoom } from './unpack';

/**
 * The same history is decided by commits, since a sandbox's remote is often a proxy with another address. A checkout
 * with no commits has only its remotes to go by, and with none it belongs to no project yet.
 */
export async function hasSameHistory(checkout: Checkout, { entry }: RescuedSite): Promise<boolean> {
  const { landmarks = [], remotes = [] } = entry.history ?? {};
  if ((await checkout.present(landmarks)).size > 0) return true;
  if ((await checkout.git.lines(['rev-list', '-n', '1', '--all'])).length > 0) return false;
  const own = [...fetchUrls(await checkout.git.config()).values()].map(normalizeRemoteUrl);
  const rescued = [entry.remote, ...remotes.map(({ url }) => normalizeRemoteUrl(url))];
  return own.length === 0 || own.some((url) => rescued.includes(url));
}

export async function requireSameHistory({ site, folder }: Target, checkout: Checkout): Promise<void> {
  const { landmarks = [], needed = [] } = site.entry.history ?? {};
  // A stale clone may have none of the rescue's base commits, so ask its remote for one before refusing.
  if ((await hasSameHistory(checkout, site)) || (landmarks[0] && (await checkout.fetch(landmarks[0]))))
    return;
  const detail = needed[0]
    ? ` The work builds on commit ${needed[0]}, which neither it nor its remotes have.`
    : '';
  throw new Refusal(
    'OTHER_HISTORY',
    `${folder} has another history than the rescue.${detail} Restore into a clone of the right project, or into a new folder`,
  );
}

/** For a folder that is no checkout of the rescued project. */
export function requireEmpty({
  folder,
  site,
  layout,
  existingCheckout,
  unfinished,
  superseded,
}: Target): void {
  // A folder inside its parent is the parent's to judge, and a checkout whose history was not rescued gets its files.
  if (unfinished || layout.inside !== null || (existingCheckout && site.entry.kind !== 'folder')) return;
  if (superseded && !site.entry.history) return;
  const expected = new Set(layout.children.map(({ inside }) => inside && toText(inside).split('/')[0]));
  if (entriesOf(folder).some((name) => site.entry.history || !expected.has(name)))
    throw new Refusal(
      'IN_THE_WAY',
      `${folder} is not empty, and is no checkout of the rescued project. Restore into a new or empty folder`,
    );
}

/** A merge that this rescue or the superseded copy has is no work of the checkout's own. */
export function requireNoOperation({ checkout: { repository }, folder, site, superseded }: Target): void {
  const operation = readOperation(repository, null);
  const merging = readStateFile(repository, 'MERGE_HEAD');
  const isRescued = [site, superseded].some(
    (other) => other && trimAsciiEnd(readPart(other, 'MERGE_HEAD')) === merging,
  );
  if (operation && !(operation.kind === 'merge' && isRescued))
    throw ownWork(folder, `a ${operation.kind} in progress`);
}

export function requireUnlocked({ existingCheckout }: Target, { repository }: Checkout, refs: RefPlan): void {
  const names = [
    ...refs.updates.keys(),
    refs.from.branch ?? [],
    refs.stashes.length > 0 ? 'refs/stash' : [],
  ].flat();
  const own = existingCheckout ? ['index', 'HEAD', 'reftable/tables.list'] : [];
  const lock = [
    ...own.map((name) => join(repository.gitDir, `${name}.lock`)),
    ...[...names, 'reftable/tables.list'].map((name) =>
      join(repository.commonDir, `${toText(name as Bytes)}.lock`),
    ),
  ].find(existsSync);
  if (lock)
    throw new Refusal('IN_THE_WAY', `${lock} exists. If no git is running here, remove it and try again`);
}

/** Every name must fit the disk, and every folder that changes must be writable. */
export function requireWritable(target: Target, files: FilePlan, refs: RefPlan | null): void {
  const refLocks = Array.from(refs?.updates.keys() ?? [], (name) => `${name}.lock` as Bytes);
  const long = [...files.names.values(), ...refLocks].find((path) => isTooLong(target.folder, path));
  if (long) throw new Refusal('IN_THE_WAY', `The name ${toText(long)} is too long for ${target.folder}`);
  const placer = target.placer();
  const parents = new Set(
    [...files.names.values(), ...files.removals].map((path) => [...foldersAbove(path)][0]),
  );
  const existing = Array.from(parents, (parent = NO_BYTES) =>
    [parent, ...foldersAbove(parent)].find(
      (path) => placer.isFolder(path) && !toText(path).includes('\uFFFD'),
    ),
  );
  const shut = [
    target.existingCheckout?.repository.gitDir ?? nearestExisting(target.folder),
    ...existing.map((path) => nearestExisting(target.absolute(path ?? NO_BYTES))),
  ].find((folder) => !isWritableFolder(statSync(folder).isDirectory() ? folder : dirname(folder)));
  if (shut) throw new Refusal('IN_THE_WAY', `${shut} cannot be written`);
}

/** The bytes that a site needs for its objects, its plain copies and the files that git will write. */
export async function roomNeeded(
  target: Target,
  checkout: Checkout | null,
  files: FilePlan,
): Promise<number> {
  const { site, folder, rescue } = target;
  const total = (list: Iterable<{ size: number }>) => [...list].reduce((sum, { size }) => sum + size, 0);
  // On the disk that they were unpacked to, files are placed by hard links, which take no room.
  const isLinked = statSync(nearestExisting(folder)).dev === statSync(rescue.scratch).dev;
  const blobs = files.steps.filter(({ path, content }) => content === 'entry' && files.names.has(path));
  const ids = inputLines(blobs.map(({ entry }) => entry.split(' ')[1] as string));
  const canMeasure = checkout && blobs.length > 0 && !mayBePartial(checkout.repository);
  const sizes = canMeasure ? await checkout.git.lines(['cat-file', '--batch-check=%(objectsize)'], ids) : [];
  const written = total(sizes.map((size) => ({ size: Number(size) || 0 })));
  return (
    total(site.parts.values()) +
    written +
    (isLinked ? 0 : total([...site.files.values(), ...site.lfsObjects]))
  );
}

export async function requireRoom(needs: readonly { folder: string; bytes: number }[]): Promise<void> {
  const byDisk = new Map<number, number>();
  for (const { folder, bytes } of needs) {
    const existing = nearestExisting(folder);
    const { dev } = statSync(existing);
    byDisk.set(dev, (byDisk.get(dev) ?? 0) + bytes);
    if ((byDisk.get(dev) as number) > (await freeSpace(existing))) throw noRoom(existing);
  }
}
