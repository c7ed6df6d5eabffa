// Cuts content into runs, and gathers the runs that the series lacks into pieces.
import { createHash, randomBytes } from 'node:crypto';
import { shortHash } from '../../system/file-hash';
import { sumOf } from '../../system/lists';
import type { Entry, Extent } from './record';

const PIECE_BYTES = 4 * 1024 * 1024;
const SHORTEST_RUN = 32 * 1024;
/** A file that grows gets one short run for each copy. This many of them are joined into one. */
const TAILS_JOINED = 32;

/** Random access to some bytes. A read past their end gives fewer than were asked for. */
export interface Readable {
  size: number;
  read(position: number, length: number): Buffer | Promise<Buffer>;
}

export type StoredContent = Pick<Entry, 'size' | 'sha256' | 'extents'>;

/** Takes a finished piece. */
export type PieceSink = (id: string, content: Buffer) => Promise<void>;

const runHash = (run: Buffer) => shortHash(run, 24);
const newPieceId = () => randomBytes(8).toString('hex');

export const readableOf = (content: Buffer): Readable => ({
  size: content.length,
  read: (position, length) => content.subarray(position, position + length),
});

/** About a sixteenth of the file, and a power of two, so that a change in place leaves the other cuts where they were. */
function runLength(size: number): number {
  return Math.min(PIECE_BYTES, Math.max(SHORTEST_RUN, 2 ** Math.floor(Math.log2(size / 16))));
}

/** The runs of the earlier version that are worth keeping: all but a long row of short ones at its end. */
function withoutShortTails(extents: readonly Extent[], size: number): readonly Extent[] {
  const tails = extents.slice(-TAILS_JOINED).map(({ length }) => length);
  const isWorthJoining =
    tails.length === TAILS_JOINED &&
    Math.max(...tails) < Math.min(runLength(size) / 2, sumOf(tails, Number) / 8);
  return isWorthJoining ? extents.slice(0, -TAILS_JOINED) : extents;
}

/** The lengths of the earlier version's last runs that `source` still ends with, after position `from`. */
async function commonEnd(source: Readable, earlier: readonly Extent[], from: number): Promise<number[]> {
  const lengths: number[] = [];
  let end = source.size;
  for (const { length, hash } of earlier.toReversed()) {
    if (end - length < from || runHash(await source.read(end - length, length)) !== hash) break;
    lengths.unshift(length);
    end -= length;
  }
  return lengths;
}

/** The runs of `source`, cut as the earlier version was wherever its start or its end is unchanged. */
async function* runsOf(source: Readable, earlier: readonly Extent[]): AsyncGenerator<[Buffer, string]> {
  let at = 0;
  for (const { length, hash } of withoutShortTails(earlier, source.size)) {
    const run = at + length <= source.size && (await source.read(at, length));
    if (!run || runHash(run) !== hash) break;
    yield [run, hash];
    at += length;
  }
  const ending = await commonEnd(source, earlier, at);
  const [step, middle] = [runLength(source.size), source.size - at - sumOf(ending, Number)];
  const cuts = Array.from({ length: Math.ceil(middle / step) }, (_, index) =>
    Math.min(step, middle - index * step),
  );
  for (const length of [...cuts, ...ending]) {
    const run = await source.read(at, length);
    if (run.length > 0) yield [run, runHash(run)];
    at += length;
  }
}

/**
 * The runs of a git pack, in which one more commit moves all else. They end where a hash of the last 32 bytes starts
 * with enough zeros, so the same objects are cut in the same places.
 */
async function* runsByContent(source: Readable): AsyncGenerator<[Buffer, string]> {
  const bits = Math.min(20, Math.max(14, Math.floor(Math.log2(source.size / 256))));
  for (let at = 0; at < source.size;) {
    const block = await source.read(at, PIECE_BYTES);
    if (block.length === 0) return;
    let [start, rolling] = [0, 0];
    for (let end = 1; end <= block.length; end++) {
      rolling = ((rolling << 1) + Math.imul((block[end - 1] as number) + 1, 0x9e3779b1)) | 0;
      const isCut = rolling >>> (32 - bits) === 0 && end - start > 2 ** (bits - 2);
      // A block's last run is read again with the next block, unless it is all that there is.
      if (!isCut && (end < block.length || (start > 0 && at + end < source.size))) continue;
      const run = block.subarray(start, end);
      yield [run, runHash(run)];
      start = end;
    }
    at += start;
  }
}

/** Whether `source` still has the first and last runs of an earlier version in place, as a file that only grew does. */
export async function startsAs(source: Readable, { extents, size }: StoredContent): Promise<boolean> {
  const holds = async (extent: Extent | undefined, at: (length: number) => number) =>
    !extent || runHash(await source.read(at(extent.length), extent.length)) === extent.hash;
  return (await holds(extents[0], () => 0)) && holds(extents.at(-1), (length) => size - length);
}

export class PieceWriter {
  private piece = { id: newPieceId(), bytes: 0, runs: [] as Buffer[] };
  private sinking?: Promise<void>;
  private readonly added = new Map<string, Extent>();

  /** `findStored` gives a run that the series has, by its hash, so that it need not be stored again. */
  constructor(
    private readonly findStored: (hash: string) => Extent | undefined,
    private readonly sink: PieceSink,
  ) {}

  /** The extents may point into a piece that only `flush` finishes. */
  add(source: Readable, earlier: readonly Extent[] = [], signal?: AbortSignal): Promise<StoredContent> {
    return this.addRuns(runsOf(source, earlier), signal);
  }

  addPack(source: Readable): Promise<StoredContent> {
    return this.addRuns(runsByContent(source));
  }

  /** The run with that hash, if the series has it. */
  find(hash: string): Extent | undefined {
    return this.added.get(hash) ?? this.findStored(hash);
  }

  /** Stores one run, unless the series has it. */
  async addRun(run: Buffer, hash: string): Promise<Extent> {
    return this.find(hash) ?? this.append(run, hash);
  }

  async flush(): Promise<void> {
    await this.handOver();
    await this.sinking;
  }

  private async addRuns(runs: AsyncIterable<[Buffer, string]>, signal?: AbortSignal): Promise<StoredContent> {
    const [whole, extents] = [createHash('sha256'), [] as Extent[]];
    for await (const [run, hash] of runs) {
      signal?.throwIfAborted();
      whole.update(run);
      extents.push(await this.addRun(run, hash));
    }
    return { size: sumOf(extents, ({ length }) => length), sha256: whole.digest('hex'), extents };
  }

  /** One piece is compressed and written while the next is read. */
  private async handOver(): Promise<void> {
    const { id, runs } = this.piece;
    this.piece = { id: newPieceId(), bytes: 0, runs: [] };
    await this.sinking;
    if (runs.length === 0) return;
    this.sinking = this.sink(id, runs.length === 1 ? (runs[0] as Buffer) : Buffer.concat(runs));
    // Its failure is thrown by the next call.
    this.sinking.catch(() => undefined);
  }

  private async append(run: Buffer, hash: string): Promise<Extent> {
    const { piece } = this;
    const extent = { piece: piece.id, offset: piece.bytes, length: run.length, hash };
    piece.runs.push(run);
    piece.bytes += run.length;
    this.added.set(hash, extent);
    if (piece.bytes >= PIECE_BYTES) await this.handOver();
    return extent;
  }
}
