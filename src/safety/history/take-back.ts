// Takes some files and commits back to what a copy has, with the one restore engine. Later work stays.
import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { companionsOf, databaseOf } from '../../at-risk/databases';
import { Checkout } from '../../rescue/restore/checkout';
import type { RescuedSite } from '../../rescue/restore/contents';
import { Refusal } from '../../rescue/restore/refusal';
import { restorePart } from '../../rescue/restore/restore';
import type { SiteOutcome } from '../../rescue/restore/run';
import type { UnpackedFile } from '../../rescue/restore/unpack';
import type { FilesResult } from '../../results';
import { relativeBytes, type Bytes } from '../../system/bytes';
import { shortHash } from '../../system/file-hash';
import { groupBy } from '../../system/lists';
import { isInside } from '../../system/paths';
import { dataFolder } from '../../system/state-folder';
import { decodeName } from '../../rescue/manifest';
import { pathInCopy, pathOnDisk } from '../checkout/paths';
import type { Step } from '../steps/step';
import type { Before } from './as-step';
import type { Comparison } from './compare';
import { Listing, type Copy, type OpenedCopy } from './listing';
import { narrowSite, quitOperation, type SiteRequest } from './narrow-site';
import { freeWorktree } from './restore-worktree';
import { placeSites, versionAt, type PlacedSite } from './versions';
import { addOutcome, Done, nothingDone } from './take-back-result';

export interface TakeBack extends Pick<Step, 'tips' | 'heads'> {
  listing: Listing;
  copy: Copy;
  opened: OpenedCopy;
  paths: readonly string[];
  /** Whether the uncommitted content with that hash may make way. It does only if the copy from `before` holds it. */
  mayReplace: (path: string, sha256: string) => boolean;
  /** Whether a file that did not exist at the time of the copy may be removed. */
  mayRemove: (path: string) => boolean;
  /** The paths of the repositories whose `.git` went. */
  repositories: readonly string[];
  editors: Comparison['editors'];
  isFilesOnly: boolean;
  before: Before;
  dryRun?: boolean;
}

type CurrentSite = (placed: PlacedSite) => Promise<RescuedSite>;

const emptySite = ({ site }: PlacedSite): RescuedSite => ({
  ...site,
  files: new Map(),
  parts: new Map(),
  refs: [],
});

/** Hands over the files as they are, read back from the copy that was just made of them. A dry run has no such copy, and reads the disk. */
async function withCurrentFiles<T>(request: TakeBack, use: (current: CurrentSite) => Promise<T>): Promise<T> {
  const { listing, paths, before, dryRun } = request;
  const { identity, options } = listing.copies;
  const fromDisk = async (placed: PlacedSite) => {
    const site = emptySite(placed);
    for (const path of paths) {
      const version = await versionAt(pathOnDisk(identity.top, path));
      if (version && version !== 'other')
        site.files.set(nameIn(placed, identity.top, path), version as UnpackedFile);
    }
    return site;
  };
  if (dryRun) return use(fromDisk);
  if (before.name === undefined) return use((placed) => Promise.resolve(emptySite(placed)));
  const [local, wanted] = [await Listing.ofLocalHistory(listing.copies), new Set(paths)];
  const copy = await local.require(before.name);
  const useOpened = (opened: OpenedCopy) => {
    const sites = placeSites(copy, opened, identity.top, options);
    const files = sites.flatMap(({ site, pathOf }) =>
      Array.from(site.files, ([name, file]) => [pathOf(name), file] as const),
    );
    // A program may have such a database open, so it is never replaced.
    const hasLog = (path: string) =>
      companionsOf(databaseOf(path)).some((log) => existsSync(pathOnDisk(identity.top, log)));
    const held = files.filter(([path]) => opened.staysHere.get(path) !== 'database' && !hasLog(path));
    return use((placed) =>
      Promise.resolve({
        ...(sites.find(({ folder }) => folder === placed.folder)?.site ?? emptySite(placed)),
        files: new Map(held.map(([path, file]) => [nameIn(placed, identity.top, path), file])),
      }),
    );
  };
  return local.open(copy, useOpened, { wants: (path) => wanted.has(path) });
}

/** A file's name in a site, from its path in the copy. */
function nameIn({ folder }: PlacedSite, top: string, path: string): Bytes {
  if (isInside(top, folder))
    return decodeName(path.slice(folder === top ? 0 : pathInCopy(top, folder).length + 1));
  return relativeBytes(folder, pathOnDisk(top, path).toString());
}

