// Reads the work that a survey found into a series' pieces, and describes the copy that it makes.
import { existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ChangedFile, Site } from '../../at-risk/model';
import { rescanPaths } from '../../at-risk/rescan';
import { sourceOf } from '../../rescue/pack/files';
import { gapsOf, pack, type Packed } from '../../rescue/pack/pack';
import { positionOf } from '../../rescue/pack/second-look';
import { restoreGuide } from '../../rescue/restore/guide';
import { unfinishedRestore } from '../../rescue/restore/journal';
import { toText } from '../../system/bytes';
import { shortHash } from '../../system/file-hash';
import { sentencesOf, warningAbout, type Warning, type WarningKind } from '../../system/warning';
import { readLineage } from '../checkout/lineage';
import { pathInCopy } from '../checkout/paths';
import { describeChange } from '../steps/changes';
import { tipsOf } from '../steps/gone-work';
import { isStoredIn, usablePieces, type LastCopy, type Positions } from '../store/ledger';
import type { NewCopy, SeriesChange } from '../store/new-copy';
import { DESCRIPTION, GUIDE, MAX_GAPS, type Entry } from '../store/record';
import { CopyArchive } from './copy-archive';
import { carriedEditors, listEditors } from './editors';
import { hasMoved, optionsForCopy, type Gathered } from './gather';

/** These stay out on purpose, so a copy is whole without them. */
const BY_RULE: readonly WarningKind[] = ['new-secret', 'secret', 'ignored', 'outside', 'note'];

export interface Capture {
  next: NewCopy;
  /** The work that the copy does not hold as it is now, or that may not be sent, and why. */
  uncovered: Warning[];
  /** The paths of the large files that fit, and still have to be stored. */
  waiting: ReadonlySet<string>;
  /** The scan no longer holds for some of the files that were read, so the copy is of no one moment. */
  isMixed: boolean;
  /** Adds the entries that describe the copy, which only one that is kept needs. */
  describe: () => Promise<void>;
}

export const isGap = ({ kind }: Warning): boolean => !BY_RULE.includes(kind);

function fingerprintOf(entries: readonly Entry[], sites: readonly Site[], gaps: readonly Warning[]): string {
  const lines = entries
    .filter(({ staysHere }) => !staysHere)
    .map(({ name, mode, sha256, editor }) => `${editor?.name ?? name} ${mode} ${sha256}`);
  return shortHash(
    JSON.stringify([lines.sort(), sites.map(positionOf), gaps.map(({ kind, path }) => kind + path)]),
    16,
  );
}

