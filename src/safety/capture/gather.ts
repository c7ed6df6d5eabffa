// Gathers all that a capture needs, before the ledger is locked.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Scan, Site } from '../../at-risk/model';
import { scanAtRisk } from '../../at-risk/scan';
import { withSource } from '../../rescue/pack/copy-file';
import type { UnsavedEditor } from '../../rescue/pack/pack';
import type { Choices } from '../../rescue/pack/selection';
import { attemptOr } from '../../system/fault';
import type { CheckoutCopies } from '../checkout/copies';
import { pathOnDisk } from '../checkout/paths';
import type { PieceWriter } from '../store/content';
import type { LargeFile } from '../store/large-files';
import type { Ledger } from '../store/ledger';
import type { Entry } from '../store/record';
import type { CaptureRequest } from './capture';
import { readVersion } from './read-version';
import { filterWork } from './secret-filter';
import { surveyFiles, type ChangedContent } from './survey';

export interface TimedScan {
  scan: Scan;
  /** When it began, in milliseconds since 1970. */
  lookedAt: number;
}

export interface CopyInputs extends Choices {
  maxSize?: number;
  /** Only a window knows its editors. With none given, those of the last copy are carried. */
  unsaved?: { window: string; editors: readonly UnsavedEditor[] };
  /** A scan of the opened folder that is current, which spares another. */
  scanned?: TimedScan;
  /** Nothing says that the work has changed, so a destination that was checked lately is left alone. */
  isSweep?: boolean;
  /** The user has just chosen the destination, so it may start afresh. */
  isChosenAgain?: boolean;
  /** Writes a copy even of a checkout that has no work, so that it can be pinned. */
  isForced?: boolean;
}

const MAX_SCANS = 3;

/** A reset that ran since the scan has put other content into files that the scan calls edited. */
function hasMoved({ git }: Site, since: number): boolean {
  const index = git && join(git.repository.gitDir, 'index');
  const changedAt = index ? attemptOr(0, () => statSync(index).ctimeMs) : 0;
  return (
    (changedAt > since && changedAt <= Date.now() + 1) || (index !== undefined && existsSync(`${index}.lock`))
  );
}

async function steadyScan(
  { root, options }: CheckoutCopies,
  given: TimedScan | undefined,
): Promise<TimedScan> {
  // No filter is run, since one could write into `.git`.
  const scan = async () => ({
    lookedAt: Date.now(),
    scan: await scanAtRisk([root], { ...options, filters: false }),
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
  { inlineBytes, isOnline }: { inlineBytes: number; isOnline: boolean },
): Promise<CaptureRequest> {
  const { root, options, key, identity, writer } = copies;
  const { scan, lookedAt } = await steadyScan(copies, inputs.scanned);
  const include = [...options.place.facts.declared.safetyCopies.include, ...(inputs.include ?? [])];
  const editors = inputs.unsaved?.editors ?? [];
  const work = await filterWork({
    root,
    scan,
    include,
    exclude: inputs.exclude,
    editors,
    carried: carriedPaths(ledger, identity.top),
    isEncrypted: key !== null,
    options,
  });
  const [unread] = work.selection.warnings;
  if (work.selection.sites.length === 0 && unread) throw new Error(unread.sentence);
  const { maxSize, maxTotal } = copies.limits(inputs.maxSize);
  const allowance = (wanted: number) =>
    isOnline ? writer.room.allowance(wanted, maxTotal) : Promise.resolve(wanted);
  const survey = await surveyFiles(work, ledger, {
    top: identity.top,
    place: options.place,
    maxSize,
    inlineBytes,
    allowance,
  });
  return {
    copies,
    work,
    survey,
    lookedAt,
    maxSize,
    window: inputs.unsaved?.window,
    isForced: inputs.isForced,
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
      entry = { ...earlier, name: '', path, ...version, copiedAt: Date.now(), staleSince: undefined };
    return {};
  });
  return entry;
}

/** The large files at `paths`, the smallest first. */
export function largeFilesIn({ survey, copies }: CaptureRequest, paths: ReadonlySet<string>): LargeFile[] {
  return survey.waiting
    .filter(({ path }) => paths.has(path))
    .sort((a, b) => a.cost - b.cost)
    .map((file) => ({
      newBytes: file.cost,
      read: (pieces) => readLargeFile(file, pieces, copies.options.git.signal),
    }));
}
