// Makes the copies of one opened folder: it gathers the work, captures it on this machine, and then sends it.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkCounts } from '../../results';
import type { Warning } from '../../system/warning';
import { capture, isGap, type Capture, type CaptureRequest } from '../capture/capture';
import { gather, largeFilesIn, type CopyInputs } from '../capture/gather';
import { QUIET_MS } from '../capture/survey';
import type { CheckoutCopies } from '../checkout/copies';
import { DestinationFull } from '../destinations/destination';
import { pinEarlierSeries } from '../earlier-series';
import { isCarriedOn, readLineage } from '../checkout/lineage';
import { requireAllowed, requirePrivacy } from '../mirror/requirements';
import { storeLargeFiles, type GiveWay } from '../store/large-files';
import { emptyLedger, isWithin, partsIn, type KnownPart, type Ledger } from '../store/ledger';
import { copyName, isRecord } from '../store/names';
import type { SeriesChange } from '../store/new-copy';
import { holdsWork } from '../store/record';
import { bytesIn } from '../store/room';

/** How many bytes of large files are read along with the small edits. The rest are stored in a turn of their own. */
const INLINE_BYTES = { whileWatching: 8e6, once: 32e6, beforeATool: 200e6 };
/** A copy that was checked this recently is checked again after the next write, in place of before it. */
const CHECK_LASTS_MS = 30_000;

export interface CopyOutcome {
  /** The copy that holds the work as it is now. Null when there is no work to copy. */
  copy: { name: string; time: number } | null;
  /** Set when this very call sent that copy. `bytes` is what it added to the destination. */
  written?: { counts: WorkCounts; bytes: number };
  /** The work that the copy lacks, and why. */
  uncovered: Warning[];
  leftOut: { ignoredLeftOut: string[]; otherLeftOut: string[] };
  /** What else the user should be told, once. */
  notices: string[];
  /** The destination is lost on the same event as the work, so a copy there protects nothing. */
  isTemporary: boolean;
  /** The work is not safe yet, as its copy waits for its turn or for the disk. Ask again after this many milliseconds. */
  dueInMs?: number;
  /** Stores the large files that wait for their turn. The copy after that holds them. `giveWay` is awaited before each piece. */
  storeWaiting?: (giveWay?: GiveWay) => Promise<void>;
}

interface Captured extends Capture {
  gathered: CaptureRequest;
}

export class Copier {
  constructor(readonly copies: CheckoutCopies) {
    requireAllowed(copies);
  }

  /** One round for a writer that comes back: large files are left for `storeWaiting`, and the destination's pace is kept. */
  copySoon(inputs: CopyInputs, isUrgent: boolean): Promise<CopyOutcome> {
    return this.copyOnce(inputs, INLINE_BYTES.whileWatching, isUrgent);
  }

  /** Copies all that can be copied, and waits for it. The small edits are safe before any large file is begun. */
  async copyAll(inputs: CopyInputs): Promise<CopyOutcome> {
    let outcome = await this.copyOnce(inputs, INLINE_BYTES.once, true);
    for (let round = 0; round < 3; round++) {
      const isChanging = round === 0 && outcome.uncovered.some(({ kind }) => kind === 'changed');
      if (!outcome.storeWaiting && !isChanging) break;
      await Promise.all([outcome.storeWaiting?.(), isChanging && sleep(QUIET_MS)]);
      const { written, notices } = outcome;
      outcome = await this.copyOnce({ ...inputs, scanned: undefined }, INLINE_BYTES.once, true);
      outcome.notices.unshift(...notices);
      if (written)
        outcome.written = {
          ...(outcome.written ?? written),
          bytes: written.bytes + (outcome.written?.bytes ?? 0),
        };
      if (!outcome.uncovered.some(({ kind }) => kind === 'waiting')) break;
    }
    return outcome;
  }

