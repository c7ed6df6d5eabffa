// Decides where each version that is put back goes, and what it replaces. Nothing is changed here.
import { existsSync } from 'node:fs';
import { companionsOf, databaseOf } from '../../at-risk/databases';
import { groupBy } from '../../system/lists';
import { pathOnDisk } from '../checkout/paths';
import { hasSameContent, isSameVersion, versionAt } from './versions';
import type { PlacedSite, Version, Versions } from './versions';

/** Whether the file that is at `path` may make way. `isCommitted` says that HEAD has it as it is. */
export type MayReplace = (path: string, now: Version, isCommitted: boolean) => boolean;

export interface Step {
  path: string;
  version: Version;
  /** The name to place it under, which the placer changes where that is taken. */
  target: string;
  /** The file that it replaces. */
  replaces?: Version;
  isCommitted?: boolean;
  isTaken: boolean;
}

interface Found {
  path: string;
  version: Version;
  /** What is at that path now. */
  now: Version | 'other' | null;
}

export async function committedVersions(
  sites: readonly PlacedSite[],
  wants: (path: string) => boolean,
): Promise<Versions> {
  const found = await Promise.all(
    sites.map(async ({ commits }) => [...((await commits?.versions('HEAD', wants)) ?? [])]),
  );
  return new Map(found.flat());
}

/** A log beside another version of its database would destroy it, so such a group takes a free name together. */
function stepsForDatabase(top: string, database: string, files: readonly Found[]): Step[] {
  const isFree = (name: string) =>
    ![name, ...companionsOf(name)].some((path) => existsSync(pathOnDisk(top, path)));
  let name = database;
  while (!isFree(name)) name += '.rescued';
  return files.map(({ path, version }) => ({
    path,
    version,
    target: name + path.slice(database.length),
    isTaken: name !== database,
  }));
}

function stepForFile(
  { path, version, now }: Found,
  committed: Version | undefined,
  mayReplace: MayReplace,
): Step {
  const file = now === 'other' ? null : now;
  const isCommitted = Boolean(file && committed && hasSameContent(file, committed));
  const replaces = file && mayReplace(path, file, isCommitted) ? file : undefined;
  return { path, version, target: path, replaces, isCommitted, isTaken: now !== null };
}

export async function planSteps(
  top: string,
  sites: readonly PlacedSite[],
  versions: Versions,
  mayReplace: MayReplace,
): Promise<Step[]> {
  const committed = await committedVersions(sites, (path) => versions.has(path));
  const found: Found[] = [];
  for (const [path, version] of versions)
    found.push({ path, version, now: await versionAt(pathOnDisk(top, path)) });
  return [...groupBy(found, ({ path }) => databaseOf(path))].flatMap(([database, files]) => {
    const differing = files.filter(
      ({ version, now }) => !now || now === 'other' || !isSameVersion(now, version),
    );
    const hasLog =
      files.length > 1 || companionsOf(database).some((path) => existsSync(pathOnDisk(top, path)));
    return versions.has(database) && hasLog && differing.length > 0
      ? stepsForDatabase(top, database, files)
      : differing.map((file) => stepForFile(file, committed.get(file.path), mayReplace));
  });
}
