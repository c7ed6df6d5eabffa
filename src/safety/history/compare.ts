// How the files now differ from what they were at the moment of a copy.
import { constants } from 'node:fs';
import { copyFile, mkdir, symlink } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { looksSecret } from '../../at-risk/names';
import { scanAtRisk } from '../../at-risk/scan';
import { runGit } from '../../git/runner';
import { readList } from '../../rescue/restore/contents';
import type { Bytes } from '../../system/bytes';
import { isAmong, pathInCopy, pathOnDisk, shownPath } from '../checkout/paths';
import type { Copy, Listing, OpenedCopy } from './listing';
import {
  isSameVersion,
  originOf,
  placeSites,
  versionAt,
  versionsIn,
  type PlacedSite,
  type Version,
} from './versions';

export interface Difference {
  path: string;
  /** Null where the file was not, or is not, there. */
  then: Version | null;
  now: Version | null;
}

export interface Comparison {
  differences: Difference[];
  /** The copy's unsaved editors. `path` is null for one with no file in the checkout. */
  editors: { name: string; path: string | null; file: string }[];
  warnings: string[];
  /** A private folder that goes when the comparison is closed. */
  scratch: string;
}

/** The paths that can differ: those that the copy holds, that are changed now, or that commits have changed since. */
async function suspects({ copies }: Listing, sites: readonly PlacedSite[]): Promise<string[]> {
  const { identity, options } = copies;
  const scan = await scanAtRisk([identity.top], { ...options, filters: false, ownWorktreeOnly: true });
  const changed = scan.sites.flatMap((site) =>
    site.files.map((file) => pathInCopy(identity.top, site.path, file.path)),
  );
  const paths = [changed.filter((path) => !path.startsWith('../'))];
  for (const { site, pathOf, commits } of sites) {
    const { head } = site.entry;
    paths.push([...site.files.keys(), ...readList(site, 'deleted')].map(pathOf));
    if (head && (await commits?.reach(head, site))) paths.push((await commits?.changedSince(head)) ?? []);
  }
  return paths.flat();
}

export function editorsIn(copy: Copy, opened: OpenedCopy): Comparison['editors'] {
  const origin = originOf(copy, opened);
  return opened.unsaved.map(({ name, content: { file } }) => ({
    name,
    file,
    path: name.startsWith(origin) ? pathInCopy(origin, name) : null,
  }));
}

/** `only` limits it to some files and folders. The versions can be read until `use` is done. */
export function withComparison<T>(
  listing: Listing,
  copy: Copy,
  only: readonly string[] | undefined,
  use: (comparison: Comparison) => Promise<T> | T,
): Promise<T> {
  const { identity, options } = listing.copies;
  const isWanted = only ? isAmong(only) : () => true;
  const compare = async (opened: OpenedCopy) => {
    const sites = placeSites(copy, opened, identity.top, options);
    const areFiles =
      only &&
      (await Promise.all(only.map((path) => versionAt(pathOnDisk(identity.top, path))))).every(
        (now) => now !== null && now !== 'other',
      );
    const paths = new Set(areFiles ? only : (await suspects(listing, sites)).filter(isWanted));
    const { versions, missingCommits } = await versionsIn(sites, opened, (path) => paths.has(path));
    const differences: Difference[] = [];
    for (const path of [...paths].sort()) {
      // A secret or an ignored file is shown only to someone who asks for that very file.
      const isPrivate = looksSecret(shownPath(path)) || opened.staysHere.has(path);
      if (opened.lacking.includes(path) || (isPrivate && !only?.includes(path))) continue;
      const [then = null, found] = [versions.get(path), await versionAt(pathOnDisk(identity.top, path))];
      const now = found === 'other' ? null : found;
      const isUnknown = then === null && missingCommits.length > 0;
      if (!isUnknown && (then && now ? !isSameVersion(then, now) : then !== now))
        differences.push({ path, then, now });
    }
    const warnings = [
      ...missingCommits.map(
        (id) =>
          `The copy builds on commit ${id}, which is not here, so only the files that it holds are compared. Fetch it to see the rest`,
      ),
      ...opened.damage,
      ...opened.manifest.warnings.map((warning) => `When the copy was made: ${warning}`),
    ];
    const editors = editorsIn(copy, opened).filter(({ path }) => !only || (path !== null && isWanted(path)));
    return use({ differences, editors, warnings, scratch: opened.scratch });
  };
  return listing.open(copy, compare, { wants: isWanted });
}

async function putVersion(side: string, path: string, version: Version | null): Promise<void> {
  if (!version) return;
  await mkdir(pathOnDisk(side, dirname(path)), { recursive: true });
  if (version.link) await symlink(version.link, pathOnDisk(side, path));
  else await copyFile(version.file, pathOnDisk(side, path), constants.COPYFILE_FICLONE);
}

/** Hands over a patch from the copy to the files now, which `git apply` takes. */
export async function writePatch(
  { copies }: Listing,
  { differences, scratch }: Comparison,
  onOutput: (chunk: Bytes) => undefined,
): Promise<void> {
  const [before, after] = [join(scratch, 'a'), join(scratch, 'b')];
  for (const side of [before, after]) await mkdir(side);
  for (const { path, then, now } of differences)
    await Promise.all([putVersion(before, path, then), putVersion(after, path, now)]);
  const args = [
    'diff',
    '--no-index',
    '--no-prefix',
    '--no-color',
    '--no-ext-diff',
    '--no-textconv',
    '--no-renames',
    'a',
    'b',
  ];
  const { code, failure } = await runGit({ cwd: scratch, args, onOutput, timeoutMs: 0 }, copies.options.git);
  // Git exits with 1 when there is a difference.
  if (failure !== null && code !== 1) throw new Error(failure);
}
