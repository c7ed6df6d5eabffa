// Reads one version of a file into pieces, and tells whether it held still meanwhile.
import type { Stats } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import { statsOf, type Opened, type FileSource } from '../../rescue/pack/copy-file';
import { toFault } from '../../system/fault';
import { stampOf } from '../../system/stamp';
import { readableOf, startsAs, type PieceWriter, type Readable, type StoredContent } from '../store/content';
import type { Entry } from '../store/record';

/** A file system's clock is coarse, so a file this fresh can change again and keep its stamp. */
const TOO_FRESH_MS = { fineClock: 50, wholeSeconds: 2000 };

export function readableFile(file: FileHandle, size: number): Readable {
  return {
    size,
    async read(position, length) {
      const { buffer, bytesRead } = await file.read(Buffer.allocUnsafe(length), 0, length, position);
      return buffer.subarray(0, bytesRead);
    },
  };
}

function trustedStamp(stats: Stats, readAt: number): string | undefined {
  const tooFresh = stats.ctimeMs % 1000 === 0 ? TOO_FRESH_MS.wholeSeconds : TOO_FRESH_MS.fineClock;
  return Math.abs(readAt - stats.ctimeMs) > tooFresh ? stampOf(stats) : undefined;
}

/** Whether a file is an earlier version with more at its end, as a log is. */
export async function onlyGrew(source: FileSource, size: number, earlier: StoredContent): Promise<boolean> {
  if (size <= earlier.size) return false;
  const compare = (file: FileHandle) =>
    startsAs(readableFile(file, size), earlier).finally(() => file.close());
  return (await open(source.path).then(compare).catch(toFault)) === true;
}

export interface StoredVersion extends StoredContent, Pick<Entry, 'mode' | 'stamp'> {
  /** It changed while it was read, other than by growing, so this may be a version that it never had. */
  isTorn: boolean;
}

export async function readVersion(
  source: FileSource,
  { stats, file, link, content = Buffer.from(link ?? '') }: Opened,
  pieces: PieceWriter,
  earlier: Entry | undefined,
  signal?: AbortSignal,
): Promise<StoredVersion> {
  const readAt = Date.now();
  const stored = await pieces.add(
    file ? readableFile(file, stats.size) : readableOf(content),
    earlier?.extents,
    signal,
  );
  const after = await statsOf(source).catch(() => stats);
  const isSame = stampOf(after) === stampOf(stats);
  return {
    ...stored,
    mode: link === undefined ? stats.mode & 0o777 : 'link',
    stamp: isSame ? trustedStamp(stats, readAt) : undefined,
    isTorn: !isSame && !(await onlyGrew(source, after.size, stored)),
  };
}
