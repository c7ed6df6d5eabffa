// One round of sending for one series, made while its ledger for that destination is locked.
import { isDeepStrictEqual } from 'node:util';
import { DamagedRescue } from '../../rescue/manifest';
import type { Warning } from '../../system/warning';
import { isWithinChoices } from '../capture/choices';
import type { CheckoutCopies } from '../checkout/copies';
import { localReader } from '../checkout/unclaimed-series';
import { DestinationFull } from '../destinations/destination';
import { joinedSource } from '../destinations/joined';
import { changedPaths } from '../steps/changes';
import { pinOn } from '../steps/losses';
import type { PieceWriter } from '../store/content';
import { storeLargeFiles } from '../store/large-files';
import { isWithin, partsIn, recordsIn, wholeLastCopy, type LastCopy, type Ledger } from '../store/ledger';
import { isRecord, type PartName, type SeriesName } from '../store/names';
import type { SeriesChange } from '../store/new-copy';
import { readWholeRecord } from '../store/rebuild-ledger';
import { holdsWork, type Entry } from '../store/record';
import { bytesIn, type Room } from '../store/room';
import { SeriesReader, whenDamaged, type StoredRecord } from '../store/series-reader';
import { NotKept, type SeriesWriter } from '../store/series-writer';
import { dueMarks, hasNews, type MirrorMark, type SentSoFar } from './mark';
import { planOutgoing, publicLoss } from './outgoing';
import { requireCheckoutsKey } from './requirements';
import { FilesGone, prepareCopy, sendContent, type LocalCopy } from './send-copy';
import { SendRequest, Sent, SeriesTaken } from './round';

/** A series that was listed this recently is listed again after the next write, in place of before it. */
const CHECK_LASTS_MS = 30_000;

export class Delivery {
  private readonly writer: SeriesWriter;
  private readonly ledger: Ledger;
  private readonly room: Room;
  private readonly change: SeriesChange;
  private readonly local: SeriesReader;
  /** The checkout still writes to this series. If the newest copy is not whole, the next one can be sent in its place. */
  private readonly isCurrent: boolean;
  private uncovered: Warning[] = [];
  private waiting?: { copy: LocalCopy; entries: Entry[] };

  constructor(
    private readonly copies: CheckoutCopies,
    private readonly series: SeriesName,
    private readonly mark: MirrorMark,
    private readonly request: SendRequest,
  ) {
    this.writer = copies.writerIn(copies.destination, series);
    this.ledger = this.writer.read();
    this.room = this.writer.roomFor(this.ledger);
    this.change = this.writer.begin(this.ledger, this.room);
    this.local = localReader(copies, series);
    this.isCurrent = series === copies.identity.series;
  }

  async run(isRetry: boolean): Promise<Sent> {
    const { writer, ledger, change, local } = this;
    const { destination } = this.copies;
    const [progress, newest] = [this.mark.read(), local.records[0]?.time ?? 0];
    const known = new Set(recordsIn(ledger).map(({ time }) => time));
    await this.check(isRetry, progress !== undefined && hasNews(local.parts, progress), known);
    if (!progress) return { time: newest, uncovered: [], notices: [] };

    const done = await this.addDue(progress, known.size === 0).catch((error: unknown) => this.refuse(error));
    await writer.commit(change).catch((error: unknown) => this.refuse(error));
    this.requireNoTwin(known);
    const hasWritten = change.added.some(({ file }) => ledger.parts[file]);
    if (hasWritten && ledger.last && !wholeLastCopy(ledger)) {
      writer.save(ledger);
      throw new NotKept(`${destination.label} does not keep what is written to it`);
    }
    const notices = hasWritten ? await writer.prune(ledger, this.room) : [];
    writer.save(ledger);
    const stillThere = (file: string) => local.parts.some((part) => part.file === file);
    const upTo = Math.max(progress.upTo, this.waiting ? newest - 1 : newest);
    const reached = { ...progress, upTo, done: [...progress.done.filter(stillThere), ...done] };
    if (!isDeepStrictEqual(reached, progress)) this.mark.write(reached);
    return { time: newest, notices, ...this.outcome() };
  }

  /** Makes sure that the destination is the one that it was, and learns what it no longer holds. */
  private async check(isRetry: boolean, isDue: boolean, known: ReadonlySet<number>): Promise<void> {
    const { copies, ledger, writer } = this;
    const { isChosenAgain = false, isSweep } = this.request;
    const isFresh = !isRetry && !isChosenAgain && isWithin(CHECK_LASTS_MS, ledger.checkedAt);
    await copies.destination.prepare?.(isChosenAgain, ledger.checkedAt === undefined);
    if (isFresh && (isDue || isSweep)) return;
    const all = await writer.check(ledger, isChosenAgain);
    requireCheckoutsKey(copies, all?.filter(({ time }) => time > 0) ?? []);
    this.requireNoTwin(known);
  }