  /** Captures the work, and waits for no network. Resolves to what is left to do: to send it, or to make another copy. */
  async copyBeforeTool(): Promise<'send' | 'copy' | undefined> {
    const { destination, options, writer } = this.copies;
    const isOnThisDisk =
      destination.kind === 'folder' &&
      !destination.minIntervalMs &&
      !options.place.givesNoEvents(this.copies.folder as string);
    const { uncovered } = await (isOnThisDisk
      ? this.copyOnce({}, INLINE_BYTES.beforeATool, true)
      : this.capture({}, INLINE_BYTES.beforeATool, false));
    if (uncovered.some(({ kind }) => kind === 'changed' || kind === 'waiting')) return 'copy';
    return hasUnsent(await writer.local.read()) ? 'send' : undefined;
  }

  /** What a copy after the `ledger`'s last would find now, with nothing written. */
  async rehearse(
    inputs: CopyInputs,
    ledger = emptyLedger(this.copies.identity.series),
  ): Promise<Capture & Pick<CopyOutcome, 'leftOut'>> {
    const gathered = await gather(this.copies, ledger, inputs, { inlineBytes: Infinity, isOnline: false });
    const { ignoredLeftOut, otherLeftOut } = gathered.survey.selection;
    const found = await this.copies.writer.rehearse(ledger, (change) => capture(change, gathered));
    return { ...found, leftOut: { ignoredLeftOut, otherLeftOut } };
  }

  /** Makes sure that the destination is the one that it was, and notes in the ledger what it no longer holds. */
  async check(isChosenAgain = false): Promise<void> {
    const { destination, writer } = this.copies;
    const { checkedAt, sentAt } = await writer.local.read();
    await destination.prepare?.(isChosenAgain, (checkedAt ?? sentAt) === undefined);
    await writer.check(await this.copies.hadOtherKey());
  }

  /** How long a paced destination wants to be left alone. Another writer's write is waited for, since it counts too. */
  async restMs(): Promise<number> {
    const { minIntervalMs } = this.copies.destination;
    if (!minIntervalMs) return 0;
    const { local } = this.copies.writer;
    const { sentAt = 0 } = await local.exclusively('sending', () => local.read());
    return isWithin(minIntervalMs, sentAt, Date.now()) ? sentAt + minIntervalMs - Date.now() : 0;
  }

  /** Sends what was captured. Resolves to what the user should be told. */
  async send(): Promise<string[]> {
    const { destination, writer } = this.copies;
    if (!hasUnsent(await writer.local.read())) return [];
    await ((await this.wasCheckedLately()) ? destination.prepare?.(false) : this.check());
    return this.sendChecked();
  }

  private async sendChecked(): Promise<string[]> {
    await requirePrivacy(this.copies);
    return this.copies.writer.send(this.copies.limits().maxTotal);
  }

  private async wasCheckedLately(): Promise<boolean> {
    const { checkedAt } = await this.copies.writer.local.read();
    return isWithin(CHECK_LASTS_MS, checkedAt, Date.now()) && !(await this.copies.hadOtherKey());
  }

  private async copyOnce(
    inputs: CopyInputs,
    inlineBytes: number,
    isUrgent: boolean,
    isRetry = false,
  ): Promise<CopyOutcome> {
    const { writer, destination } = this.copies;
    const isChecked = !inputs.isChosenAgain && (await this.wasCheckedLately());
    // The work is captured even if the destination fails, so that a wipe meanwhile can still be undone later.
    await (isChecked ? destination.prepare?.(false) : this.check(inputs.isChosenAgain))?.catch(
      async (error: unknown) => {
        await this.capture(inputs, inlineBytes, false);
        throw error;
      },
    );
    await this.closeEarlierSeries(inputs);
    const captured = await this.capture(inputs, inlineBytes, true);
    const unsent = partsIn(await writer.local.read()).filter(({ isUnsent }) => isUnsent);
    const restMs = isUrgent || unsent.length === 0 ? 0 : await this.restMs();
    if (restMs > 0) return { ...(await this.outcomeOf(captured, inputs, [])), dueInMs: restMs };
    const notices = await (unsent.length > 0 ? this.sendChecked() : Promise.resolve([])).catch(
      (error: unknown) => {
        // A destination that was full has left a better guess at its room, for which the copy is made again.
        if (isRetry || !(error instanceof DestinationFull)) throw error;
        return [];
      },
    );
    if (unsent.length === 0 && isChecked && !inputs.isSweep) await this.check();
    if (!(await writer.local.read()).last?.isBroken)
      return { ...(await this.outcomeOf(captured, inputs, unsent)), notices };
    if (isRetry) throw new Error(`${destination.label} does not keep what is written to it`);
    return this.copyOnce(inputs, inlineBytes, true, true);
  }

