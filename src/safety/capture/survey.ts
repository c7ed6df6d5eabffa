// Decides, before anything is read, which files a copy reads now, and which keep their last copied version.
import { lstatSync, type Stats } from 'node:fs';
import type { ChangedFile, Site } from '../../at-risk/model';
import { statsOf, type FileProblem, type FileSource } from '../../rescue/pack/copy-file';
import { claimOf, claimsOver, sourceOf, type Claim } from '../../rescue/pack/files';
import type { Place } from '../../place/place';
import { attemptOr } from '../../system/fault';
import { groupBy, sumOf } from '../../system/lists';
import { stampOf } from '../../system/stamp';
import { forEachInSlices } from '../../system/time-slices';
import { pathInCopy } from '../checkout/paths';
import { isStoredIn, isWithin, usablePieces, type Ledger } from '../store/ledger';
import { LARGE_FILE, type Entry } from '../store/record';
import type { PrivateFile } from './private-files';
import { CHANGING, NO_ROOM, WAITING } from './problems';
import { onlyGrew } from './read-version';

/** A large file that was rewritten is left alone until it has not been written to for this long. */
export const QUIET_MS = 1000;
/** One that never comes to rest is taken as it is after this long, so that it is not left out for good. */
const RESTLESS_MS = 10 * 60_000;
/** A program writes to its database all the time, so an ignored one is read no more often than this. */
export const PRIVATE_PACE_MS = 60_000;
/** A tool does not wait for a larger file than this. */
const LARGEST_BEFORE_A_TOOL = 50e6;
const READ_LATELY: FileProblem = { kind: 'note', predicate: 'was read a moment ago' };

/** A file whose content the series may lack. `cost` is an estimate of the new bytes. */
export interface ChangedContent extends Claim {
  path: string;
  source: FileSource;
  stats: Stats;
  earlier?: Entry;
  hasOnlyGrown: boolean;
  isDatabase: boolean;
}

export interface Survey {
  /** The latest stored version of each file, by its path. */
  versions: Map<string, Entry>;
  stats: Map<ChangedFile, Stats>;
  /** The stored versions of the files that have not changed. */
  unchanged: Map<ChangedFile, Entry>;
  /** By their paths in the copy, the files that are not read, and why. */
  heldBack: Map<string, FileProblem>;
  /** The large files that are stored in a turn of their own. */
  waiting: ChangedContent[];
}

export interface SurveyRequest {
  top: string;
  place: Place;
  sites: readonly Site[];
  extra: readonly PrivateFile[];
  maxSize: number;
  /** How many bytes of large files may be read now. */
  inlineBytes: number;
  /** A command may be about to change any file, so none is left to come to rest. */
  isBeforeTool?: boolean;
  takesLargeFiles: boolean;
  /** How many of so many new bytes there is room for. */
  allowance: (wanted: number) => Promise<number>;
}

function storedVersions(ledger: Ledger): Map<string, Entry> {
  const [pieces, versions] = [usablePieces(ledger), new Map<string, Entry>()];
  for (const entry of [...(ledger.last?.entries ?? []), ...ledger.stored])
    if (entry.path && isStoredIn(pieces, entry)) versions.set(entry.path, entry);
  return versions;
}

/** Fills in what each file is like, and resolves to those that have changed. */
async function lookAtFiles(
  survey: Survey,
  { top, place, sites, extra, maxSize }: SurveyRequest,
): Promise<ChangedContent[]> {
  const found: ChangedContent[] = [];
  const databases = new Set(extra.flatMap(({ file, staysHere }) => (staysHere === 'database' ? [file] : [])));
  for (const site of sites) {
    const set = { site, isRemote: place.givesNoEvents(site.path) };
    const files = [...site.files, ...extra.flatMap((one) => (one.site === site ? [one.file] : []))];
    await forEachInSlices(files, async (file) => {
      const source = sourceOf(set, file.path);
      const stats =
        file.onDisk &&
        (set.isRemote
          ? await statsOf(source).catch(() => null)
          : attemptOr(null, () => lstatSync(source.path)));
      if (!stats) return;
      const path = pathInCopy(top, site.path, file.path);
      const earlier = survey.versions.get(path);
      survey.stats.set(file, stats);
      if (earlier?.stamp === stampOf(stats) && !earlier.isUnread)
        return void survey.unchanged.set(file, earlier);
      if (stats.size > maxSize) return;
      const hasOnlyGrown =
        stats.size > LARGE_FILE &&
        earlier !== undefined &&
        !earlier.isUnread &&
        (await onlyGrew(source, stats.size, earlier));
      const claim = claimOf(site, file, stats.size - (hasOnlyGrown ? earlier.size : 0), stats.mtimeMs);
      found.push({ ...claim, path, source, stats, earlier, hasOnlyGrown, isDatabase: databases.has(file) });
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

/** Room never keeps out the edit of a tracked file, unless that is large and the disk is nearly full. */
async function withoutRoom(files: readonly ChangedContent[], { allowance, takesLargeFiles }: SurveyRequest) {
  const cost = (some: readonly ChangedContent[]) => sumOf(some, (file) => file.cost);
  // A file that is read again only because its stamp is not known needs no room.
  const changed = files.filter(
    ({ earlier, stats }) => earlier?.stamp !== undefined || earlier?.size !== stats.size,
  );
  const fits = ({ stats }: ChangedContent) => takesLargeFiles || stats.size <= LARGE_FILE;
  const [fitting, others] = [changed.filter(fits), changed.filter((file) => fits(file) && !file.isEdit)];
  const room = others.length > 0 ? (await allowance(cost(fitting))) - cost(fitting) + cost(others) : 0;
  return [...changed.filter((file) => !fits(file)), ...claimsOver(others, room)];
}

export async function surveyFiles(ledger: Ledger, request: SurveyRequest): Promise<Survey> {
  const versions = storedVersions(ledger);
  const survey: Survey = {
    versions,
    stats: new Map(),
    unchanged: new Map(),
    heldBack: new Map(),
    waiting: [],
  };
  let left = await lookAtFiles(survey, request);
  const units = groupBy(left, ({ unit }) => unit);
  // A database and its log are of use only in versions that belong together.
  const holdBack = (files: readonly ChangedContent[], problem: FileProblem) => {
    for (const { path } of files.flatMap(({ unit }) => units.get(unit) ?? []))
      survey.heldBack.set(path, problem);
    left = left.filter(({ path }) => !survey.heldBack.has(path));
  };
  const wasReadLately = ({ earlier, stats }: ChangedContent) =>
    isWithin(PRIVATE_PACE_MS, earlier?.readAt) && stats.size > 0;
  holdBack(
    left.filter((file) => file.isDatabase && units.get(file.unit)?.every(wasReadLately)),
    READ_LATELY,
  );
  holdBack(
    left.filter((file) => !request.isBeforeTool && isStillChanging(file, Date.now())),
    CHANGING,
  );
  holdBack(await withoutRoom(left, request), NO_ROOM);
  const large = left.filter(({ stats }) => stats.size > LARGE_FILE);
  const timeOf = ({ stats: { size } }: ChangedContent) =>
    request.isBeforeTool && size > LARGEST_BEFORE_A_TOOL ? Number.MAX_SAFE_INTEGER : size;
  const tooSlow = new Set(
    claimsOver(
      large.map((file) => ({ ...file, cost: timeOf(file) })),
      request.inlineBytes,
    ).map(({ path }) => path),
  );
  survey.waiting = large.filter(({ path }) => tooSlow.has(path));
  holdBack(survey.waiting, WAITING);
  return survey;
}
