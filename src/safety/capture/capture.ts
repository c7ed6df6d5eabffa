// Makes the next copy of a series from a survey of the work, and notes what was lost since the last.
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { countOf, type Site } from '../../at-risk/model';
import { RepositoryGit } from '../../git/repository-git';
import { pack, type Packed } from '../../rescue/pack/pack';
import { positionOf } from '../../rescue/pack/second-look';
import { restoreGuide } from '../../rescue/restore/guide';
import { unfinishedRestore } from '../../rescue/restore/journal';
import type { WorkCounts } from '../../results';
import { toText } from '../../system/bytes';
import { shortHash } from '../../system/file-hash';
import { sentencesOf, type Warning, type WarningKind } from '../../system/warning';
import type { CheckoutCopies } from '../checkout/copies';
import { pathInCopy, pathOnDisk, shownPath } from '../checkout/paths';
import { readLineage } from '../checkout/lineage';
import { changedPaths, itemsIn, lossBetween, pinOn, wayBackAfter } from '../steps/losses';
import { isStoredIn, type LastCopy, type PinnedLoss } from '../store/ledger';
import type { NewCopy, SeriesChange } from '../store/new-copy';
import { DESCRIPTION, GUIDE, holdsWork, type Entry } from '../store/record';
import { CopyArchive } from './copy-archive';
import { carriedEditors, listEditors } from './editors';
import { findGoneWork, tipsOf } from '../steps/gone-work';
import type { WorkToCopy } from './secret-filter';
import type { Survey } from './survey';

const MAX_CHANGED = 50;
const MAX_GAPS = 5;
/** These stay out on purpose, so a copy is whole without them. */
const BY_RULE: readonly WarningKind[] = ['new-secret', 'secret', 'ignored', 'outside', 'note'];
/** These are no work that a restore of this checkout could bring. */
const NOT_OURS: readonly WarningKind[] = ['new-secret', 'outside', 'note'];

export interface CaptureRequest {
  copies: CheckoutCopies;
  work: WorkToCopy;
  survey: Survey;
  lookedAt: number;
  maxSize: number;
  /** The window that the unsaved editors are from. */
  window?: string;
  /** Writes a copy even of a checkout that has no work, so that it can be pinned. */
  isForced?: boolean;
}

export interface Capture {
  /** Undefined when the last copy holds the work as it is. */
  next?: NewCopy;
  pinned?: PinnedLoss;
  counts: WorkCounts;
  /** The work that no copy holds as it is now, and why. */
  uncovered: Warning[];
  /** The paths of the large files that fit, and still have to be stored. */
  waiting: ReadonlySet<string>;
}

export const isGap = ({ kind }: Warning): boolean => !BY_RULE.includes(kind);

function deletedIn(top: string, sites: readonly Site[]): string[] {
  return sites.flatMap((site) =>
    site.files
      .filter((file) => file.replacesHead && !file.onDisk)
      .map((file) => pathInCopy(top, site.path, file.path)),
  );
}

function fingerprintOf(entries: readonly Entry[], sites: readonly Site[], gaps: readonly Warning[]): string {
  const lines = entries.map(({ name, mode, sha256, editor }) => `${editor?.name ?? name} ${mode} ${sha256}`);
  return shortHash(
    JSON.stringify([lines.sort(), sites.map(positionOf), gaps.map(({ kind, path }) => kind + path)]),
    16,
  );
}

async function isMostlyDeleted(
  last: LastCopy | undefined,
  deleted: number,
  { copies, survey }: CaptureRequest,
): Promise<boolean> {
  const repository = survey.selection.sites[0]?.git?.repository;
  if (!repository || deleted <= (last?.deleted.length ?? 0)) return false;
  let tracked = 0;
  await new RepositoryGit(repository, copies.options.git).records(
    ['ls-tree', '-r', '-z', '--name-only', 'HEAD'],
    () => tracked++,
  );
  return deleted > tracked / 2;
}

async function packInto(
  archive: CopyArchive,
  carried: readonly Entry[],
  request: CaptureRequest,
): Promise<Packed> {
  const { copies, work, survey, maxSize, window = '' } = request;
  const { options, localFolder, identity } = copies;
  // A rehearsal makes no folder, so there may be none of our own yet.
  const spoolFolder = existsSync(localFolder) ? localFolder : tmpdir();
  const packed = await pack(
    { selection: survey.selection, unsaved: work.unsaved, options, onFile: () => undefined },
    {
      archive,
      spoolFolder,
      limit: maxSize,
      progress: { signal: options.git.signal, onBytes: () => undefined },
    },
  );
  const unsaved = listEditors(archive, packed.manifest.unsaved, window, carried);
  // The copy names what was withheld, so that a restore can say what did not come back.
  const warnings = [...packed.warnings, ...work.withheld];
  const counts = { ...packed.manifest.counts, unsaved: unsaved.length };
  const manifest = {
    ...packed.manifest,
    workspace: identity.workspace,
    unsaved,
    counts,
    warnings: sentencesOf(warnings),
  };
  return { ...packed, warnings, manifest };
}

