// Adds copies, pins, steps and marks to a series.
import { randomBytes } from 'node:crypto';
import { PieceWriter } from './content';
import {
  discard,
  partsIn,
  usablePieces,
  type KnownPart,
  type LastCopy,
  type Ledger,
  type PinnedLoss,
} from './ledger';
import { isRecord, timeText, type PartKind } from './names';
import { describeRecord, notePiecesOf } from './rebuild-ledger';
import {
  entryLine,
  goneLine,
  isLargeFile,
  recordText,
  type Entry,
  type Extent,
  type Loss,
  type Summary,
} from './record';
import { bytesIn } from './room';
import type { SealedPart, Vault } from './vault';

/** A list of entries that is shorter than this is written whole, with no base. */
const SHORT_LIST_BYTES = 2000;
const BULKY_FILE = 64_000;

export interface NewCopy extends Omit<LastCopy, 'summary'> {
  summary: Omit<Summary, 'base'>;
  /** No work is left, and none is waiting to be restored. */
  isClean: boolean;
}

/** Writes parts to the series' place. */
export type PartSink = (parts: readonly SealedPart[]) => Promise<void>;

export const pinId = ({ time, loss }: Pick<PinnedLoss, 'time' | 'loss'>): string =>
  timeText(time) + (loss.cause === 'restore' ? '_restore' : '');

/**
 * Finds a run of the last copy by its hash. Older runs are not built on, since they may go for room at any time.
 * Those of large files are kept apart from all others, since they can be pruned apart.
 */
export function runFinder(ledger: Ledger, ofLargeFiles: boolean): (hash: string) => Extent | undefined {
  let runs: Map<string, Extent> | undefined;
  const collect = () => {
    const [found, pieces] = [new Map<string, Extent>(), usablePieces(ledger)];
    for (const entry of [...(ledger.last?.entries ?? []), ...ledger.stored])
      for (const run of isLargeFile(entry) === ofLargeFiles ? entry.extents : [])
        if (pieces.has(run.piece)) found.set(run.hash, run);
    return found;
  };
  return (hash) => (runs ??= collect()).get(hash);
}

/** One change to a series, made while its ledger is locked. With no `sink` it is a dry run. */
export class SeriesChange {
  /** All that it has added. */
  readonly added: KnownPart[] = [];
  private unwritten: SealedPart[] = [];
  private writers = new Map<string, PieceWriter>();
  private finders?: Record<'large' | 'small', ReturnType<typeof runFinder>>;

  constructor(
    readonly ledger: Ledger,
    private readonly vault: Vault,
    private readonly sink?: PartSink,
  ) {}

  /**
   * A piece stays while any copy needs any of it, so a large file shares none with another file, and bulky files share
   * none with source files, bundles or lists. The user of a large file's writer must flush it.
   */
  writerFor({ path, size }: Pick<Entry, 'path' | 'size'>): PieceWriter {
    const finders = (this.finders ??= {
      large: runFinder(this.ledger, true),
      small: runFinder(this.ledger, false),
    });
    const store = async (id: string, content: Buffer) =>
      void (this.sink && (await this.add('piece', id, content)));
    if (isLargeFile({ path, size })) return new PieceWriter(finders.large, store);
    const kind = path === undefined ? 'no file' : size > BULKY_FILE ? 'bulky' : 'small';
    const writer = this.writers.get(kind) ?? new PieceWriter(finders.small, store);
    this.writers.set(kind, writer);
    return writer;
  }

  /** A record of the same time is replaced, as when a copy is sent again with what it lacked. */
  async addCopy({ isClean, ...copy }: NewCopy): Promise<void> {
    for (const writer of this.writers.values()) await writer.flush();
    [this.writers, this.finders] = [new Map<string, PieceWriter>(), undefined];
    const { ledger } = this;
    const { time, entries } = copy;
    const isLatest = time >= (ledger.last?.time ?? 0);
    const lines = isLatest ? await this.linesFor(entries) : entries.map(entryLine);
    const base = (isLatest && ledger.base?.id) || null;
    const summary = { ...copy.summary, of: this.vault.placeOf(time), base };
    const replaced = partsIn(ledger).filter((part) => isRecord(part) && part.time === time);
    // A destination may refuse to remove the earlier record, so the id says which of the two is the later.
    const revision = replaced.length > 0 ? `_${timeText(Date.now())}` : '';
    discard(ledger, replaced);
    const record = await this.add(
      isClean ? 'clean' : 'copy',
      timeText(time) + revision,
      recordText(summary, lines),
    );
    record.copy = describeRecord(summary);
    notePiecesOf(usablePieces(ledger), time, base, entries);
    if (isLatest) Object.assign(ledger, { last: { ...copy, summary }, stored: [] });
  }

