// Packs work into a rescue file.
import type { FileHandle } from 'node:fs/promises';
import { stampOf } from '../../system/stamp';
import { ArchiveWriter, CHUNK_SIZE } from './archive';
import {
  TOO_BIG,
  withSource,
  type Archive,
  type FileOutcome,
  type CopyProgress,
  type FileSource,
} from './copy-file';

/** Tar has been told the size already, so a file that ends early is filled up with zeros. */
async function* exactly(size: number, file: FileHandle, progress: CopyProgress, onShort: () => void) {
  for (let position = 0; position < size;) {
    progress.signal?.throwIfAborted();
    const buffer = Buffer.alloc(Math.min(CHUNK_SIZE, size - position));
    const read = await file.read(buffer, 0, buffer.length, position).then(
      ({ bytesRead }) => bytesRead,
      () => 0,
    );
    if (read === 0) onShort();
    const chunk = buffer.subarray(0, read || buffer.length);
    position += chunk.length;
    progress.onBytes(chunk.length);
    yield chunk;
  }
}

export class RescueArchive extends ArchiveWriter implements Archive {
  async addFile(
    name: string,
    source: FileSource,
    progress: CopyProgress,
    fits: boolean,
  ): Promise<FileOutcome> {
    if (!fits) return { problem: TOO_BIG };
    return withSource(source, async ({ stats, file, link, content = Buffer.alloc(0) }) => {
      const copy: FileOutcome = { stamp: stampOf(stats) };
      const header = {
        mode: stats.mode & 0o777,
        mtime: stats.mtime,
        ...(link && { type: 'symlink' as const, linkname: link }),
      };
      const predicate = 'changed or failed while it was read, so its copy is incomplete';
      const onShort = () => (copy.problem = { kind: 'changed', predicate });
      if (file) await this.add(name, stats.size, exactly(stats.size, file, progress, onShort), header);
      else await this.add(name, content.length, [content], header);
      progress.onBytes(content.length);
      return copy;
    });
  }

  async addPack(
    name: string,
    { file, size }: { file: FileHandle; size: number },
    progress: CopyProgress,
  ): Promise<boolean> {
    let isWhole = true;
    await this.add(
      name,
      size,
      exactly(size, file, progress, () => (isWhole = false)),
    );
    return isWhole;
  }
}
