// Adds copies, pins and marks to a series. All of it goes into the outbox, so none of it waits for a network.
import { randomBytes } from 'node:crypto';
import { PieceWriter } from './content';
import { discard, partsIn, recordsIn, usablePieces } from './ledger';
import type { KnownPart, LastCopy, Ledger, LocalStore, PinnedLoss } from './ledger';
import { timeText, type PartKind } from './names';
import { describeRecord, notePiecesOf } from './rebuild-ledger';
import {
  entryLine,
  goneLine,
  isLargeFile,
  recordText,
  type Entry,
  type Extent,
  type Summary,
} from './record';
import type { Vault } from './vault';

/** A list of entries that is shorter than this is written whole, with no base. */
const SHORT_LIST_BYTES = 2000;
const SCRAP_BYTES = 64_000;

export interface NewCopy extends Omit<LastCopy, 'time' | 'summary'> {
  summary: Omit<Summary, 'base'>;
  /** No work is left, and none is waiting to be restored. */
  isClean: boolean;
}

export const pinId = ({ time, loss }: Pick<PinnedLoss, 'time' | 'loss'>): string =>
  timeText(time) + (loss.cause === 'restore' ? '_restore' : '');

/** The runs that a large file may share. They are kept apart from all others, since they can be pruned apart. */
export function runsOfLargeFiles(ledger: Ledger): Extent[] {
  return [...usablePieces(ledger).values()].flatMap(({ large }) => large?.extents ?? []);
}

/** One change to a series, made while its ledger is locked. With no `local` store it is a dry run. */
export class SeriesChange {
  /** A clock that was set back must not make this copy look older than the last. */
  readonly time: number;
  readonly pieces: ReadonlyMap<string, KnownPart>;
  /** A piece stays while any copy needs any of it, so bulky files share none with source files, bundles or lists. */
  readonly smallFiles: PieceWriter;
  readonly bulkyFiles: PieceWriter;
  readonly otherEntries: PieceWriter;

  constructor(
    readonly ledger: Ledger,
    private readonly vault: Vault,
    private readonly local?: LocalStore,
  ) {
    const newest = partsIn(ledger).reduce(
      (time, part) => Math.max(time, part.kind === 'settled' ? 0 : part.time),
      0,
    );
    this.time = Math.max(
      Date.now(),
      newest + 1,
      (ledger.last?.time ?? 0) + 1,
      (ledger.lastLoss?.loss.at ?? 0) + 1,
    );
    this.pieces = usablePieces(ledger);
    const small = ledger.last?.entries.filter((entry) => !isLargeFile(entry)) ?? [];
    const runs = small
      .flatMap(({ extents }) => extents)
      .filter(({ piece }) => this.pieces.has(piece) && !this.isScrap(piece));
    this.smallFiles = this.writerFor(runs);
    this.bulkyFiles = this.writerFor(runs);
    this.otherEntries = this.writerFor(runs);
  }

  /** A writer for one large file, which its user must flush. */
  largeFile(): PieceWriter {
    return this.writerFor(runsOfLargeFiles(this.ledger));
  }

  /** A destination that takes one write a minute would get a piece for each edit in between, so they are made into one. */
  isWorthRepacking(entry: Entry): boolean {
    return !isLargeFile(entry) && entry.extents.some(({ piece }) => this.isScrap(piece));
  }

  async addCopy({ isClean, ...copy }: NewCopy): Promise<void> {
    await this.flush();
    const { ledger, time } = this;
    const lines = await this.linesFor(copy.entries);
    const summary = { ...copy.summary, base: ledger.base?.id ?? null };
    const record = await this.add(isClean ? 'clean' : 'copy', timeText(time), recordText(summary, lines));
    record.copy = describeRecord(summary);
    notePiecesOf(usablePieces(ledger), time, summary.base, copy.entries);
    ledger.last = { ...copy, summary, time };
    ledger.stored = [];
  }