  /** Pins the copy before a loss. A loss that this one joins had the same id, and is replaced. */
  async addPin(time: number, loss: Loss): Promise<void> {
    const part = await this.replace('pin', pinId({ time, loss }), JSON.stringify(loss));
    part.pin = { at: loss.at, isMinor: loss.isMinor };
  }

  /** Says what changed after the copy of that time, in place of what was said before. */
  async addStep(time: number, step: object): Promise<void> {
    await this.replace('step', timeText(time), JSON.stringify(step));
  }

  async addMark(kind: 'undone' | 'settled', id: string): Promise<void> {
    if (!this.has(kind, id)) await this.add(kind, id, '');
  }

  has(kind: PartKind, id: string): boolean {
    return partsIn(this.ledger).some((part) => part.kind === kind && part.id === id);
  }

  /** The bytes that `finish` would write. */
  get unwrittenBytes(): number {
    return bytesIn(this.unwritten);
  }

  /** Writes what is left, but for the pieces that no copy has come to need. */
  async finish(): Promise<void> {
    const { ledger } = this;
    const needless = this.added.filter(({ kind, span }) => kind === 'piece' && !span);
    const unwritten = new Set(this.unwritten.map(({ file }) => file));
    discard(ledger, needless);
    ledger.obsolete = ledger.obsolete.filter(({ file }) => !unwritten.has(file) && !ledger.parts[file]);
    this.unwritten = this.unwritten.filter(({ file }) => ledger.parts[file]);
    await this.write();
  }

  /** The lines that differ from the base. A new base is written once the records since the last have cost as much. */
  private async linesFor(entries: readonly Entry[]): Promise<string[]> {
    const { ledger } = this;
    const { base, last } = ledger;
    if (base && usablePieces(ledger).has(base.id)) {
      const byName = (list: readonly Entry[]) => new Map(list.map((entry) => [entry.name, entry]));
      const [before, after] = [byName(last?.entries ?? []), byName(entries)];
      const changed = new Set(base.changed);
      for (const [name, entry] of after) {
        const earlier = before.get(name);
        if (entry !== earlier && (!earlier || entryLine(earlier) !== entryLine(entry))) changed.add(name);
      }
      for (const name of before.keys()) if (!after.has(name)) changed.add(name);
      const lineOf = (name: string, entry = after.get(name)) => (entry ? entryLine(entry) : goneLine(name));
      const delta = Array.from(changed, (name) => lineOf(name));
      ledger.base = { ...base, changed: [...changed], spent: base.spent + delta.join('\n').length };
      if (ledger.base.spent < base.bytes) return delta;
    }
    const lines = entries.map(entryLine);
    const whole = `${lines.join('\n')}\n`;
    delete ledger.base;
    if (whole.length < SHORT_LIST_BYTES) return lines;
    const { id } = await this.add('piece', randomBytes(8).toString('hex'), whole);
    ledger.base = { id, bytes: whole.length, changed: [], spent: 0 };
    return [];
  }

  private async replace(kind: 'pin' | 'step', id: string, content: string): Promise<KnownPart> {
    const kinds = kind === 'pin' ? ['pin', 'undone'] : [kind];
    discard(
      this.ledger,
      partsIn(this.ledger).filter((part) => part.id === id && kinds.includes(part.kind)),
    );
    return this.add(kind, id, content);
  }

  private async add(kind: PartKind, id: string, content: Buffer | string): Promise<KnownPart> {
    const sealed = await this.vault.seal(kind, id, content);
    const { file, bytes, time } = sealed;
    const part = (this.ledger.parts[file] = { file, kind, id, bytes, time });
    this.added.push(part);
    this.unwritten.push(sealed);
    if (this.unwrittenBytes >= this.vault.batchBytes) await this.write();
    return part;
  }

  private async write(): Promise<void> {
    const parts = this.unwritten.splice(0);
    if (parts.length > 0) await this.sink?.(parts);
  }
}