  /** A copy there that this machine did not make is its own only if it has lost its history, and that copy is older. */
  private requireNoTwin(known: ReadonlySet<number>): void {
    const { records } = this.local;
    const isOthers = ({ time }: PartName) =>
      !known.has(time) &&
      this.local.recordsAt(time).length === 0 &&
      (known.size > 0 || time > Number(records[0]?.time));
    const earliest = Math.min(...known);
    if (
      recordsIn(this.ledger).some(
        (record) => isOthers(record) && (known.size === 0 || record.time > earliest),
      )
    )
      throw new SeriesTaken('Another machine writes to the same copies, so this one starts its own');
  }

  private refuse(error: unknown): never {
    const { writer, copies, change } = this;
    if (error instanceof DestinationFull && !copies.destination.freeBytes)
      writer.save({ ...writer.read(), quota: { bytes: bytesIn(change.added) / 2, at: Date.now() } });
    if (!(error instanceof DamagedRescue)) throw error;
    // With its ledger gone, the next capture reads the local history's pieces before it builds on them.
    copies.writerIn(copies.local, this.series).forget();
    throw new Error(`The last copy could not be sent, as ${error.message}. The next one will be`);
  }

  /** Copies that an earlier release left unsent build on pieces that only the destination has. */
  private sourceReader(): SeriesReader {
    const { copies, local, ledger } = this;
    const here = local.parts.map((part) => ({ name: local.vault.pathOf(part), isLocal: true }));
    const vault = local.vault.forSeries(this.series, joinedSource(copies.local, copies.destination, here));
    return new SeriesReader(vault, [
      ...partsIn(ledger).filter(({ kind }) => kind === 'piece'),
      ...local.parts,
    ]);
  }

  private async readCopy(reader: SeriesReader, record: StoredRecord): Promise<LocalCopy> {
    const { last } = this.copies.writerIn(this.copies.local, this.series).read();
    const copy = last?.time === record.part.time ? last : await readWholeRecord(reader, record);
    return { ...copy, reader, isClean: record.part.kind === 'clean' };
  }

  /** Adds the copies, pins and marks that are due. Resolves to the files of the pins and marks that it has dealt with. */
  private async addDue(progress: SentSoFar, isFirstContact: boolean): Promise<string[]> {
    const { change, ledger, request } = this;
    const reader = this.sourceReader();
    const marks = dueMarks(reader.parts, progress);
    const pins = await reader.readPins(
      new Set(marks.filter(({ kind }) => kind === 'pin').map(({ time }) => time)),
    );
    const [newest] = reader.records;
    const isDue = (record: PartName) =>
      record.time >= progress.since &&
      (record === newest ||
        record.time > progress.upTo ||
        pins.some(({ part }) => part.time === record.time));
    const records = await reader.readRecords(reader.records.filter(isDue).reverse());
    if (this.isCurrent && newest && records.get(newest) instanceof DamagedRescue)
      throw records.get(newest) as Error;
    const due = [...records.values()].filter(
      (record): record is StoredRecord =>
        !(record instanceof DamagedRescue) && isWithinChoices(record.summary.choices, request.choices),
    );
    const latest = due.at(-1);
    const inherited = isFirstContact && pins.length === 0 ? await this.pinWhatOnlyItHolds() : undefined;

    for (const record of due) {
      const [{ part }, isNewest] = [record, record === latest];
      const own = pins.filter((pin) => pin.part.time === part.time);
      const isNeeded = isNewest || part.time === latest?.summary.wayBack;
      if (!isNeeded && own.length === 0 && this.copies.destination.minIntervalMs) continue;
      const add = async () => {
        const copy = await this.readCopy(reader, record);
        const losses = own.flatMap(({ loss }) => publicLoss(loss, copy) ?? []);
        await this.addCopy(copy, { isNewest, isNeeded, isPinned: losses.length > 0, inherited });
        for (const loss of losses) await change.addPin(part.time, loss);
      };
      // An older copy that is damaged, or has been thinned away meanwhile, must not hold up the newest.
      await (isNewest && this.isCurrent ? add() : add().catch(whenDamaged(undefined)));
    }
    for (const { id } of marks.filter(({ kind }) => kind === 'undone'))
      if (change.has('pin', id)) await change.addMark('undone', id);
    // Another checkout's copies may go for room once they are settled, so this one must hold their work whole.
    const pinned = new Set(partsIn(ledger).flatMap(({ kind, time }) => (kind === 'pin' ? [time] : [])));
    const isWhole = recordsIn(ledger).every(
      ({ time, copy }, index) => copy?.isWhole || (index > 0 && !pinned.has(time)),
    );
    for (const { id } of marks.filter(({ kind }) => kind === 'settled' && isWhole))
      await change.addMark('settled', id);
    return marks.filter(({ kind }) => kind !== 'settled' || isWhole).map(({ file }) => file);
  }