async function packInto(
  archive: CopyArchive,
  carried: readonly Entry[],
  gathered: Gathered,
): Promise<Packed> {
  const { copies, work, survey, maxSize, sentSize, window = '' } = gathered;
  const { options, cacheFolder, identity } = copies;
  const packed = await pack(
    { selection: work.selection, unsaved: work.unsaved, options, onFile: () => undefined },
    {
      archive,
      // A rehearsal makes no folder, so there may be none of our own yet.
      spoolFolder: existsSync(cacheFolder) ? cacheFolder : tmpdir(),
      limit: maxSize,
      preferredLimit: sentSize,
      knownStats: survey.stats,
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
    gaps: gapsOf(work.selection, warnings),
  };
  return { ...packed, warnings, manifest };
}

/** Resolves to the real paths of those that the copy now holds as they are. No list or count of the rescue file has them. */
async function addPrivateFiles(
  archive: CopyArchive,
  { sites }: Packed,
  { copies, extra, survey, maxSize }: Gathered,
) {
  const { place, git } = copies.options;
  const held = new Set<string>();
  for (const { site, file, staysHere } of extra) {
    const name = `${sites.find((packed) => packed.site === site)?.folder}/files/${toText(file.path)}`;
    const source = sourceOf({ site, isRemote: place.givesNoEvents(site.path) }, file.path, { site, file });
    const fits = Number(survey.stats.get(file)?.size) <= maxSize;
    const progress = { signal: git.signal, onBytes: () => undefined };
    if (!(await archive.addFile(name, source, progress, fits, staysHere)).problem)
      held.add(source.path.toString());
  }
  return held;
}

function positionsOf({ copies, work }: Gathered): Positions {
  const { top } = copies.identity;
  const { sites, scan } = work.selection;
  const own = scan.sites.filter(({ path }) => sites.some((site) => site.path === path));
  const isDeleted = (file: ChangedFile) => file.replacesHead && !file.onDisk;
  return {
    tips: tipsOf(top, own, scan.sites),
    heads: sites.flatMap(({ path, git }) =>
      git ? [{ site: pathInCopy(top, path), commit: git.head, ref: git.headRef && toText(git.headRef) }] : [],
    ),
    deleted: sites.flatMap((site) =>
      site.files.filter(isDeleted).map((file) => pathInCopy(top, site.path, file.path)),
    ),
    worktrees: sites[0]?.git?.worktrees.filter((path) => path !== top) ?? [],
  };
}

function summarize(entries: Entry[], packed: Packed, last: LastCopy | undefined, gathered: Gathered) {
  const { copies, work, choices, lookedAt } = gathered;
  const { top, ownerName, workspace, repository, machine, isLinkedWorktree } = copies.identity;
  const { sites } = work.selection;
  const positions = positionsOf(gathered);
  const gaps = packed.warnings.filter(isGap);
  const { head = null, headRef = null } = sites[0]?.git ?? {};
  const summary = {
    madeAt: Date.now(),
    fingerprint: fingerprintOf(entries, sites, gaps),
    owner: ownerName,
    project: workspace.name,
    place: copies.options.place.name ?? copies.options.place.facts.host.host ?? 'This machine',
    folder: top,
    branch: headRef && toText(headRef).replace(/^refs\/heads\//, ''),
    head,
    counts: packed.manifest.counts,
    deleted: positions.deleted.length,
    ...describeChange(last, { entries, deleted: positions.deleted }),
    gaps: sentencesOf(gaps.slice(0, MAX_GAPS)),
    lacksCommits: packed.sites.some(
      ({ site, history }) => site.git && !history && site.commits.length + site.stashes.length > 0,
    ),
    restoredFrom: readLineage(top)?.restoredFrom ?? [],
    repository,
    machine,
    isLinkedWorktree,
    choices,
  };
  return {
    ...positions,
    entries,
    summary,
    lookedAt,
    isClean: false,
    isHalfRestored: unfinishedRestore(top) !== null,
  };
}

/** Asks git again about the files that changed after the scan, such as by a reset that ran meanwhile. */
async function isMixed(
  { changedSinceScan }: CopyArchive,
  { copies, work, lookedAt }: Gathered,
): Promise<boolean> {
  if (changedSinceScan.length === 0) return false;
  const { scan } = work.selection;
  const paths = changedSinceScan.map(({ site, file }) => join(site.path, toText(file.path)));
  const again =
    !scan.sites.some((site) => hasMoved(site, lookedAt)) &&
    (await rescanPaths(scan, paths, optionsForCopy(copies)));
  const isAsBefore = ({ site, file }: (typeof changedSinceScan)[number]) => {
    const files = again ? again.sites.find(({ path }) => path === site.path)?.files : undefined;
    return isDeepStrictEqual(
      file,
      files?.find(({ path }) => path === file.path),
    );
  };
  return !changedSinceScan.every(isAsBefore);
}

/** The caller adds the copy, or only looks at it. */
export async function capture(change: SeriesChange, gathered: Gathered, time: number): Promise<Capture> {
  const { copies, work, survey, lookedAt, window } = gathered;
  const { ledger } = change;
  const pieces = usablePieces(ledger);
  const editors = (ledger.last?.entries ?? []).filter((entry) => entry.editor && isStoredIn(pieces, entry));
  const scanned = new Set(work.selection.scan.sites.flatMap(({ files }) => files));
  const { isMirrored, identity } = copies;
  const archive = new CopyArchive(change, { top: identity.top, survey, scanned, lookedAt, time, isMirrored });
  const packed = await packInto(archive, carriedEditors(editors, window, work.isSecret), gathered);
  const heldHere = await addPrivateFiles(archive, packed, gathered);
  const mixed = await isMixed(archive, gathered);
  for (const { site, file } of mixed ? archive.changedSinceScan : [])
    if (survey.stats.has(file))
      packed.warnings.push(
        warningAbout(join(site.path, toText(file.path)), 'changed', 'changed while the copy was made'),
      );
  const next = { ...summarize(archive.listed, packed, ledger.last, gathered), time };
  const { tips, deleted, worktrees } = next;
  const description = {
    ...packed.manifest,
    createdAt: undefined,
    entries: undefined,
    tips,
    deleted,
    worktrees,
  };
  return {
    next,
    // Where the local history is the destination, what only it may hold is copied too.
    uncovered: packed.warnings.filter(
      ({ kind, path }) => kind !== 'note' && (isMirrored || !heldHere.has(path)),
    ),
    waiting: archive.waiting,
    isMixed: mixed,
    async describe() {
      await archive.addText(GUIDE, restoreGuide(packed.manifest));
      await archive.addText(DESCRIPTION, JSON.stringify(description));
    },
  };
}
