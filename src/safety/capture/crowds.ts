// Keeps a copy quick where a program has made a crowd of files that git does not ignore.
import { extname, join } from 'node:path';
import type { ChangedFile, Scan, Site } from '../../at-risk/model';
import { foldersAbove, toText } from '../../system/bytes';
import { sumOf } from '../../system/lists';
import type { Warning } from '../../system/warning';

/** A copy takes no more untracked files than this. Each costs every later copy a look. */
export const MAX_NEW_FILES = 50_000;

/** The groups that a file is in, the widest first: each folder above it, and then the files of its kind in its own. */
function groupsOf({ path }: ChangedFile): string[] {
  const folders = [...foldersAbove(path)].reverse().map((folder) => `${folder}/`);
  return [...folders, `${folders.at(-1) ?? ''}*${extname(path)}`];
}

/** The narrowest group that is enough by itself, or else the largest. */
function crowdAmong(files: readonly ChangedFile[], excess: number): string {
  const counts = new Map<string, number>();
  for (const file of files)
    for (const group of groupsOf(file)) counts.set(group, (counts.get(group) ?? 0) + 1);
  const bySize = [...counts].sort(([a, inA], [b, inB]) => inA - inB || b.length - a.length);
  return ((bySize.find(([, count]) => count >= excess) ?? bySize.at(-1)) as [string, number])[0];
}

/** The scan less the crowds that take it over the limit, and a warning for each. `isKept` files stay all the same. */
export function withoutCrowds(
  scan: Scan,
  isKept: (site: Site, file: ChangedFile) => boolean,
): { scan: Scan; warnings: Warning[] } {
  const isNew = ({ state, index }: ChangedFile) => state === 'untracked' && !index;
  let excess =
    sumOf(scan.sites, ({ files }) => (files.length > 0 ? files.filter(isNew).length : 0)) - MAX_NEW_FILES;
  if (excess <= 0) return { scan, warnings: [] };
  const [warnings, leftOut] = [[] as Warning[], new Set<ChangedFile>()];
  for (const site of scan.sites.toSorted((a, b) => b.files.length - a.files.length)) {
    for (
      let files = site.files.filter((file) => isNew(file) && !isKept(site, file));
      excess > 0 && files.length > 0;
    ) {
      const crowd = crowdAmong(files, excess);
      const isIn = (file: ChangedFile) =>
        crowd.endsWith('/') ? file.path.startsWith(crowd) : groupsOf(file).includes(crowd);
      const members = files.filter(isIn);
      for (const file of members) leftOut.add(file);
      [files, excess] = [files.filter((file) => !leftOut.has(file)), excess - members.length];
      const path = join(site.path, toText(crowd as ChangedFile['path']));
      const [count, limit] = [members.length, MAX_NEW_FILES].map((number) => number.toLocaleString('en'));
      const sentence = `${count} new files in ${path} are not copied, as a copy takes at most ${limit}. Commit them, or let git ignore them`;
      warnings.push({ kind: 'too-many', path: path.replace(/[\\/](\*[^\\/]*)?$/, ''), sentence });
    }
  }
  const thinned = new Map<Site | null, Site>();
  for (const site of scan.sites)
    thinned.set(site, {
      ...site,
      parent: thinned.get(site.parent) ?? null,
      files: site.files.filter((file) => !leftOut.has(file)),
    });
  return { scan: { ...scan, sites: [...thinned.values()] }, warnings };
}