  /** Pins the copy before a loss. A loss that this one joins had the same id, and is replaced. */
  async addPin(wanted: PinnedLoss): Promise<void> {
    const pinned = { ...wanted, time: this.timeToPin(wanted.time) };
    const id = pinId(pinned);
    const replaced = partsIn(this.ledger).filter(
      (part) => part.id === id && ['pin', 'undone'].includes(part.kind),
    );
    const part = await this.add('pin', id, JSON.stringify(pinned.loss));
    discard(
      this.ledger,
      replaced.filter(({ file }) => file !== part.file),
    );
    part.pin = { at: pinned.loss.at, isMinor: pinned.loss.isMinor };
    this.ledger.lastLoss = pinned;
  }

  async addMark(kind: 'undone' | 'settled', id: string): Promise<void> {
    if (!this.hasMark(kind, id)) await this.add(kind, id, '');
  }

  hasMark(kind: PartKind, id: string): boolean {
    return partsIn(this.ledger).some((part) => part.kind === kind && part.id === id);
  }

  /** Takes back the pieces that no copy has come to need. */
  async finish(): Promise<void> {
    await this.flush();
    discard(
      this.ledger,
      partsIn(this.ledger).filter(({ kind, isUnsent, span }) => kind === 'piece' && isUnsent && !span),
    );
  }

  /** The lines that differ from the base. A new base is written once the records since the last have cost as much. */
  private async linesFor(entries: readonly Entry[]): Promise<string[]> {
    const { ledger } = this;
    const lines = new Map(entries.map((entry) => [entry.name, entryLine(entry)]));
    const before = new Map(ledger.last?.entries.map((entry) => [entry.name, entryLine(entry)]));
    const differing = [...lines.keys(), ...before.keys()].filter(
      (name) => lines.get(name) !== before.get(name),
    );
    const changed = [...new Set([...(ledger.base?.changed ?? []), ...differing])];
    const delta = changed.map((name) => lines.get(name) ?? goneLine(name));
    const spent = (ledger.base?.spent ?? 0) + delta.join('\n').length;
    if (ledger.base && this.pieces.has(ledger.base.id) && spent < ledger.base.bytes) {
      ledger.base = { ...ledger.base, changed, spent };
      return delta;
    }
    const whole = `${[...lines.values()].join('\n')}\n`;
    delete ledger.base;
    if (whole.length < SHORT_LIST_BYTES) return [...lines.values()];
    const { id } = await this.add('piece', randomBytes(8).toString('hex'), whole);
    ledger.base = { id, bytes: whole.length, changed: [], spent: 0 };
    return [];
  }

  private async flush(): Promise<void> {
    await Promise.all([this.smallFiles, this.bulkyFiles, this.otherEntries].map((writer) => writer.flush()));
  }

  /** A copy that was refused or is damaged keeps nothing, so the last whole one before it is pinned, unless it is already. */
  private timeToPin(time: number): number {
    const whole = recordsIn(this.ledger).find((record) => record.time <= time && !record.isSuspect);
    return whole && !this.hasMark('pin', timeText(whole.time)) ? whole.time : time;
  }

  private isScrap(id: string): boolean {
    const piece = this.pieces.get(id);
    return Boolean(this.vault.destination.minIntervalMs && piece?.isUnsent && piece.bytes < SCRAP_BYTES);
  }

  private writerFor(stored: readonly Extent[]): PieceWriter {
    return new PieceWriter(
      stored,
      async (id, content) => void (this.local && (await this.add('piece', id, content))),
    );
  }

  private async add(kind: PartKind, id: string, content: Buffer | string): Promise<KnownPart> {
    const { stored, ...name } = await this.vault.seal(kind, id, content);
    await this.local?.hold(name.file, stored);
    this.ledger.obsolete = this.ledger.obsolete.filter(({ file }) => file !== name.file);
    return (this.ledger.parts[name.file] = { ...name, isUnsent: true });
  }
}
