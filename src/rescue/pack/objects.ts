import type { Stats } from 'node:fs';
import { open, rm } from 'node:fs/promises';
import type { ChangedFile } from '../../at-risk/model';
import { inputLines, type RepositoryGit } from '../../git/repository-git';
import type { Bytes } from '../../system/bytes';
import { draftPath } from '../../system/drafts';
import { Fault } from '../../system/fault';
import { shortHash } from '../../system/file-hash';
import type { Archive, CopyProgress } from './copy-file';

/** These keep git's own memory flat, whatever the size of the files. */
const LIMITS = [
  'core.bigFileThreshold=8m',
  'core.packedGitLimit=64m',
  'core.packedGitWindowSize=8m',
  'pack.threads=1',
];
const PACK_OBJECTS = [
  ...LIMITS.flatMap((limit) => ['-c', limit]),
  'pack-objects',
  '--stdout',
  '-q',
  '--delta-base-offset',
];

/** Where the parts of a rescue go. */
export interface PackTarget {
  archive: Archive;
  /** Tar needs a size first, so a pack waits in this folder, beside the output: the temp folder may be memory. */
  spoolFolder: string;
  progress: CopyProgress;
  /** The most that the archive may cost. */
  limit: number;
  /** A smaller limit that the history keeps to where it can, so that it fits the place that it is sent on to. */
  preferredLimit?: number;
  /** What the files were like a moment ago. */
  knownStats?: ReadonlyMap<ChangedFile, Stats>;
}

export interface PackRequest {
  name: string;
  /** Bytes to put before the pack. */
  header?: Bytes;
  /** Object ids, or with `header` the commits to walk. */
  input: readonly string[];
}

/** Resolves to why git's pack is not in the archive, if it is not. A disk that can't be written is thrown. */
export async function addPack(
  git: RepositoryGit,
  request: PackRequest,
  target: PackTarget,
): Promise<Fault | undefined> {
  const { archive, spoolFolder, progress, limit } = target;
  const recipe = shortHash(JSON.stringify([request.header, request.input]));
  if (archive.reusePack?.(request.name, recipe, limit - archive.cost)) return undefined;
  const spoolPath = draftPath(spoolFolder);
  const spool = await open(spoolPath, 'wx+', 0o600);
  try {
    // With no name, the spool is gone even if this process is killed.
    await rm(spoolPath);
    let size = 0;
    let diskError: unknown;
    const isTooBig = () => archive.cost + size > limit;
    const onOutput = async (chunk: Bytes) => {
      size += chunk.length;
      await spool.appendFile(chunk, 'latin1').catch((error: unknown) => (diskError = error));
      return diskError || isTooBig() ? ('enough' as const) : undefined;
    };
    if (request.header) await onOutput(request.header);
    const args = request.header ? [...PACK_OBJECTS, '--revs'] : PACK_OBJECTS;
    const { failure } = await git.attempt(args, { input: inputLines(request.input), onOutput, timeoutMs: 0 });
    if (diskError) throw diskError as Error;
    if (failure !== null) return new Fault('unreadable', failure);
    if (isTooBig()) return new Fault('oversized', 'they are larger than the size limit');

    const isWhole = await archive.addPack(request.name, { file: spool, size, recipe }, progress);
    return isWhole ? undefined : new Fault('unreadable', 'their pack could not be read back');
  } finally {
    await spool.close();
  }
}
