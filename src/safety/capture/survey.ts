// Decides, before anything is read, which files a copy reads now, and which keep their last copied version.
import { existsSync, type Stats } from 'node:fs';
import { untrackedFile, type ChangedFile, type Site } from '../../at-risk/model';
import { innermostSite } from '../../at-risk/scan';
import { statsOf, type Problem, type Source } from '../../rescue/pack/copy-file';
import { claimsOver, sourceOf, unitOf, type Claim } from '../../rescue/pack/files';
import type { Selection } from '../../rescue/pack/selection';
import type { Place } from '../../place/place';
import { relativeBytes } from '../../system/bytes';
import { groupBy, sumOf } from '../../system/lists';
import { stampOf } from '../../system/stamp';
import { forEachInSlices } from '../../system/time-slices';
import { pathInCopy, pathOnDisk } from '../checkout/paths';
import { isStoredIn, usablePieces, type Ledger } from '../store/ledger';
import { LARGE_FILE, type Entry } from '../store/record';
import { onlyGrew } from './read-version';
import { isIgnoredIn, type WorkToCopy } from './secret-filter';

/** A large file that was rewritten is left alone until it has not been written to for this long. */
export const QUIET_MS = 1000;
/** One that never comes to rest is taken as it is after this long, so that it is not left out for good. */
const RESTLESS_MS = 10 * 60_000;

export const CHANGING: Problem = { kind: 'changed', predicate: 'is still being written' };
const NO_ROOM: Problem = { kind: 'no-room', predicate: 'does not fit into the room that is left for copies' };
const WAITING: Problem = { kind: 'waiting', predicate: 'is large, and waits for its turn' };
const UNSEEN: Problem = { kind: 'carried', predicate: 'was not among the files to copy this time' };

/** A file whose content the series may lack. `cost` is an estimate of the new bytes. */
export interface ChangedContent extends Claim {
  path: string;
  source: Source;
  stats: Stats;
  earlier?: Entry;
  hasOnlyGrown: boolean;
}

export interface Survey {
  selection: Selection;
  /** By their paths in the copy, the files that are not read, and why. */
  heldBack: Map<string, Problem>;
  /** The large files that are stored in a turn of their own. */
  waiting: ChangedContent[];
}

export interface SurveyRequest {
  top: string;
  place: Place;
  maxSize: number;
  /** How many bytes of large files may be read now. */
  inlineBytes: number;
  /** How many of so many new bytes the destination has room for. */
  allowance: (wanted: number) => Promise<number>;
}

/** The latest stored version of each file, by its path. */
export function storedVersions(ledger: Ledger): Map<string, Entry> {
  const pieces = usablePieces(ledger);
  const entries = [...(ledger.last?.entries ?? []), ...ledger.stored];
  return new Map(
    entries.flatMap((entry) =>
      entry.path && isStoredIn(pieces, entry) ? [[entry.path, entry] as const] : [],
    ),
  );
}

/** The copied files that are still on disk as work, but that this writer was not asked to look at. */
function unseenFiles({ selection, isSecret }: WorkToCopy, versions: ReadonlyMap<string, Entry>, top: string) {
  const pathsIn = (sites: readonly Site[]) =>
    new Map(
      sites.flatMap((site) =>
        site.files.map((file) => [pathInCopy(top, site.path, file.path), file] as const),
      ),
    );
  const chosen = pathsIn(selection.sites);
  const missing = [...versions].filter(([path]) => !chosen.has(path));
  const scanned = pathsIn(missing.length > 0 ? selection.scan.sites : []);
  const ignoredIn = new Map(
    missing.length > 0 ? selection.sites.map((site) => [site, isIgnoredIn(site)]) : [],
  );
  return missing.flatMap(([path, entry]) => {
    const onDisk = pathOnDisk(top, path);
    const site = innermostSite(selection.sites, onDisk.toString());
    if (!site || !existsSync(onDisk) || isSecret(onDisk.toString())) return [];
    const name = relativeBytes(site.path, onDisk.toString());
    const file =
      scanned.get(path) ?? (entry.isIncluded && ignoredIn.get(site)?.(name) && untrackedFile(name));
    return file ? [{ site, file, path }] : [];
  });
}

