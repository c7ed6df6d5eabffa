// Writes one series in one place: the local history, or a destination. All processes on the machine share its ledger.
import { join } from 'node:path';
import { isLocked, withLock } from '../../system/lock';
import { DestinationFull } from '../destinations/destination';
import { catalogOf, partsAmong, type ListedSeries } from './catalog';
import { discard, isWithin, partsIn, type KnownPart, type Ledger, type LedgerFile } from './ledger';
import { LAYOUT } from './names';
import { SeriesChange } from './new-copy';
import { reconcile } from './reconcile';
import { expiredParts } from './retention';
import { bytesIn, Room, SURVEY_LASTS_MS } from './room';
import type { SealedPart, Vault } from './vault';

/** A destination that prunes late waits for this many obsolete parts. */
const LATE_PRUNING = 20;

export interface WriterOptions {
  ledger: LedgerFile;
  /** The folder for its locks. */
  locks: string;
  maxTotal: number;
  /** The owners whose series share `maxTotal`. All do in the local history, where this is unset. */
  owners?: readonly string[];
  /** Ends a wait for another writer. */
  signal: () => AbortSignal | undefined;
}

export class SeriesWriter {
  constructor(
    readonly vault: Vault,
    readonly options: WriterOptions,
  ) {}

  /** The ledger as its last writer left it. */
  read(): Ledger {
    return this.options.ledger.read();
  }

  save(ledger: Ledger): void {
    this.options.ledger.write(ledger);
  }

  /** The next writer learns the series anew. */
  forget(): void {
    this.options.ledger.remove();
  }

  /** Runs `action` while no other writer does so for the same purpose. */
  exclusively<T>(purpose: 'writing' | 'large-files', action: () => Promise<T>): Promise<T> {
    return withLock(join(this.options.locks, purpose), action, this.options.signal());
  }

  roomFor(ledger: Ledger): Room {
    return new Room(this.vault, ledger, this.options);
  }

  /** Brings `ledger` into line with the series. Now and then it looks at all series, and resolves to them. */
  async check(ledger: Ledger, isThorough = false): Promise<ListedSeries[] | undefined> {
    const { destination, folder } = this.vault;
    const isWide = isThorough || !isWithin(SURVEY_LASTS_MS, ledger.others?.at);
    const files = await destination.list(isWide ? LAYOUT : folder, folder);
    await reconcile(ledger, this.vault, partsAmong(files, folder));
    const catalog = isWide ? catalogOf(files, this.options.owners ?? [this.vault.series.owner]) : undefined;
    if (catalog) this.roomFor(ledger).noteOthers(catalog);
    return catalog;
  }

  /** The ledger as the series is now, with nothing written. */
  async peek(): Promise<Ledger> {
    const ledger = this.read();
    await this.confirm(ledger, []);
    return ledger;
  }

  /** Starts a change. Without `room`, nothing is removed to make space for it. */
  begin(ledger: Ledger, room?: Room): SeriesChange {
    return new SeriesChange(ledger, this.vault, (parts) => this.put(parts, room));
  }

  /** A change that writes nothing. */
  rehearse(ledger: Ledger): SeriesChange {
    return new SeriesChange(ledger, this.vault);
  }

  /** Writes the rest of a change, and makes sure that all of it is listed. */
  async commit(change: SeriesChange): Promise<void> {
    const { ledger } = change;
    await change.finish();
    const written = change.added.filter(({ file }) => ledger.parts[file]);
    if (written.length === 0) return;
    await this.confirm(ledger, written);
    if (!written.every(({ file }) => ledger.parts[file] && !ledger.parts[file].isDamaged))
      throw new NotKept(`${this.vault.destination.label} took the copy, but does not list all of it`);
    // Only a confirmed write uses up a paced destination's turn, so one that was cut off is made again at once.
    ledger.writtenAt = Date.now();
  }

  /** Makes one change that prunes nothing. */
  add(make: (change: SeriesChange) => Promise<unknown>): Promise<void> {
    return this.exclusively('writing', () => this.addWhileLocked(make));
  }

  async addWhileLocked(make: (change: SeriesChange) => Promise<unknown>): Promise<void> {
    const change = this.begin(await this.peek());
    await make(change);
    await this.commit(change);
    this.save(change.ledger);
  }

  /** Thins the series and keeps it within its limit. Resolves to what the user should be told. */
  async prune(ledger: Ledger, room: Room): Promise<string[]> {
    const { label, prunesLate } = this.vault.destination;
    discard(ledger, [...expiredParts(ledger), ...this.straysIn(ledger)]);
    const isOver = !(await room.make(-(await room.left()).inTotal));
    const isPutOff = prunesLate && ledger.obsolete.length < LATE_PRUNING;
    const refuses = !isPutOff && !(await room.removeObsolete());
    const troubles = [
      isOver && `Your copies in ${label} exceed safetyCopies.maxTotal. Commits and edits are still copied`,
      refuses &&
        `${label} refuses to delete old copies, so they pile up there. Allow deleting, or clear them out yourself`,
    ].filter((sentence) => sentence !== false);
    const fresh = troubles.filter((sentence) => !ledger.told?.includes(sentence));
    ledger.told = troubles;
    const taken = room.takenFromPins.map(
      (path) => `To make room in ${label}, the lost file ${path} can no longer be brought back`,
    );
    return [...taken, ...fresh];
  }

  /** Makes room before a write where the free space is known, and else once the place says that it is full. */
  async put(parts: readonly SealedPart[], room?: Room): Promise<void> {
    const { destination } = this.vault;
    const lack = bytesIn(parts) - ((await destination.freeBytes?.()) ?? Infinity);
    if (lack > 0 && !(await room?.make(lack))) throw new DestinationFull(`${destination.label} is full`);
    await this.vault.put(parts).catch(async (error: unknown) => {
      if (!(error instanceof DestinationFull) || !(await room?.make(bytesIn(parts)))) throw error;
      await this.vault.put(parts);
    });
  }

  /** The next copy then leaves out its largest files, in place of failing in the same way. */
  noteFull(refusedBytes: number): Promise<void> {
    const quota = { bytes: refusedBytes / 2, at: Date.now() };
    return this.exclusively('writing', () => Promise.resolve(this.save({ ...this.read(), quota })));
  }

  /** Lists the series, in which `written` should now be. */
  async confirm(ledger: Ledger, written: readonly KnownPart[]): Promise<void> {
    const { destination, folder } = this.vault;
    await reconcile(ledger, this.vault, partsAmong(await destination.list(folder, folder), folder), written);
  }

  /** The pieces that a killed writer left. While a large file is being stored, its pieces look the same. */
  private straysIn(ledger: Ledger): KnownPart[] {
    const awaited = new Set(ledger.stored.flatMap(({ extents }) => extents.map(({ piece }) => piece)));
    const strays = partsIn(ledger).filter(
      ({ kind, span, id }) => kind === 'piece' && !span && !awaited.has(id),
    );
    return strays.length > 0 && isLocked(join(this.options.locks, 'large-files')) ? [] : strays;
  }
}

/** A write seemed to work, and did not. Another try may. */
export class NotKept extends Error {}
