// The one writer of a series, which every process on the machine shares through the local store.
import { inBatches } from '../../system/lists';
import { DestinationFull, type Destination } from '../destinations/destination';
import { catalogOf, partsAmong, type ListedSeries } from './catalog';
import type { Key } from './key';
import {
  discard,
  isWithin,
  partsIn,
  recordsIn,
  type KnownPart,
  type Ledger,
  type LocalStore,
} from './ledger';
import { isEncrypted, isRecord, LAYOUT, seriesFolder, type SeriesName } from './names';
import { SeriesChange } from './new-copy';
import { rebuildLedger } from './rebuild-ledger';
import { adopt, checkLastCopy, reconcile, unknownParts } from './reconcile';
import { expiredParts, partsOnlyOf, supersededParts } from './retention';
import { bytesIn, othersOfOwner, Room, SURVEY_LASTS_MS } from './room';
import { SeriesReader } from './series-reader';
import { BATCH_BYTES, Vault, type SealedPart } from './vault';

/** A destination that prunes late waits for this many obsolete parts. */
const LATE_PRUNING = 20;

export class SeriesWriter {
  readonly room: Room;

  /** `machine` is what this running machine calls itself in a record. */
  constructor(
    readonly destination: Destination,
    private readonly key: Key | null,
    readonly local: LocalStore,
    private readonly machine: string,
  ) {
    this.room = new Room(destination, key, local);
  }

  vaultOf(series: SeriesName): Vault {
    return new Vault(this.destination, series, this.key);
  }

  /** Adds to the series with no call to the destination. */
  change<T>(make: (change: SeriesChange) => Promise<T>): Promise<T> {
    return this.local.update(async (ledger) => {
      const change = new SeriesChange(ledger, this.vaultOf(ledger.series), this.local);
      const result = await make(change);
      await change.finish();
      // Copies that can't be sent are thinned too, so that the outbox stays bounded.
      const needless = this.destination.minIntervalMs ? supersededParts(ledger) : expiredParts(ledger);
      discard(
        ledger,
        needless.filter(({ isUnsent }) => isUnsent),
      );
      return result;
    });
  }

  /** The same with nothing written anywhere. */
  rehearse<T>(ledger: Ledger, make: (change: SeriesChange) => Promise<T>): Promise<T> {
    return make(new SeriesChange(structuredClone(ledger), this.vaultOf(ledger.series)));
  }

  /** The ledger as a check would leave it, with nothing written. */
  async peek(): Promise<Ledger> {
    const ledger = structuredClone(await this.local.read());
    const folder = seriesFolder(ledger.series);
    const listing = partsAmong(await this.destination.list(folder, folder), folder);
    if (unknownParts(ledger, listing).some(isRecord))
      adopt(
        ledger,
        await rebuildLedger(new SeriesReader(this.vaultOf(ledger.series), listing)),
        this.machine,
      );
    reconcile(ledger, listing, Object.keys(ledger.parts), false);
    return ledger;
  }

  /** Compares the ledger with what the destination holds. `isThorough` looks at the other series too. */
  check(isThorough = false): Promise<void> {
    return this.local.exclusively('sending', () => this.compare(isThorough));
  }

  /** Sends the outbox, confirms it and prunes. Resolves to what the user should be told. */
  send(maxTotal: number): Promise<string[]> {
    return this.local.exclusively('sending', async () => {
      const files = (await this.unsent()).map(({ file }) => file);
      if (files.length === 0) return [];
      await this.deliver(new Set(files), maxTotal).catch((error: unknown) => this.giveUp(error));
      const pruned = await this.local.update((ledger) => {
        // Only a confirmed write uses up a paced destination's turn, so one that was cut off is made again at once.
        ledger.sentAt = Date.now();
        discard(ledger, expiredParts(ledger));
        return ledger;
      });
      return this.prune(pruned, maxTotal);
    });
  }

  /** Writes parts that the outbox does not hold, and makes room for them once if the destination is full. */
  async putWithRoom(series: SeriesName, parts: readonly SealedPart[], takesPins: boolean): Promise<void> {
    const put = () => this.vaultOf(series).put(parts);
    await put().catch(async (error: unknown) => {
      if (!(error instanceof DestinationFull) || !(await this.room.make(bytesIn(parts), takesPins)))
        throw error;
      await put();
    });
  }

  /** The next copy then leaves out its largest files, in place of failing in the same way. */
  noteFull(refusedBytes: number): Promise<unknown> {
    return this.local.update((ledger) => (ledger.quota = { bytes: refusedBytes / 2, at: Date.now() }));
  }

  private async unsent(): Promise<KnownPart[]> {
    return partsIn(await this.local.read()).filter(({ isUnsent }) => isUnsent);
  }