async function changedContent(
  sites: readonly Site[],
  versions: ReadonlyMap<string, Entry>,
  { top, place, maxSize }: SurveyRequest,
): Promise<ChangedContent[]> {
  const found: ChangedContent[] = [];
  for (const site of sites) {
    const set = { site, isRemote: place.givesNoEvents(site.path) };
    await forEachInSlices(site.files, async (file: ChangedFile) => {
      const [path, source] = [pathInCopy(top, site.path, file.path), sourceOf(set, file.path)];
      const [earlier, stats] = [versions.get(path), file.onDisk && (await statsOf(source).catch(() => null))];
      if (!stats || stats.size > maxSize || earlier?.stamp === stampOf(stats)) return;
      const hasOnlyGrown =
        stats.size > LARGE_FILE && earlier !== undefined && (await onlyGrew(source, stats.size, earlier));
      const cost = stats.size - (hasOnlyGrown ? earlier.size : 0);
      found.push({ site, file, path, source, stats, earlier, hasOnlyGrown, cost });
    });
  }
  return found;
}

function isStillChanging({ stats, earlier, hasOnlyGrown }: ChangedContent, now: number): boolean {
  const wasRewritten =
    earlier !== undefined && !hasOnlyGrown && Math.max(stats.size, earlier.size) > LARGE_FILE;
  const isRestless = now - (earlier?.staleSince ?? now) > RESTLESS_MS;
  return wasRewritten && stats.size > 0 && Math.abs(now - stats.mtimeMs) < QUIET_MS && !isRestless;
}

/** Room never keeps out the edit of a tracked file. */
async function withoutRoom(
  files: readonly ChangedContent[],
  { allowance }: SurveyRequest,
): Promise<ChangedContent[]> {
  const cost = (some: readonly ChangedContent[]) => sumOf(some, (file) => file.cost);
  // A file that is read again only because its stamp is not known needs no room.
  const changed = files.filter(
    ({ earlier, stats }) => earlier?.stamp !== undefined || earlier?.size !== stats.size,
  );
  const edits = changed.filter(({ file }) => file.replacesHead);
  const others = changed.filter(({ file }) => !file.replacesHead);
  return others.length > 0 ? claimsOver(others, (await allowance(cost(changed))) - cost(edits)) : [];
}

export async function surveyFiles(work: WorkToCopy, ledger: Ledger, request: SurveyRequest): Promise<Survey> {
  const versions = storedVersions(ledger);
  const unseen = unseenFiles(work, versions, request.top);
  const heldBack = new Map(unseen.map(({ path }) => [path, UNSEEN]));
  let left = await changedContent(work.selection.sites, versions, request);
  const units = groupBy(left, unitOf);
  // A database and its log are of use only in versions that belong together.
  const holdBack = (files: readonly ChangedContent[], problem: Problem) => {
    for (const { path } of files.flatMap((file) => units.get(unitOf(file)) ?? []))
      heldBack.set(path, problem);
    left = left.filter(({ path }) => !heldBack.has(path));
  };
  holdBack(
    left.filter((file) => isStillChanging(file, Date.now())),
    CHANGING,
  );
  holdBack(await withoutRoom(left, request), NO_ROOM);
  const large = left.filter(({ stats }) => stats.size > LARGE_FILE);
  const tooSlow = new Set(
    claimsOver(
      large.map((file) => ({ ...file, cost: file.stats.size })),
      request.inlineBytes,
    ).map(({ path }) => path),
  );
  const waiting = large.filter(({ path }) => tooSlow.has(path));
  holdBack(waiting, WAITING);

  const carried = groupBy(unseen, ({ site }) => site);
  const sites = work.selection.sites.map((site) =>
    carried.has(site)
      ? { ...site, files: [...site.files, ...(carried.get(site) ?? []).map(({ file }) => file)] }
      : site,
  );
  return { selection: { ...work.selection, sites }, heldBack, waiting };
}