function describe(
  archive: CopyArchive,
  packed: Packed,
  last: LastCopy | undefined,
  request: CaptureRequest,
): NewCopy {
  const { copies, survey } = request;
  const { top, ownerName, workspace, repository, machine } = copies.identity;
  const { sites, scan } = survey.selection;
  const own = scan.sites.filter(({ path }) => sites.some((site) => site.path === path));
  const state = {
    entries: archive.listed,
    tips: tipsOf(top, own, scan.sites),
    deleted: deletedIn(top, sites),
  };
  const gaps = packed.warnings.filter(isGap);
  const changed = changedPaths(last, state);
  const { head = null, headRef = null } = sites[0]?.git ?? {};
  const summary = {
    fingerprint: fingerprintOf(state.entries, sites, gaps),
    owner: ownerName,
    project: workspace.name,
    place: copies.options.place.name ?? copies.options.place.facts.host.host ?? 'This machine',
    folder: top,
    branch: headRef && toText(headRef).replace(/^refs\/heads\//, ''),
    head,
    counts: packed.manifest.counts,
    deleted: state.deleted.length,
    changed: changed.slice(0, MAX_CHANGED).map(shownPath),
    changedCount: changed.length,
    gaps: sentencesOf(gaps.slice(0, MAX_GAPS)),
    lacksCommits: packed.sites.some(
      ({ site, history }) => site.git && !history && site.commits.length + site.stashes.length > 0,
    ),
    restoredFrom: readLineage(top)?.restoredFrom ?? [],
    repository,
    machine,
  };
  return { ...state, summary, isClean: false, isHalfRestored: unfinishedRestore(top) !== null };
}

/** A secret is never carried, so the last copy that holds one is pinned when it drops out. */
function pinForSecrets(
  last: LastCopy,
  next: NewCopy,
  { copies, work }: CaptureRequest,
  at: number,
): PinnedLoss | undefined {
  const kept = new Set(next.entries.map(({ path }) => path));
  const isDropped = ({ path }: Entry) =>
    path !== undefined && !kept.has(path) && work.isSecret(pathOnDisk(copies.identity.top, path).toString());
  return last.entries.some(isDropped) ? pinOn(last, { at, cause: 'withheld', isMinor: true }) : undefined;
}

/** Adds the loss since the last copy, and the way back that follows from it. */
async function compare(
  change: SeriesChange,
  next: NewCopy,
  warnings: readonly Warning[],
  request: CaptureRequest,
) {
  const { ledger, time } = change;
  const { last } = ledger;
  const { identity, options } = request.copies;
  const sites = request.survey.selection.scan.sites;
  const gone = last && (await findGoneWork({ top: identity.top, last, next, sites, options }));
  const loss = gone && lossBetween(ledger, next, gone, time);
  const circumstances = {
    isMostlyDeleted: await isMostlyDeleted(last, next.deleted.length, request),
    isHalfRestored: next.isHalfRestored === true,
    hasUnseenWork: warnings.some(({ kind }) => !NOT_OURS.includes(kind)),
  };
  const wayBack = wayBackAfter(last, next, loss, circumstances);
  const holdsNothing = circumstances.isMostlyDeleted ? itemsIn(next.summary) === 0 : !holdsWork(next.summary);
  return {
    next: {
      ...next,
      summary: { ...next.summary, wayBack },
      isClean: holdsNothing && !wayBack && !circumstances.hasUnseenWork,
    },
    pinned: loss ?? (last && pinForSecrets(last, next, request, time)),
  };
}

/** Reads what has changed into `change`'s pieces, and describes the copy. The caller adds it, or only looks at it. */
export async function capture(change: SeriesChange, request: CaptureRequest): Promise<Capture> {
  const { copies, work, survey, lookedAt, window, isForced } = request;
  const { last } = change.ledger;
  const stored = (last?.entries ?? []).filter((entry) => entry.editor && isStoredIn(change.pieces, entry));
  const carried = carriedEditors(stored, window, work.isSecret);
  const hasWork =
    work.unsaved.length + carried.length > 0 || survey.selection.sites.some((site) => countOf(site) > 0);
  if (!hasWork && !isForced && !(last && (holdsWork(last.summary) || last.isBroken))) {
    const counts = { files: 0, unsaved: 0, commits: 0, stashes: 0 };
    return { counts, uncovered: [...survey.selection.warnings, ...work.withheld], waiting: new Set() };
  }

  const archive = new CopyArchive(change, { top: copies.identity.top, survey, lookedAt });
  const packed = await packInto(archive, carried, request);
  const described = describe(archive, packed, last, request);
  const uncovered = packed.warnings.filter(({ kind }) => kind !== 'note');
  const found = { counts: packed.manifest.counts, uncovered, waiting: archive.waiting };
  if (last && !last.isBroken && last.summary.fingerprint === described.summary.fingerprint) {
    // The stamps of files that were only touched are kept, so that they are not read again.
    const stamps = new Map(archive.listed.map(({ name, stamp }) => [name, stamp]));
    for (const entry of last.entries) entry.stamp = stamps.get(entry.name);
    return found;
  }
  const compared = await compare(change, described, packed.warnings, request);
  const { tips, deleted } = described;
  await archive.addText(GUIDE, restoreGuide(packed.manifest));
  await archive.addText(
    DESCRIPTION,
    JSON.stringify({ ...packed.manifest, createdAt: undefined, entries: undefined, tips, deleted }),
  );
  return { ...found, ...compared };
}