  private async deliver(files: ReadonlySet<string>, maxTotal: number): Promise<void> {
    const due = async () => (await this.unsent()).filter(({ file }) => files.has(file));
    const { onDisk } = await this.room.left({ ...(await this.local.read()), quota: undefined }, maxTotal);
    if (!(await this.room.make(-onDisk, true)))
      throw new DestinationFull(`${this.destination.label} is full`);
    for (let tries = 0, parts = await due(); parts.length > 0; tries++, parts = await due()) {
      if (tries === 2)
        throw new Error(`${this.destination.label} took the copy, but does not list all of it`);
      await this.putFromOutbox(parts);
      await this.compare(false);
    }
  }

  private async putFromOutbox(parts: readonly KnownPart[]): Promise<void> {
    const { series } = await this.local.read();
    const inOrder = parts.toSorted((a, b) => a.time - b.time);
    const lost: KnownPart[] = [];
    for (const batch of inBatches(inOrder, BATCH_BYTES, ({ bytes }) => bytes)) {
      const sealed: SealedPart[] = [];
      for (const part of batch) {
        const stored = await this.local.take(part.file);
        if (stored?.length === part.bytes) sealed.push({ ...part, stored });
        else lost.push(part);
      }
      await this.putWithRoom(series, sealed, true);
    }
    // A crash can leave the ledger with a part that never reached the outbox's disk.
    if (lost.length > 0) await this.local.update((ledger) => discard(ledger, lost));
  }

  /** Copies that a full destination refused would block all later ones, so those that no loss pins are dropped. */
  private async giveUp(error: unknown): Promise<never> {
    if (!(error instanceof DestinationFull)) throw error;
    if (!this.destination.freeBytes) await this.noteFull(bytesIn(await this.unsent()));
    await this.local.update((ledger) => {
      const pinned = new Set(partsIn(ledger).flatMap(({ kind, time }) => (kind === 'pin' ? [time] : [])));
      const refused = recordsIn(ledger).filter(({ isUnsent, time }) => isUnsent && !pinned.has(time));
      discard(ledger, partsOnlyOf(ledger, new Set(refused.map(({ time }) => time))));
      checkLastCopy(ledger);
    });
    throw error;
  }

  private async prune(pruned: Ledger, maxTotal: number): Promise<string[]> {
    const { room, destination } = this;
    const isOver = !(await room.make(-(await room.left(pruned, maxTotal)).inTotal, true));
    if (!destination.prunesLate || pruned.obsolete.length >= LATE_PRUNING) await room.removeObsolete();
    if (isOver !== Boolean(pruned.isOverTotal))
      await this.local.update((ledger) => (ledger.isOverTotal = isOver));
    const notices = [
      room.pinsLost > 0 &&
        `To make room in ${destination.label}, ${room.pinsLost} of the oldest losses can no longer be undone`,
      isOver &&
        !pruned.isOverTotal &&
        `Your copies in ${destination.label} exceed safetyCopies.maxTotal. Commits and edits are still copied`,
    ];
    room.pinsLost = 0;
    return notices.filter((notice) => notice !== false);
  }

  private async compare(isThorough: boolean): Promise<void> {
    const before = await this.local.read();
    const folder = seriesFolder(before.series);
    const isWide = isThorough || !isWithin(SURVEY_LASTS_MS, before.others?.at, Date.now());
    const files = await this.destination.list(isWide ? LAYOUT : folder, folder);
    const catalog = isWide ? catalogOf(files) : undefined;
    if (catalog) this.requireNoOtherKey(catalog, before.series);
    const listing = partsAmong(files, folder);
    if (unknownParts(before, listing).some(isRecord)) {
      const found = await rebuildLedger(new SeriesReader(this.vaultOf(before.series), listing));
      if (!(await this.local.update((ledger) => adopt(ledger, found, this.machine))))
        return this.compare(true);
    }
    await this.local.update(async (ledger) => {
      const judged = [...Object.keys(before.parts), ...before.obsolete.map(({ file }) => file)];
      const adopted = listing.map(({ file }) => file);
      reconcile(
        ledger,
        listing,
        [...new Set([...judged, ...adopted])],
        !(await this.local.isBusyWith('large-files')),
      );
      ledger.checkedAt = Date.now();
      const others = catalog && othersOfOwner(catalog, ledger.series).flatMap(({ parts }) => parts);
      if (others) ledger.others = { bytes: bytesIn(others), at: Date.now() };
    });
  }

  /** Plain copies beside encrypted ones would give away what the key is there to hide. */
  private requireNoOtherKey(catalog: readonly ListedSeries[], own: SeriesName): void {
    const readable = this.key?.tags('owner', 12).map((tag) => `k${tag}`) ?? [];
    const isLockedOut = (series: ListedSeries) =>
      series.id === own.id && series.time > 0 && isEncrypted(series) && !readable.includes(series.owner);
    if (catalog.some(isLockedOut))
      throw new Error(
        `This checkout's copies in ${this.destination.label} are encrypted, and their key is not set here. Put it into RUN_CONTEXT_KEY or the key file`,
      );
  }
}