  /** Resolves to the way back that follows from a wipe of that copy's work. */
  private async pinWhatOnlyItHolds(): Promise<number | undefined> {
    const { ledger, writer, request, change } = this;
    const { last } = ledger;
    const isPinned = partsIn(ledger).some(({ kind, time }) => kind === 'pin' && time === last?.time);
    if (!last || isPinned || this.local.recordsAt(last.time).length > 0) return undefined;
    const loss = await request.lossSince?.(last, new SeriesReader(writer.vault, partsIn(ledger)));
    if (loss) await change.addPin(last.time, loss);
    return loss?.cause === 'wipe' ? last.time : undefined;
  }

  private async addCopy(
    copy: LocalCopy,
    {
      isNewest,
      isNeeded,
      isPinned,
      inherited,
    }: Record<'isNewest' | 'isNeeded' | 'isPinned', boolean> & { inherited?: number },
  ): Promise<void> {
    const { change, ledger, request, room } = this;
    const { last } = ledger;
    const isThere = recordsIn(ledger).some(({ time }) => time === copy.time);
    if (copy.time < (last?.time ?? 0) && (isThere || !isPinned)) return;
    const hasNothingToSay =
      !holdsWork(copy.summary) && !(last && (holdsWork(last.summary) || last.summary.wayBack));
    if (hasNothingToSay && !isPinned) return;

    const inlineBytes = !isNewest && (isNeeded || isPinned) ? Infinity : request.inlineBytes;
    const limits = {
      maxSize: request.maxSize,
      inlineBytes,
      allowance: (bytes: number) => room.allowance(bytes),
    };
    const plan = await planOutgoing(copy, ledger, limits);
    if (plan.waiting.length > 0 && !isNewest) return;
    const { next, uncovered } = await prepareCopy(change, copy, plan).catch(async (error: unknown) => {
      if (!(error instanceof FilesGone) || (isNewest && this.isCurrent)) throw error;
      return prepareCopy(change, copy, await planOutgoing(copy, ledger, limits, error.names));
    });
    if (isNewest) {
      this.uncovered = uncovered;
      this.waiting = plan.waiting.length > 0 ? { copy, entries: plan.waiting } : undefined;
    }
    const brings = (before: LastCopy) =>
      before.summary.fingerprint !== next.summary.fingerprint ||
      !isDeepStrictEqual(before.summary.gaps, next.summary.gaps) ||
      changedPaths(before, next).length > 0;
    const whole = wholeLastCopy(ledger);
    if (whole && !brings(whole) && (isThere || !isPinned)) return;

    const secrets = new Set(
      copy.entries.flatMap(({ path, staysHere }) => (staysHere === 'secret' ? [path] : [])),
    );
    // A secret is never carried, so the last copy that holds one is pinned when it drops out.
    if (last && last.time < copy.time && last.entries.some(({ path }) => secrets.has(path)))
      await change.addPin(last.time, pinOn(last, { at: Date.now(), cause: 'withheld', isMinor: true }).loss);
    const isWiped = inherited !== undefined && next.summary.counts.files === 0;
    await change.addCopy(
      isWiped ? { ...next, isClean: false, summary: { ...next.summary, wayBack: inherited } } : next,
    );
  }

  private outcome(): Omit<Sent, 'time' | 'notices'> {
    const { ledger, change, writer, waiting, uncovered } = this;
    const { flushMs = 0 } = this.copies.destination;
    const last = ledger.last && holdsWork(ledger.last.summary) ? ledger.last : undefined;
    const isWritten = last && change.added.some(isRecord);
    const asLargeFile = (copy: LocalCopy, entry: Entry) => ({
      newBytes: entry.size,
      read: async (pieces: PieceWriter) => (await sendContent(copy, [entry], () => pieces))[0] ?? null,
    });
    return {
      heldAt: last?.time,
      written: isWritten ? { counts: last.summary.counts, bytes: bytesIn(change.added) } : undefined,
      uncovered,
      dueInMs: isWithin(flushMs, ledger.writtenAt) ? flushMs : undefined,
      storeWaiting:
        waiting &&
        ((giveWay) =>
          storeLargeFiles(
            writer,
            waiting.entries.map((entry) => asLargeFile(waiting.copy, entry)),
            giveWay,
          )),
    };
  }
}
