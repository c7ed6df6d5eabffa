// Gathers all that a capture needs.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import type { Scan, Site } from '../../at-risk/model';
import { scanAtRisk } from '../../at-risk/scan';
import { withSource } from '../../rescue/pack/copy-file';
import type { UnsavedEditor } from '../../rescue/pack/pack';
import { matcherFor, pathOf, type Choices as Flags } from '../../rescue/pack/selection';
import { attemptOr } from '../../system/fault';
import { isInside } from '../../system/paths';
import { dataFolder, stateFolder } from '../../system/state-folder';
import { warningAbout } from '../../system/warning';
import type { CheckoutCopies } from '../checkout/copies';
import { pathInCopy, pathOnDisk } from '../checkout/paths';
import { DISK_LIMITS } from '../destinations/destination';
import type { PieceWriter } from '../store/content';
import type { LargeFile } from '../store/large-files';
import type { Ledger } from '../store/ledger';
import type { CopyChoices, Entry } from '../store/record';
import { choicesOf } from './choices';
import { withoutCrowds } from './crowds';
import { privateFiles, type PrivateFile } from './private-files';
import { readVersion } from './read-version';
import { filterWork, type WorkToCopy } from './secret-filter';
import { surveyFiles, type ChangedContent, type Survey, type SurveyRequest } from './survey';

export interface TimedScan {
  scan: Scan;
  /** When it began, in milliseconds since 1970. */
  lookedAt: number;
}

export interface CopyInputs extends Flags {
  maxSize?: number;
  /** Only a window knows its editors. With none given, those of the last copy are carried. */
  unsaved?: { window: string; editors: readonly UnsavedEditor[] };
  /** A scan of the opened folder that is current, which spares another. */
  scanned?: TimedScan;
  /** Nothing says that the work has changed, so a destination that was checked lately is left alone. */
  isSweep?: boolean;
  /** The user has just chosen the destination, so it may start afresh. */
  isChosenAgain?: boolean;
  /** Copies went elsewhere or nowhere until now, so the destination gets none from before this one. */
  followsAnother?: boolean;
}

/** How much a capture may read and store now. */
export interface GatherMode extends Pick<SurveyRequest, 'inlineBytes' | 'isBeforeTool' | 'allowance'> {
  /** Each linked worktree has a copier or a hook of its own, so those outside the folder are not looked into. */
  skipsOuterWorktrees?: boolean;
}

export interface Gathered {
  copies: CheckoutCopies;
  work: WorkToCopy;
  extra: PrivateFile[];
  survey: Survey;
  choices: CopyChoices;
  lookedAt: number;
  /** The most that the local copy holds, and the most that the destination takes of it. */
  maxSize: number;
  sentSize: number;
  /** The window that the unsaved editors are from. */
  window?: string;
}

const MAX_SCANS = 3;

/** A reset that ran since the scan has put other content into files that the scan calls edited. */
export function hasMoved({ git }: Site, since: number): boolean {
  const index = git && join(git.repository.gitDir, 'index');
  const changedAt = index ? attemptOr(0, () => statSync(index).ctimeMs) : 0;
  return (
    (changedAt > since && changedAt <= Date.now() + 1) || (index !== undefined && existsSync(`${index}.lock`))
  );
}

/** No filter is run, since one could write into `.git`. */
export const optionsForCopy = ({ options }: CheckoutCopies): ScanOptions => ({ ...options, filters: false });

async function steadyScan(
  copies: CheckoutCopies,
  given: TimedScan | undefined,
  { skipsOuterWorktrees }: GatherMode,
) {
  const scan = async () => ({
    lookedAt: Date.now(),
    scan: await scanAtRisk([copies.root], { ...optionsForCopy(copies), skipsOuterWorktrees }),
  });
  let found = given ?? (await scan());
  for (
    let scans = 1;
    scans < MAX_SCANS && found.scan.sites.some((site) => hasMoved(site, found.lookedAt));
    scans++
  )
    found = await scan();
  return found;
}

/** An opened home folder holds our own history and ledgers, which are nobody's work and change with each copy. */
function withoutOurOwn(scan: Scan, { git }: ScanOptions): Scan {
  const ours = [stateFolder(git.env), dataFolder(git.env)];
  const thinned = new Map<Site | null, Site>();
  if (!scan.sites.some(({ path }) => ours.some((folder) => isInside(path, folder)))) return scan;
  for (const site of scan.sites) {
    const files = site.files.filter(
      ({ path }) => !ours.some((folder) => isInside(folder, pathOf(site, path))),
    );
    thinned.set(site, { ...site, files, parent: thinned.get(site.parent) ?? null });
  }
  return { ...scan, sites: [...thinned.values()] };
}

