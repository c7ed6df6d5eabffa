import { lstat, open, rename, rm, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import type { ScanOptions } from '../at-risk/look';
import { scanAtRisk } from '../at-risk/scan';
import { readWorkspace } from '../identity/workspace';
import type { RescueResult } from '../results';
import { draftPath, removeAbandonedDrafts } from '../system/drafts';
import { errorCode, errorMessage, Fault, toFault, whenAbsent } from '../system/fault';
import { realPath } from '../system/paths';
import { publishExclusively } from '../system/publish-file';
import { sentencesOf, type Warning } from '../system/warning';
import { manifestText } from './manifest';
import { verifyArchive } from './pack/archive';
import { RescueArchive } from './pack/rescue-archive';
import { pack, type Packed, type UnsavedEditor } from './pack/pack';
import { changesSince } from './pack/second-look';
import { select, type Choices, type Selection } from './pack/selection';
import { restoreGuide } from './restore/guide';

export interface Progress {
  step: string;
  files: number;
  totalFiles: number;
  bytes: number;
}

export interface WriteRequest {
  output: string;
  overwrite?: boolean;
  /** Git's signal cancels the rescue. */
  options: ScanOptions;
  unsaved?: readonly UnsavedEditor[];
  /** In bytes. */
  maxSize?: number;
  onProgress?: (progress: Progress) => void;
}

export interface Rescue {
  result: RescueResult;
  /** The result's warnings, each with its kind and path. */
  warnings: Warning[];
}

const isGap = ({ kind }: Warning) => kind !== 'note';

/** Looks for the work that a rescue of `roots` would hold. It runs no filter, since one could write into `.git`. */
export async function findWork(
  roots: readonly string[],
  choices: Choices,
  options: ScanOptions,
): Promise<Selection> {
  return select(await scanAtRisk(roots, { ...options, filters: false }), choices, options);
}

async function writeDraft(selection: Selection, request: WriteRequest, draft: string): Promise<Packed> {
  const { options, unsaved = [], maxSize = Infinity } = request;
  const { signal } = options.git;
  const progress: Progress = { step: 'Writing', files: 0, totalFiles: 0, bytes: 0 };
  const report = (change: Partial<Progress>) => request.onProgress?.({ ...Object.assign(progress, change) });
  const onFile = (totalFiles: number) => report({ files: progress.files + 1, totalFiles });
  const onBytes = (count: number) => report({ bytes: progress.bytes + count });

  const file = await open(draft, 'wx', 0o600);
  const archive = new RescueArchive(file);
  try {
    const target = { archive, spoolFolder: dirname(draft), progress: { signal, onBytes }, limit: maxSize };
    const packed = await pack({ selection, unsaved, options, onFile }, target);
    packed.warnings = packed.warnings.concat(await changesSince(selection, packed.sites, options));
    const unread = packed.warnings.find(({ kind }) => kind === 'missing' || kind === 'unchecked');
    const isEmpty = archive.entries.every(({ path }) => /^repositories\/\d+\/refs$/.test(path));
    if (isEmpty && (unread || selection.sites.length === 0))
      throw new Error(unread?.sentence ?? 'There is nothing to rescue');

    const [root] = selection.scan.roots;
    const manifest = {
      ...packed.manifest,
      warnings: sentencesOf(packed.warnings),
      workspace: root === undefined ? undefined : await readWorkspace(root, options.git),
    };
    await archive.addText('RESTORE.md', restoreGuide(manifest));
    await archive.addPieces('manifest.json', () => manifestText(manifest));
    await archive.finish();
    await file.sync();
    report({ step: 'Checking' });
    await verifyArchive(draft, archive.entries, signal);
    return packed;
  } finally {
    await archive.abandon();
    await file.close();
  }
}

function explain(error: unknown, { output, options }: WriteRequest): Error {
  const code = options.git.signal?.aborted ? 'ABORT_ERR' : errorCode(error);
  const messages: Record<string, string> = {
    ABORT_ERR: 'The rescue was cancelled',
    EEXIST: `${output} already exists`,
    ENOSPC: `The disk that holds ${dirname(output)} is full`,
    ENOENT: `The folder ${dirname(output)} does not exist`,
    EACCES: `The folder ${dirname(output)} cannot be written`,
    EROFS: `The folder ${dirname(output)} is read-only`,
  };
  const message = `${messages[String(code)] ?? errorMessage(error)}. No rescue file was written.`;
  return Object.assign(new Error(message, { cause: error }), {
    code,
    ...(code === 'ABORT_ERR' && { name: 'AbortError' }),
  });
}

/** The real path to write to. A device or a folder is never replaced, and a file only when that was asked for. */
async function checkOutput({ output, overwrite }: WriteRequest): Promise<string> {
  const path = join(realPath(dirname(output)), basename(output));
  if ((await stat(path).catch(whenAbsent(null)))?.isFile() === false)
    throw new Error(`${output} is not a regular file`);
  if (!overwrite && (await lstat(path).catch(whenAbsent(null))))
    throw new Fault('unreadable', 'exists', 'EEXIST');
  return path;
}

function resultOf(
  selection: Selection,
  warnings: Warning[],
  written: Pick<RescueResult, 'output' | 'bytes' | 'counts'>,
): Rescue {
  const { ignoredLeftOut, otherLeftOut } = selection;
  const result = {
    ...written,
    complete: !warnings.some(isGap),
    warnings: sentencesOf(warnings),
    ignoredLeftOut,
    otherLeftOut,
  };
  return { result, warnings };
}

/**
 * Writes a selection to one file. `choose` runs once the output is known to be usable. The file gets its
 * name only when it is whole and checked, so nothing else can look like a rescue.
 */
export async function writeRescue(
  choose: () => Promise<Selection> | Selection,
  request: WriteRequest,
): Promise<Rescue> {
  let draft: string | undefined;
  try {
    const output = await checkOutput(request);
    await removeAbandonedDrafts(dirname(output));
    request.onProgress?.({ step: 'Looking for work at risk', files: 0, totalFiles: 0, bytes: 0 });
    const selection = await choose();
    draft = draftPath(dirname(output));
    const { manifest, warnings } = await writeDraft(selection, request, draft);
    const { size } = await stat(draft);
    request.options.git.signal?.throwIfAborted();
    if (request.overwrite) await rename(draft, output);
    else publishExclusively(draft, output);
    const aboutOthers = warnings.filter(({ path, kind }) => kind !== 'note' || path !== output);
    return resultOf(selection, aboutOthers, { output: request.output, bytes: size, counts: manifest.counts });
  } catch (error) {
    if (draft) await rm(draft, { force: true }).catch(toFault);
    throw explain(error, request);
  }
}