  private async capture(inputs: CopyInputs, inlineBytes: number, isOnline: boolean): Promise<Captured> {
    const { root, writer } = this.copies;
    if (!existsSync(root)) throw new Error(`${root} is gone`);
    const ledger = await writer.local.read();
    const gathered = await gather(this.copies, ledger, inputs, { inlineBytes, isOnline });
    const captured = await writer.change(async (change) => {
      // Another writer has copied since the scan, which would then make its newer work look lost.
      if (change.ledger.last?.time !== ledger.last?.time) return undefined;
      const found = await capture(change, gathered);
      if (found.next) await change.addCopy(found.next);
      if (found.pinned) await change.addPin(found.pinned);
      if (!found.uncovered.some(isGap)) await this.settleSource(change);
      return { ...found, gathered };
    });
    return captured ?? this.capture({ ...inputs, scanned: undefined }, inlineBytes, isOnline);
  }

  private async closeEarlierSeries(inputs: CopyInputs): Promise<void> {
    const { local } = this.copies.writer;
    if ((await local.read()).isEarlierClosed) return;
    await pinEarlierSeries(this.copies, async (ledger) => (await this.rehearse(inputs, ledger)).pinned);
    await local.update((ledger) => (ledger.isEarlierClosed = true));
  }

  /** Once this checkout's copies hold what it was restored from, that series is no longer offered. */
  private async settleSource(change: SeriesChange): Promise<void> {
    const { identity, options } = this.copies;
    const lineage = readLineage(identity.top);
    if (!lineage?.settles || change.hasMark('settled', lineage.settles) || change.ledger.last?.isHalfRestored)
      return;
    if (await isCarriedOn(lineage, change.ledger.last, identity.top, options.git))
      await change.addMark('settled', lineage.settles);
  }

  /** `sent` are the parts that this round has sent, which a hook or an earlier round may have captured. */
  private async outcomeOf(
    captured: Captured,
    inputs: CopyInputs,
    sent: readonly KnownPart[],
  ): Promise<CopyOutcome> {
    const { root, writer, destination, options } = this.copies;
    const { last, series, sentAt } = await writer.local.read();
    const { counts, uncovered, gathered, waiting } = captured;
    const { ignoredLeftOut, otherLeftOut } = gathered.survey.selection;
    const { flushMs = 0 } = destination;
    const copy =
      last && holdsWork(last.summary) ? { name: copyName(series.id, last.time), time: last.time } : null;
    const storeWaiting = async (giveWay?: GiveWay) => {
      await requirePrivacy(this.copies);
      await storeLargeFiles(
        writer,
        largeFilesIn(gathered, waiting),
        this.copies.limits(inputs.maxSize).maxTotal,
        giveWay,
      );
    };
    return {
      copy,
      written: copy && sent.some(isRecord) ? { counts, bytes: bytesIn(sent) } : undefined,
      uncovered,
      leftOut: { ignoredLeftOut, otherLeftOut },
      notices: [],
      isTemporary: this.copies.folder !== undefined && options.place.isLostWith(this.copies.folder, root),
      dueInMs: isWithin(flushMs, sentAt, Date.now()) ? flushMs : undefined,
      storeWaiting: waiting.size > 0 ? storeWaiting : undefined,
    };
  }
}

const hasUnsent = (ledger: Ledger) => partsIn(ledger).some(({ isUnsent }) => isUnsent);
