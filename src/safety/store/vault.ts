// Turns content into stored parts and back: gzip, and then age where there is a key.
import { promisify } from 'node:util';
import { deflateRawSync, gunzip, gunzipSync, gzip } from 'node:zlib';
import { DamagedRescue } from '../../rescue/manifest';
import { inBatches } from '../../system/lists';
import type { Destination } from '../destinations/destination';
import type { PartSource } from '../destinations/joined';
import { canOpen, type Key } from './key';
import {
  isEncrypted,
  isRecord,
  namePart,
  seriesFolder,
  type PartKind,
  type PartName,
  type SeriesName,
} from './names';

/** At most this much is in memory on its way to or from a destination. Where each call starts a program, batches are larger. */
const BATCH_BYTES = { folder: 8e6, other: 16e6 };
const SAMPLE_BYTES = 16 * 1024;
/** Below this size, a turn of the thread pool costs more than the work. */
const QUICK_BYTES = 64 * 1024;

export interface SealedPart extends PartName {
  stored: Buffer;
}

function shrinks(content: Buffer): boolean {
  const samples = [0.2, 0.5, 0.8].map((at) => content.subarray(Math.floor(content.length * at)));
  return samples
    .map((rest) => rest.subarray(0, SAMPLE_BYTES))
    .some((sample) => deflateRawSync(sample, { level: 1 }).length < sample.length * 0.95);
}

/** One series' folder at a destination. */
export class Vault {
  readonly folder: string;

  constructor(
    readonly destination: Destination,
    readonly series: SeriesName,
    private readonly key: Key | null,
    private readonly source: PartSource = destination,
  ) {
    this.folder = seriesFolder(series);
  }

  get batchBytes(): number {
    return BATCH_BYTES[this.destination.kind === 'folder' ? 'folder' : 'other'];
  }

  /** Another series in the same place. */
  forSeries(series: SeriesName, source?: PartSource): Vault {
    return new Vault(this.destination, series, this.key, source);
  }

  canOpen(series: SeriesName): boolean {
    return canOpen(this.key, series);
  }

  pathOf({ file }: PartName): string {
    return `${this.folder}/${file}`;
  }

  /** What a record says of itself, so that one which was given another name is refused. */
  placeOf(time: number): string {
    return `${this.folder}/${time}`;
  }

  async seal(kind: PartKind, id: string, content: Buffer | string): Promise<SealedPart> {
    const plain = typeof content === 'string' ? Buffer.from(content) : content;
    const level = plain.length < QUICK_BYTES || shrinks(plain) ? 3 : 0;
    const packed = await promisify(gzip)(plain, { level, chunkSize: plain.length + 1024 });
    const stored = isEncrypted(this.series) ? await (this.key as Key).encrypt(packed) : packed;
    const digest =
      stored.length < QUICK_BYTES ? undefined : Buffer.from(await crypto.subtle.digest('SHA-256', stored));
    return { ...namePart(kind, id, stored, digest?.toString('hex')), stored };
  }

  /** Gives each part's content in turn: null when it is gone, and a `DamagedRescue` when it has changed. */
  async *read<Part extends PartName>(
    parts: readonly Part[],
  ): AsyncGenerator<[Part, Buffer | DamagedRescue | null]> {
    for (const batch of inBatches(parts, this.batchBytes, ({ bytes }) => bytes)) {
      const files = await this.source.get(batch.map((part) => this.pathOf(part)));
      for (const part of batch) {
        const stored = files.get(this.pathOf(part));
        yield [part, stored ? await this.open(part, stored) : null];
      }
    }
  }

  /** Records go last, so that a copy is never listed before its content, or before the pin on the copy that it follows. */
  put(parts: readonly SealedPart[]): Promise<void> {
    const group = (areRecords: boolean) =>
      new Map(
        parts.filter((part) => isRecord(part) === areRecords).map((part) => [this.pathOf(part), part.stored]),
      );
    return this.destination.put(group(false), group(true));
  }

  /** Pieces go last, so that no listed copy lacks its content. */
  async remove(parts: readonly PartName[]): Promise<void> {
    const inOrder = parts.toSorted((a, b) => Number(a.kind === 'piece') - Number(b.kind === 'piece'));
    if (parts.length > 0) await this.destination.remove(inOrder.map((part) => this.pathOf(part)));
  }

  private async open(part: PartName, stored: Buffer): Promise<Buffer | DamagedRescue> {
    const damage = () => new DamagedRescue(`its part ${part.file} is damaged`);
    if (namePart(part.kind, part.id, stored).file !== part.file) return damage();
    const key = isEncrypted(this.series) && this.key;
    try {
      const packed = key ? await key.decrypt(stored) : stored;
      const options = { chunkSize: Math.max(1024, packed.length) };
      return packed.length < QUICK_BYTES ? gunzipSync(packed) : await promisify(gunzip)(packed, options);
    } catch {
      return damage();
    }
  }
}
