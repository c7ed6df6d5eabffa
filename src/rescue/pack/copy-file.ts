import { closeSync, constants, lstatSync, openSync, readSync, type Stats } from 'node:fs';
import { lstat, open, readlink, type FileHandle } from 'node:fs/promises';
import type { ChangedFile, Site } from '../../at-risk/model';
import { isUtf8, toText, type Bytes } from '../../system/bytes';
import { Fault, isAbsence, toFault } from '../../system/fault';
import type { WarningKind } from '../../system/warning';
import type { ArchiveEntry } from '../manifest';
import { SNIFFED, startsAsRescue } from '../sniff';

const READ_FLAGS = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;
/** A file up to this size costs several times less when it is read in one blocking call. */
const SMALL_FILE = 1e6;

export interface CopyProgress {
  signal?: AbortSignal;
  onBytes(count: number): void;
}

export interface FileSource {
  path: string | Buffer;
  /** It is on a mount that can stall, so this thread must not wait for it. */
  isRemote: boolean;
  /** Set for a file of a work tree. */
  origin?: { site: Site; file: ChangedFile };
}

export interface FileProblem {
  kind: WarningKind;
  /** Completes a sentence that starts with the file's path. */
  predicate: string;
}

export const TOO_BIG: FileProblem = {
  kind: 'too-big',
  predicate: 'does not fit the size limit, and is not in the rescue',
};

/** `stamp` is set once the file is in the archive; `problem` says what is missing or wrong. */
export interface FileOutcome {
  stamp?: string;
  problem?: FileProblem;
}

/** What work is packed into: a rescue file, or a safety copy. */
export interface Archive {
  readonly entries: ArchiveEntry[];
  /** An upper bound on the size of the rescue file so far. */
  readonly cost: number;
  addText(name: string, text: string, encoding?: 'utf8' | 'latin1'): Promise<void>;
  /** A source that can't be read, or that does not fit, is the copy's problem. An archive that can't be written is thrown. */
  addFile(name: string, source: FileSource, progress: CopyProgress, fits: boolean): Promise<FileOutcome>;
  /** Resolves to whether all of the pack could be read. `recipe` stands for what git made it from. */
  addPack(
    name: string,
    pack: { file: FileHandle; size: number; recipe: string },
    progress: CopyProgress,
  ): Promise<boolean>;
  /** Adds a pack that an earlier copy holds, if one has that recipe and it fits into `room`. */
  reusePack?(name: string, recipe: string, room: number): boolean;
}

export interface Opened {
  stats: Stats;
  link?: string;
  content?: Buffer;
  file?: FileHandle;
}

export async function statsOf({ path, isRemote }: FileSource): Promise<Stats> {
  return isRemote ? lstat(path) : lstatSync(path);
}

/** A file that has changed since `stats` were taken is found by the second look, as any later change is. */
function readWhole(path: string | Buffer, stats: Stats): Opened {
  const descriptor = openSync(path, READ_FLAGS);
  try {
    const buffer = Buffer.allocUnsafe(stats.size);
    return { stats, content: buffer.subarray(0, readSync(descriptor, buffer)) };
  } finally {
    closeSync(descriptor);
  }
}

async function openSource(source: FileSource): Promise<Opened> {
  const { path, isRemote } = source;
  const stats = await statsOf(source);
  if (stats.isFile())
    return stats.size <= SMALL_FILE && !isRemote
      ? readWhole(path, stats)
      : { stats, file: await open(path, READ_FLAGS) };
  if (!stats.isSymbolicLink()) throw new Fault('special', 'not a regular file');
  const target = (await readlink(path, 'latin1')) as Bytes;
  if (!isUtf8(target)) throw new Fault('unfamiliar', 'a symlink whose target is not UTF-8');
  return { stats, link: toText(target) };
}

/** An earlier rescue may hold secrets that this one was not asked for, and would grow with every copy. */
async function isRescueFile({ content, file }: Opened): Promise<boolean> {
  const start =
    content?.subarray(0, SNIFFED) ??
    (await file?.read(Buffer.alloc(SNIFFED), 0, SNIFFED, 0).catch(() => undefined))?.buffer;
  return startsAsRescue(start);
}

export function unreadable(fault: Fault): FileProblem {
  const predicate = isAbsence(fault)
    ? 'went away during the rescue, and is not in it'
    : `could not be read (${fault.code ?? fault.message}), and is not in the rescue`;
  return { kind: 'missing', predicate };
}

/** Opens a source for `write`, unless it can't be read or is no work. */
export async function withSource(
  source: FileSource,
  write: (opened: Opened) => Promise<FileOutcome>,
): Promise<FileOutcome> {
  const opened = await openSource(source).catch(toFault);
  if (opened instanceof Fault) return { problem: unreadable(opened) };
  try {
    if (await isRescueFile(opened))
      return { problem: { kind: 'note', predicate: 'is an earlier rescue, and was left out' } };
    return await write(opened);
  } finally {
    await opened.file?.close();
  }
}
