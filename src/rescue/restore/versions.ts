// The versions of a folder's files that a restore weighs against each other.
import { createHash } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import { Look } from '../../at-risk/look';
import type { ChangedFile } from '../../at-risk/model';
import { readWorkTree } from '../../at-risk/work-tree';
import { lastEntry, isOn } from '../../git/config';
import { inputLines } from '../../git/repository-git';
import { escapeOctal, isUtf8, pathIn, type Bytes } from '../../system/bytes';
import { Fault } from '../../system/fault';
import type { Checkout, Entries } from './checkout';
import { readList, type RescuedSite } from './contents';
import { isRunnable } from './place-file';
import type { Target } from './target';

/** Git is asked about so few paths by name, which spares a look at all the others. */
const MAX_PATHS = 100;

export interface Versions {
  /** The files of the commit that is checked out, and of the one that will be. */
  base: Entries;
  goal: Entries;
  /** The files of the commits that a killed restore was on its way from and to. */
  earlier: Entries[];
  /** The checkout's own changes. */
  own: Map<Bytes, ChangedFile>;
  /** When git was asked for those. */
  lookedAt: number;
}

/** For a folder that has no checkout, or gets none. */
export const noVersions = (): Versions => ({
  base: new Map(),
  goal: new Map(),
  earlier: [],
  own: new Map(),
  lookedAt: Infinity,
});

export async function readVersions(
  { folder, options, site, unfinished, checkout: { repository, git } }: Target,
  checkout: Checkout,
  commits: { base: string | null; goal: string | null },
): Promise<Versions> {
  const earlier: Entries[] = [];
  for (const commit of unfinished?.commits ?? [])
    if (commit === null || (await checkout.has(commit))) earlier.push(await checkout.entries(commit));
  const { part } = site;
  const isFew =
    part && !part.movesHead && !unfinished && part.paths.length <= MAX_PATHS && part.paths.every(isUtf8);
  const lookedAt = Date.now();
  const [tree, base] = await Promise.all([
    checkout.hasNoIndex
      ? null
      : readWorkTree(new Look(options), git, { repository, folder, only: isFew ? part.paths : [] }),
    checkout.entries(commits.base),
  ]);
  const goal = commits.goal === commits.base ? base : await checkout.entries(commits.goal);
  return { base, goal, earlier, lookedAt, own: new Map(tree?.files.map((file) => [file.path, file])) };
}

/** What a rescue has in the index where that differs from its commit. A staged deletion is the empty string. */
export function stagedEntries(site: RescuedSite | undefined): Entries {
  const entries: Entries = new Map();
  for (const line of site ? readList(site, 'staged') : []) {
    const [entry, path] = [line.slice(0, line.indexOf('\t')), line.slice(line.indexOf('\t') + 1)];
    entries.set(path, entry.startsWith('0 ') ? '' : [entries.get(path), entry].filter(Boolean).join());
  }
  return entries;
}

/** Whether a file's execute bit means anything in this folder. */
export function tracksModes({ existingCheckout }: Target): boolean {
  const config = existingCheckout?.repository.config ?? [];
  const isSet = !(config instanceof Fault) && lastEntry(config, 'core.filemode') !== undefined;
  return isSet ? isOn(config, 'core.filemode') : process.platform !== 'win32';
}

export function gitMode(file: { mode: number }, isLink: boolean): string {
  return isLink ? '120000' : isRunnable(file) ? '100755' : '100644';
}

/** The id of a symlink's blob. `git hash-object` would follow the link. */
export function linkId(link: Buffer, { entry }: RescuedSite): string {
  const hash = createHash(entry.history?.idLength === 64 ? 'sha256' : 'sha1');
  return hash.update(`blob ${link.length}\0`).update(link).digest('hex');
}

/** The entries that `git add` would make of those of `paths` that are on disk. Where modes mean nothing, they have none. */
export async function entriesOnDisk(target: Target, paths: readonly Bytes[]): Promise<Entries> {
  const placer = target.placer();
  const found = paths.flatMap((path) => {
    const stats = placer.fileAt(path);
    return stats && (stats.isFile() || stats.isSymbolicLink()) ? [{ path, stats }] : [];
  });
  const quoted = found.filter(({ stats }) => stats.isFile()).map(({ path }) => `"${escapeOctal(path)}"`);
  const hash = ['hash-object', '--stdin-paths'];
  const ids = (quoted.length > 0 ? await target.checkout.git.lines(hash, inputLines(quoted)) : []).values();
  return new Map(
    found.map(({ path, stats }) => {
      const link = stats.isSymbolicLink() ? readlinkSync(pathIn(target.folder, path), 'buffer') : undefined;
      const id = link ? linkId(link, target.site) : String(ids.next().value);
      return [path, `${tracksModes(target) ? gitMode(stats, link !== undefined) : ''} ${id} 0`];
    }),
  );
}
