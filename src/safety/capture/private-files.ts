// The files that only the local history takes: those that may not leave this machine, and what git ignores and people miss.
import { lstatSync } from 'node:fs';
import { companionsOf, databaseOf, isDatabase } from '../../at-risk/databases';
import { untrackedFile, type ChangedFile, type Site } from '../../at-risk/model';
import { innermostSite } from '../../at-risk/scan';
import { claimOf, claimsOver } from '../../rescue/pack/files';
import { pathOf } from '../../rescue/pack/selection';
import { isUtf8, pathIn, relativeBytes, type Bytes } from '../../system/bytes';
import { attemptOr } from '../../system/fault';
import { pathOnDisk } from '../checkout/paths';
import type { Entry } from '../store/record';
import { isIgnoredIn, type WorkToCopy } from './secret-filter';

/** The secret and ignored files of one copy take no more than this. */
const PRIVATE_BYTES = 50e6;

export interface PrivateFile {
  /** One of the copy's sites. */
  site: Site;
  file: ChangedFile;
  staysHere: NonNullable<Entry['staysHere']>;
}

export interface PrivateRequest {
  top: string;
  work: WorkToCopy;
  /** The entries of the last copy. */
  earlier: readonly Entry[];
  /** A file that stays out even here. */
  isRefused: (path: string) => boolean;
}

function sizeOf(site: Site, name: Bytes): number | undefined {
  const stats = attemptOr(undefined, () => lstatSync(pathIn(site.path, name), { throwIfNoEntry: false }));
  return stats?.isFile() || stats?.isSymbolicLink() ? stats.size : undefined;
}

function databasesIn(site: Site): Bytes[] {
  const named = site.data.flatMap(({ path, isFolder, bytes, databases = [] }) =>
    isFolder ? databases : bytes > 0 ? [path] : [],
  );
  const found = named.filter((path) => databaseOf(path) === path && isDatabase(pathIn(site.path, path)));
  return found.flatMap((path) => [path, ...companionsOf(path)]);
}

export function privateFiles({ top, work, earlier, isRefused }: PrivateRequest): PrivateFile[] {
  const { sites, scan } = work.selection;
  // An ignored file that was once asked for goes on being kept here, whatever its size.
  const onceIncluded = earlier
    .filter(({ isIncluded }) => isIncluded)
    .map(({ path = '' }) => pathOnDisk(top, path).toString());
  const found = sites.flatMap((site) => {
    const scanned = scan.sites.find(({ path }) => path === site.path) as Site;
    const included = onceIncluded
      .filter((path) => innermostSite(sites, path) === site)
      .map((path) => relativeBytes(site.path, path));
    const others: (readonly [ChangedFile, PrivateFile['staysHere']])[] = [
      ...included.filter(isIgnoredIn(site)).map((path) => [untrackedFile(path), 'unasked'] as const),
      ...databasesIn(site).map((path) => [untrackedFile(path), 'database'] as const),
      ...site.ignored.map((path) => [untrackedFile(path), 'ignored'] as const),
    ];
    if (
      others.length === 0 &&
      site.files.every((file, index) => file === scanned.files[index]) &&
      site.files.length === scanned.files.length
    )
      return [];
    const taken = new Set(site.files.flatMap(({ path, onDisk }) => (onDisk ? [path] : [])));
    const withheld = scanned.files.filter(({ onDisk, path }) => onDisk && !taken.has(path));
    return [...withheld.map((file) => [file, 'unasked'] as const), ...others].flatMap(([file, why]) => {
      const path = pathOf(site, file.path);
      const size =
        taken.has(file.path) || !isUtf8(file.path) || isRefused(path) ? undefined : sizeOf(site, file.path);
      if (size === undefined) return [];
      taken.add(file.path);
      const staysHere = why !== 'database' && work.isSecret(path) ? 'secret' : why;
      return [{ site, file, staysHere, ...claimOf(site, file, staysHere === 'unasked' ? 0 : size) } as const];
    });
  });
  const over = new Set(claimsOver(found, PRIVATE_BYTES));
  return found.filter((claim) => !over.has(claim));
}
