import { createHash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { createGunzip, createGzip } from 'node:zlib';
import { extract, pack, type Header as TarHeader } from 'tar-stream';
import type { ArchiveEntry } from '../manifest';
import { costOf } from './cost';

export const CHUNK_SIZE = 256 * 1024;

type Header = Partial<Pick<TarHeader, 'mode' | 'mtime' | 'type' | 'linkname'>>;

/** zlib takes a turn of the thread pool for each write, so tar's small pieces are joined first. */
async function* joined(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let batch: Buffer[] = [];
  let size = 0;
  for await (const piece of pieces) {
    batch.push(piece);
    size += piece.length;
    if (size < CHUNK_SIZE) continue;
    yield Buffer.concat(batch);
    batch = [];
    size = 0;
  }
  yield Buffer.concat(batch);
}

/** Streams entries, one at a time, into a `.tar.gz`. */
export class ArchiveWriter {
  readonly entries: ArchiveEntry[] = [];
  /** An upper bound on the size of the file so far. */
  cost = 0;
  private readonly tar = pack();
  private readonly written: Promise<void>;
  private failure?: Error;

  constructor(file: FileHandle) {
    const writeAll = async (compressed: AsyncIterable<Buffer>) => {
      for await (const chunk of compressed) await file.appendFile(chunk);
    };
    const gzip = createGzip({ level: 3, chunkSize: CHUNK_SIZE });
    this.written = pipeline(joined(this.tar as AsyncIterable<Buffer>), gzip, writeAll).catch(
      (error: unknown) => {
        this.failure = error as Error;
        this.tar.destroy();
      },
    );
  }

  /** `chunks` must come to exactly `size` bytes. */
  async add(
    path: string,
    size: number,
    chunks: AsyncIterable<Buffer> | Iterable<Buffer>,
    header: Header = {},
  ): Promise<void> {
    const hash = createHash('sha256').update(header.linkname ?? '');
    try {
      const entry = this.tar.entry({ mode: 0o600, ...header, name: path, size });
      let wake = (): void => undefined;
      const closed = new Promise<void>((resolve) => entry.on('close', resolve)).then(() => wake());
      entry.on('drain', () => wake()).on('error', () => undefined);
      for await (const chunk of chunks) {
        hash.update(chunk);
        if (this.tar.destroyed) break;
        if (!entry.write(chunk)) await new Promise<void>((resolve) => (wake = resolve));
      }
      entry.end(undefined);
      await closed;
    } finally {
      if (this.tar.destroyed) await this.finish();
    }
    this.entries.push({ path, size, sha256: hash.digest('hex') });
    this.cost += costOf(path, size);
  }

  addText(path: string, text: string, encoding: 'utf8' | 'latin1' = 'utf8'): Promise<void> {
    const content = Buffer.from(text, encoding);
    return this.add(path, content.length, [content]);
  }

  /** The text is made twice, first for its size, so that it is never in memory as a whole. */
  addPieces(path: string, text: () => Iterable<string>): Promise<void> {
    let size = 0;
    for (const piece of text()) size += Buffer.byteLength(piece);
    return this.add(path, size, Readable.from(text(), { objectMode: false }));
  }

  /** Rejects with the cause when the file could not be written. */
  async finish(): Promise<void> {
    this.tar.finalize();
    await this.written;
    if (this.failure) throw this.failure;
  }

  async abandon(): Promise<void> {
    this.tar.destroy();
    await this.written;
  }
}

/** Reads the file back from disk, and fails unless it holds exactly `expected`. */
export async function verifyArchive(
  path: string,
  expected: readonly ArchiveEntry[],
  signal?: AbortSignal,
): Promise<void> {
  const tar = extract();
  let count = 0;
  tar.on('entry', (header, content, next) => {
    const hash = createHash('sha256').update(header.linkname ?? '');
    content.on('data', (chunk) => hash.update(chunk as Buffer)).on('error', () => undefined);
    content.on('end', () => {
      const entry = expected[count++];
      const intact = entry?.path === header.name && entry.sha256 === hash.digest('hex');
      next(intact ? undefined : new Error(`The rescue file failed its check at ${header.name}`));
    });
  });
  const source = createReadStream(path, { highWaterMark: CHUNK_SIZE });
  await pipeline(source, createGunzip({ chunkSize: CHUNK_SIZE }), tar, { signal });
  if (count !== expected.length) throw new Error('The rescue file failed its check: it ends early');
}