/** The unsaved editors and the included files of the last copy, which no scan lists. */
function carriedPaths({ last }: Ledger, top: string): string[] {
  return (last?.entries ?? []).flatMap(({ path = '', editor, isIncluded }) =>
    isIncluded ? [pathOnDisk(top, path).toString()] : (editor?.name ?? []),
  );
}

export async function gather(
  copies: CheckoutCopies,
  ledger: Ledger,
  inputs: CopyInputs,
  mode: GatherMode,
): Promise<Gathered> {
  const { root, options, key, identity, local, isMirrored } = copies;
  const { top } = identity;
  // A scan from before another writer's copy would make that one's newer work look lost.
  const isOlder = Number(inputs.scanned?.lookedAt) < Number(ledger.last?.lookedAt);
  const { scan: whole, lookedAt } = await steadyScan(copies, isOlder ? undefined : inputs.scanned, mode);
  let copied: Set<string | undefined> | undefined;
  const wasCopied = (path: string) =>
    (copied ??= new Set(ledger.last?.entries.map((entry) => entry.path))).has(path);
  const { scan, warnings } = withoutCrowds(withoutOurOwn(whole, options), (site, file) =>
    wasCopied(pathInCopy(top, site.path, file.path)),
  );
  const choices = choicesOf(copies, inputs);
  const work = await filterWork({
    ...choices,
    root,
    scan,
    editors: inputs.unsaved?.editors ?? [],
    carried: carriedPaths(ledger, top),
    isEncrypted: key !== null,
    stashes: ledger.stashes,
    options,
  });
  const { selection } = work;
  if (selection.sites.length === 0 && selection.warnings[0]) throw new Error(selection.warnings[0].sentence);
  selection.warnings.push(...warnings);

  const { keyFile, defaultKeyFile } = options.place.facts.declared.safetyCopies;
  const isExcluded = matcherFor(isMirrored ? [] : choices.exclude, [root]);
  const isRefused = (path: string) =>
    path === (keyFile ?? defaultKeyFile) || (isExcluded(path) && !wasCopied(pathInCopy(top, path)));
  const extra = privateFiles({ top, work, earlier: ledger.last?.entries ?? [], isRefused });
  // A writer that did not ask for an exclusion must not take the work for copied.
  const isExcludedUnasked = matcherFor(
    choices.exclude.filter((pattern) => !inputs.exclude?.includes(pattern)),
    [root],
  );
  for (const path of selection.otherLeftOut.filter(isExcludedUnasked))
    work.withheld.push(
      warningAbout(path, 'ignored', 'is not sent, as the destination was chosen with --exclude'),
    );
  const sentSize = copies.limits(inputs.maxSize).maxSize;
  const maxSize = isMirrored ? Math.max(sentSize, DISK_LIMITS.maxSize) : sentSize;
  const takesLargeFiles = await local.takesLargeFiles();
  const request = {
    ...mode,
    top,
    place: options.place,
    sites: selection.sites,
    extra,
    maxSize,
    takesLargeFiles,
  };
  const survey = await surveyFiles(ledger, request);
  return {
    copies,
    work,
    extra,
    survey,
    choices,
    lookedAt,
    maxSize,
    sentSize,
    window: inputs.unsaved?.window,
  };
}

async function readLargeFile(
  { source, path, earlier }: ChangedContent,
  pieces: PieceWriter,
  signal?: AbortSignal,
) {
  let entry: Entry | null = null;
  await withSource(source, async (opened) => {
    const { isTorn, ...version } = await readVersion(source, opened, pieces, earlier, signal);
    if (!isTorn)
      entry = {
        ...earlier,
        name: '',
        path,
        ...version,
        copiedAt: Date.now(),
        staleSince: undefined,
        isUnread: undefined,
      };
    return {};
  });
  return entry;
}

/** The large files at `paths`, the smallest first. */
export function largeFilesIn({ survey, copies }: Gathered, paths: ReadonlySet<string>): LargeFile[] {
  return survey.waiting
    .filter(({ path }) => paths.has(path))
    .sort((a, b) => a.cost - b.cost)
    .map((file) => ({
      newBytes: file.cost,
      read: (pieces) => readLargeFile(file, pieces, copies.options.git.signal),
    }));
}