async function restoreSite(request: TakeBack, asked: SiteRequest, worktreeOf?: string): Promise<SiteOutcome> {
  const { listing, opened, dryRun } = request;
  const { site, superseded } = await narrowSite(asked);
  const manifest = { ...opened.manifest, repositories: [site.entry] };
  const supersedes = {
    ...opened,
    manifest: { ...manifest, repositories: [superseded.entry] },
    sites: [superseded],
  };
  const { checkout, folder } = asked;
  const { options } = listing.copies;
  if (worktreeOf !== undefined && !dryRun) await freeWorktree(worktreeOf, folder, options);
  const outcome = await restorePart(
    { ...opened, manifest, sites: [site] },
    { into: [folder], supersedes, worktreeOf, dryRun, options },
  );
  if (!checkout || !site.part?.movesHead || dryRun) return outcome;
  if (site.entry.headRef) await quitOperation(checkout);
  // A rewrite of all history takes the remotes away too.
  if ((await checkout.git.lines(['remote'])).length === 0)
    for (const { name, url } of site.entry.history?.remotes ?? [])
      await checkout.git.attempt(['remote', 'add', '--', name, url]);
  return outcome;
}

async function keepEditors({
  listing: { copies },
  editors,
  dryRun,
}: TakeBack): Promise<FilesResult['unsaved']> {
  const folder = join(dataFolder(copies.options.git.env), 'unsaved');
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

export async function takeBack(request: TakeBack, sites: readonly PlacedSite[]): Promise<Done> {
  const { listing, opened, before, mayReplace, mayRemove, isFilesOnly } = request;
  const {
    identity: { top },
    options,
  } = listing.copies;
  const innermostFirst = sites.toSorted((a, b) => b.folder.length - a.folder.length);
  // A file that is damaged in the copy is left alone. It would otherwise look as if it had not existed, and be removed.
  const paths = request.paths.filter((path) => !opened.lacking.includes(path));
  const bySite = groupBy(paths, (path) =>
    innermostFirst.find(({ folder }) => isInside(folder, pathOnDisk(top, path).toString())),
  );
  const done = { ...nothingDone(), warnings: [...opened.damage] };

  const takeBackSite = async (placed: PlacedSite, currentOf: CurrentSite) => {
    const { site, folder, pathOf } = placed;
    const isOfSite = (other: { site: string }) => other.site === pathInCopy(top, folder);
    const [tips, leftAt] = [request.tips.filter(isOfSite), request.heads.find(isOfSite)];
    const isGone = request.repositories.some((path) => isOfSite({ site: path }));
    const names = (bySite.get(placed) ?? []).map((path) => nameIn(placed, top, path));
    if (names.length + tips.length === 0 && !leftAt && !isGone) return;
    const current = await currentOf(placed);
    const mayMakeWay = ([name, { sha256 }]: [Bytes, UnpackedFile]) => mayReplace(pathOf(name), sha256);
    const checkout = Checkout.at(folder, options.git);
    const asked = {
      ...{ site, folder, checkout, names, tips, leftAt, isGone, isFilesOnly },
      current: { ...current, files: new Map([...current.files].filter(mayMakeWay)) },
      lists: (name: Bytes) => opened.listed.has(pathOf(name)),
      mayRemove: (name: Bytes) => mayRemove(pathOf(name)),
    };
    const main =
      site.entry.kind === 'worktree' && !checkout && isGone
        ? sites.find((other) => other.site.entry.folder === site.entry.parent)
        : undefined;
    const outcome = await restoreSite(request, asked, main?.folder).catch((error: unknown) => {
      if (!(error instanceof Refusal) || error.code !== 'OTHER_HISTORY') throw error;
      done.warnings.push(`The commits of ${folder} did not come back. ${error.message}`);
      return restoreSite(request, { ...asked, tips: [], leftAt: undefined, isGone: false });
    });
    addOutcome(done, outcome, placed, tips);
  };
  await withCurrentFiles(request, async (currentOf) => {
    for (const placed of sites) await takeBackSite(placed, currentOf);
  });
  if (before.problem !== undefined && done.renamed.length > 0)
    done.warnings.unshift(`No copy could be made first, so no work is replaced: ${before.problem}`);
  return { ...done, unsaved: await keepEditors(request) };
}
