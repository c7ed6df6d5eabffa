// Which of a scan's work goes into a rescue.
import { lstat } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import picomatch from 'picomatch';
import { Look, type ScanOptions } from '../../at-risk/look';
import { untrackedFile, type Scan, type Site } from '../../at-risk/model';
import { isDependencyFolder, isDraft } from '../../at-risk/names';
import { innermostSite } from '../../at-risk/scan';
import { bytes, foldersAbove, relativeBytes, toText, type Bytes } from '../../system/bytes';
import { whenAbsent } from '../../system/fault';
import { isInside, nearestRealPath } from '../../system/paths';
import { warningAbout, type Warning } from '../../system/warning';
import { databaseLogs } from './database-logs';

export interface Choices {
  /** The ignored files to take too: paths, folders and globs, relative to an opened folder. */
  include?: readonly string[];
  /** Globs for what to leave out. */
  exclude?: readonly string[];
}

export interface Selection {
  /** The scan that it was made from, to compare a later one with. */
  scan: Scan;
  /** The scan's sites, with only the chosen work. */
  sites: Site[];
  warnings: Warning[];
  /** Whether a file must stay out, for one that only the packing finds. It may be one that git stores encrypted. */
  refuses: (path: string, isStoredEncrypted?: boolean) => boolean;
  ignoredLeftOut: string[];
  otherLeftOut: string[];
}

export const pathOf = (site: Site, file: Bytes): string => join(site.path, toText(file));

/** As in `.gitignore`, a pattern with no slash matches at any depth, and one that matches a folder covers all of it. */
export function matcherFor(patterns: readonly string[], roots: readonly string[]): (path: string) => boolean {
  if (patterns.length === 0) return () => false;
  const literals = roots.flatMap((root) => patterns.map((pattern) => resolve(root, pattern)));
  const globs = patterns.map((pattern) => pattern.replace(/\/+$/, '')).filter(Boolean);
  const matches = picomatch(
    globs.map((glob) => (glob.includes('/') ? glob : `**/${glob}`)),
    { dot: true, nonegate: true },
  );
  const matchesIn = (root: string, path: string) => {
    const name = relativeBytes(root, path);
    return isInside(root, path) && [name, ...foldersAbove(name)].some((part) => matches(toText(part)));
  };
  return (path) =>
    literals.some((literal) => isInside(literal, path)) || roots.some((root) => matchesIn(root, path));
}

async function filesBelow(
  look: Look,
  site: Site,
  folder: Bytes,
  intoDependencies: boolean,
): Promise<Bytes[]> {
  let files: Bytes[] = [];
  const entries = await look.list(site.path, folder);
  if (!intoDependencies && isDependencyFolder(folder, entries)) return files;
  for (const { name, isFolder } of entries) {
    const path = folder ? bytes`${folder}/${name}` : name;
    if (name === '.git' || isDraft(name)) continue;
    if (!isFolder) files.push(path);
    else files = files.concat(await filesBelow(look, site, path, intoDependencies));
  }
  return files;
}

/** The ignored files of a site that a glob could mean. Dependencies are among them only below `base`. */
async function ignoredFiles(look: Look, site: Site, base: string): Promise<Bytes[]> {
  const named = site.passedOver.filter((folder) => isInside(pathOf(site, folder), base));
  let files = [...site.ignored, ...site.data.filter(({ isFolder }) => !isFolder).map(({ path }) => path)];
  for (const { path } of site.data.filter(({ isFolder }) => isFolder))
    files = files.concat(await filesBelow(look, site, path, false));
  for (const folder of named) files = files.concat(await filesBelow(look, site, folder, true));
  return files;
}

/** The files that one pattern names, by site. Null when it is a path at which there is nothing. */
async function expand(
  look: Look,
  { sites }: Scan,
  root: string,
  pattern: string,
): Promise<Map<Site, Bytes[]> | null> {
  // The file itself may be a symlink, which is rescued as one.
  const given = resolve(root, pattern);
  const path = join(nearestRealPath(dirname(given)), basename(given));
  const stats = await look.orReport(path, null, () => lstat(path).catch(whenAbsent(null)));
  const { isGlob, base } = picomatch.scan(pattern);
  if (!stats && !isGlob) return null;
  const owner = innermostSite(sites, path);
  if (stats && !owner) look.report(path, 'is outside every rescued folder, and is not in the rescue');
  const found = new Map<Site, Bytes[]>();
  if (stats && owner) {
    const name = relativeBytes(owner.path, path);
    const files = stats.isDirectory() ? await filesBelow(look, owner, name, true) : [name];
    found.set(
      owner,
      files.filter((file) => innermostSite(sites, pathOf(owner, file)) === owner),
    );
  }
  const matches = matcherFor([pattern], [root]);
  for (const site of stats ? [] : sites)
    found.set(
      site,
      (await ignoredFiles(look, site, resolve(root, base))).filter((file) => matches(pathOf(site, file))),
    );
  return found;
}

/** The ignored files that `include` names, by site, and a warning for each pattern that names none. */
async function includedFiles(look: Look, scan: Scan, include: readonly string[]) {
  const included = new Map(scan.sites.map((site) => [site, new Set<Bytes>()]));
  const unmatched: Warning[] = [];
  for (const pattern of include) {
    let count = 0;
    for (const root of scan.roots) {
      for (const [site, files] of (await expand(look, scan, root, pattern)) ?? [])
        for (const file of files) count += Number(included.get(site)?.add(file).size);
    }
    if (count === 0)
      unmatched.push(warningAbout(pattern, 'unmatched', 'could not be read, or matches no ignored file'));
  }
  return { included, unmatched };
}

export async function select(
  scan: Scan,
  { include = [], exclude = [] }: Choices,
  options: ScanOptions,
): Promise<Selection> {
  const look = new Look(options);
  const { included, unmatched } = await includedFiles(look, scan, include);
  const refuses = matcherFor(exclude, scan.roots);
  const isAskedFor = matcherFor(
    include.map((pattern) => pattern.replace(/\/\*\*$/, '')),
    scan.roots,
  );
  const [ignoredLeftOut, otherLeftOut] = [new Set<string>(), new Set<string>()];
  const [sites, warnings]: [Site[], Warning[]] = [[], unmatched];
  for (const site of scan.sites) {
    const extra = included.get(site) as Set<Bytes>;
    const added = new Set(extra);
    if (added.size > 0) for (const { path, onDisk } of site.files) if (onDisk) added.delete(path);
    const wanted = site.files.concat(Array.from(added, untrackedFile));
    const isKept = ({ path }: { path: Bytes }) =>
      !refuses(pathOf(site, path)) || void otherLeftOut.add(pathOf(site, path));
    const files = exclude.length > 0 ? wanted.filter(isKept) : wanted;
    const { logs, gaps } = await databaseLogs(look, site, files, extra, refuses);
    sites.push({ ...site, files: files.concat(logs) });
    warnings.push(...gaps);

    for (const { path } of logs) extra.add(path);
    for (const file of site.ignored) if (!extra.has(file)) ignoredLeftOut.add(pathOf(site, file));
    for (const { path } of site.data)
      if (!extra.has(path) && !isAskedFor(pathOf(site, path)) && !ignoredLeftOut.has(pathOf(site, path)))
        otherLeftOut.add(pathOf(site, path));
  }
  return {
    scan,
    sites,
    warnings: [...scan.problems, ...look.problems, ...warnings],
    refuses,
    ignoredLeftOut: [...ignoredLeftOut],
    otherLeftOut: [...otherLeftOut],
  };
}
