import { join } from 'node:path';
import { RepositoryGit } from '../git/repository-git';
import { foldersAbove, isAtOrBelow, relativeBytes, toText, type Bytes } from '../system/bytes';
import { Look, type ScanOptions } from './look';
import type { Scan, Site, SiteFiles } from './model';
import { folderMarkedBy } from './names';
import { readPlainFolder } from './plain-folder';
import { innermostSite } from './scan';
import { readWorkTree } from './work-tree';

/** More paths than this are looked at through their folders, which keeps git's command line short. */
const MAX_PATHS = 100;
/** A change to one of these can alter what is said of any other path. */
const AFFECTS_OTHERS = /(^|\/)\.git(ignore|attributes|modules)?(\/|$)/;

function fewEnough(paths: readonly Bytes[]): Bytes[] {
  const parents = new Set(paths.map((path) => [...foldersAbove(path)][0] ?? path));
  const hasShrunk = paths.some((path) => !parents.has(path));
  return paths.length <= MAX_PATHS || !hasShrunk ? [...paths] : fewEnough([...parents]);
}

function merge(site: Site, fresh: SiteFiles, paths: ReadonlySet<Bytes>): Site {
  const replace = <T>(old: readonly T[], found: readonly T[], pathOf: (entry: T) => Bytes): T[] => {
    const renewed = new Set(found.map(pathOf));
    const kept = old.filter((entry) => !renewed.has(pathOf(entry)) && !isAtOrBelow(paths, pathOf(entry)));
    return kept.concat(found).sort((a, b) => (pathOf(a) < pathOf(b) ? -1 : 1));
  };
  // A look at a few paths does not see the mark that makes a folder above them one of dependencies.
  const unseen = new Set(site.passedOver.filter((folder) => !isAtOrBelow(paths, folder)));
  const files = fresh.files.filter(
    ({ path, state, index }) => state !== 'untracked' || index || !isAtOrBelow(unseen, path),
  );
  return {
    ...site,
    files: replace(site.files, files, ({ path }) => path),
    data: replace(site.data, fresh.data, ({ path }) => path),
    ignored: replace(site.ignored, fresh.ignored, (path) => path),
    passedOver: replace(site.passedOver, fresh.passedOver, (path) => path),
  };
}

/** Null when only a full scan can tell. */
async function rescanSite(
  look: Look,
  scan: Scan,
  site: Site,
  changed: readonly Bytes[],
): Promise<Site | null> {
  const known = new Set(scan.sites.map(({ path }) => path));
  const only = fewEnough(changed);
  const affectsOthers = (path: Bytes) => path === '' || AFFECTS_OTHERS.test(path) || folderMarkedBy(path);
  if (only.length > MAX_PATHS || changed.some(affectsOthers)) return null;
  if (!site.git) {
    const { repositories, ...files } = await readPlainFolder(look, site.path);
    return repositories.every(({ top }) => known.has(top)) ? { ...site, ...files } : null;
  }
  const { repository } = site.git;
  const git = new RepositoryGit(repository, look.options.git);
  const request = { repository, folder: site.path, only, scope: site.scope };
  const tree = await look.orReport(site.path, null, () => readWorkTree(look, git, request));
  if (!tree) return null;
  const inner = [...tree.innerRepositories, ...tree.hiddenRepositories];
  return inner.every((path) => known.has(join(site.path, toText(path))))
    ? merge(site, tree, new Set(only))
    : null;
}

/** Whether an edit at `path` can change the count. One in an ignored or dependency folder can't. */
export function canChangeCount({ sites }: Scan, path: string): boolean {
  const site = innermostSite(sites, path);
  if (!site) return false;
  const [parent] = foldersAbove(relativeBytes(site.path, path));
  return parent === undefined || !isAtOrBelow(new Set(site.passedOver), parent);
}

/** `scan` with only the given real paths looked at again. Null when only a full scan can tell. */
export async function rescanPaths(
  scan: Scan,
  paths: readonly string[],
  options: ScanOptions,
): Promise<Scan | null> {
  const look = new Look(options);
  const changes = new Map<Site | undefined, Bytes[]>();
  for (const path of paths) {
    const site = innermostSite(scan.sites, path);
    if (!changes.has(site)) changes.set(site, []);
    if (site) changes.get(site)?.push(relativeBytes(site.path, path));
  }
  const renewed = new Map<Site | null, Site>();
  for (const site of scan.sites) {
    const changed = changes.get(site);
    const fresh = changed ? await rescanSite(look, scan, site, changed) : site;
    if (!fresh || look.problems.length > 0) return null;
    renewed.set(site, { ...fresh, parent: renewed.get(site.parent) ?? null });
  }
  return { ...scan, sites: [...renewed.values()] };
}
