// Makes the copies of one opened folder: it adds each to the local history, and then has the mirror send it.
import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkCounts } from '../../results';
import type { Warning } from '../../system/warning';
import { addToHistory, rehearse, type Captured, type CaptureMode } from '../capture/add-to-history';
import { choicesOf } from '../capture/choices';
import type { CopyInputs } from '../capture/gather';
import { QUIET_MS } from '../capture/survey';
import type { CheckoutCopies } from '../checkout/copies';
import { SeriesTaken, type Sent, type SendRequest } from '../mirror/round';
import { Mirror } from '../mirror/mirror';
import { requireCheckoutsKey, requireMaySend } from '../mirror/requirements';
import { findStep } from '../steps/record-step';
import type { Note } from '../steps/step';
import { copyName } from '../store/names';

/** How many bytes of large files go along with the small edits. The rest have a turn of their own. */
export const INLINE_BYTES = { whileWatching: 8e6, once: 32e6, beforeATool: 200e6 };

export interface CopyOutcome {
  /** The copy that holds the work as it is now. Null when there is no work to copy. */
  copy: { name: string; time: number } | null;
  /** Set when this very call put a copy at the destination. `bytes` is what it added there. */
  written?: { counts: WorkCounts; bytes: number };
  /** The work that the copy lacks, and why. */
  uncovered: Warning[];
  leftOut: Captured['leftOut'];
  ignored: Captured['ignored'];
  /** What else the user should be told, once. */
  notices: string[];
  /** The destination is lost on the same event as the work, so a copy there protects nothing. */
  isTemporary: boolean;
  /** The work is not safe yet, as its copy waits for its turn or for the disk. Ask again after this many milliseconds. */
  dueInMs?: number;
}

export class Copier {
  /** Undefined where the local history is the only destination. */
  readonly mirror?: Mirror;

  /** With `skipsOuterWorktrees`, each linked worktree has a copier or a hook of its own. */
  constructor(
    readonly copies: CheckoutCopies,
    private readonly skipsOuterWorktrees = false,
  ) {
    this.mirror = copies.isMirrored ? new Mirror(copies) : undefined;
  }

  /** The destination is a folder on this machine's own disks, and no other process is sending to it. */
  get sendsAtOnce(): boolean {
    const { destination, destinationFolder = '', options } = this.copies;
    return (
      destination.kind === 'folder' &&
      !destination.minIntervalMs &&
      !options.place.givesNoEvents(destinationFolder) &&
      !this.mirror?.isBusy
    );
  }

  /** Adds the work as it is to the local history. It never waits for a destination. */
  capture(inputs: CopyInputs, mode: CaptureMode): Promise<Captured> {
    const { copies, mirror, skipsOuterWorktrees } = this;
    return addToHistory(copies, inputs, { ...mode, skipsOuterWorktrees }, (time) =>
      mirror?.beginAt(time, inputs.followsAnother),
    );
  }

  /** Gives the destination what it lacks of the local history. Where there is no destination, the result is that of `captured`. */
  async send(
    inputs: CopyInputs,
    pace: Pick<SendRequest, 'inlineBytes' | 'isUrgent'>,
    captured?: Captured,
  ): Promise<Sent> {
    const { copies, mirror } = this;
    if (!mirror) {
      requireMaySend(copies);
      const { time = 0, hasWork, counts, bytes } = captured ?? {};
      const written = hasWork && counts && bytes !== undefined ? { counts, bytes } : undefined;
      return { time, heldAt: hasWork ? time : undefined, written, uncovered: [], notices: [] };
    }
    return mirror.send({
      ...pace,
      choices: choicesOf(copies, inputs),
      maxSize: copies.limits(inputs.maxSize).maxSize,
      isSweep: inputs.isSweep,
      isChosenAgain: inputs.isChosenAgain,
      lossSince: async (last, { vault, parts }) => {
        const { next, gathered } = await rehearse(copies, { ...inputs, scanned: undefined });
        const ledger = { parts: Object.fromEntries(parts.map((part) => [part.file, part])) };
        return (
          await findStep({ copies, vault, ledger, last, next, sites: gathered.work.selection.scan.sites })
        ).pinned?.loss;
      },
    });
  }

  outcomeOf(captured: Captured, sent: Sent): CopyOutcome {
    const { root, destinationFolder, identity, options } = this.copies;
    const { heldAt, written, dueInMs } = sent;
    const isWithheld = new Set(captured.uncovered.map(({ path }) => path));
    return {
      copy: heldAt === undefined ? null : { name: copyName(identity.series.id, heldAt), time: heldAt },
      written,
      uncovered: [...captured.uncovered, ...sent.uncovered.filter(({ path }) => !isWithheld.has(path))],
      leftOut: captured.leftOut,
      ignored: captured.ignored,
      notices: [...captured.notices, ...sent.notices],
      isTemporary: destinationFolder !== undefined && options.place.isLostWith(destinationFolder, root),
      dueInMs,
    };
  }

  /** One copy of the small edits, with its large files left for a later one. */
  async copySoon(inputs: CopyInputs, isUrgent: boolean): Promise<CopyOutcome> {
    const [captured, sent] = await this.round(inputs, INLINE_BYTES.whileWatching, isUrgent);
    return this.outcomeOf(captured, sent);
  }

  /** Copies all that can be copied, and waits for it. The small edits are safe before any large file is begun. */
  async copyAll(inputs: CopyInputs, then?: CaptureMode['then']): Promise<CopyOutcome> {
    let [captured, sent] = await this.round(inputs, INLINE_BYTES.once, true, then);
    const outcomes = [this.outcomeOf(captured, sent)];
    const again = { ...inputs, scanned: undefined, isChosenAgain: false, followsAnother: false };
    for (let round = 0; round < 3; round++) {
      const isChanging = round === 0 && captured.uncovered.some(({ kind }) => kind === 'changed');
      if (!captured.storeWaiting && !sent.storeWaiting && !isChanging) break;
      await Promise.all([captured.storeWaiting?.(), isChanging && sleep(QUIET_MS)]);
      captured = await this.capture(again, { inlineBytes: INLINE_BYTES.once });
      sent = await this.send(again, { inlineBytes: Infinity, isUrgent: true }, captured);
      outcomes.push(this.outcomeOf(captured, sent));
      if (!captured.uncovered.some(({ kind }) => kind === 'waiting')) break;
    }
    const written = outcomes.flatMap((outcome) => outcome.written ?? []);
    const bytes = written.reduce((sum, one) => sum + one.bytes, 0);
    return {
      ...(outcomes.at(-1) as CopyOutcome),
      written: written.map(({ counts }) => ({ counts, bytes })).at(-1),
      notices: [...new Set(outcomes.flatMap(({ notices }) => notices))],
    };
  }

  /** Captures the work, and notes what is about to run. */
  captureBeforeTool(note?: Note): Promise<Captured> {
    const then = note && ({ cause: 'command', note } as const);
    return this.capture({}, { inlineBytes: INLINE_BYTES.beforeATool, isBeforeTool: true, then });
  }

  /** Adds all the work to the local history, with the large files and those that were being written. */
  async captureAll(inputs: CopyInputs): Promise<void> {
    const { storeWaiting, uncovered } = await this.capture(inputs, { inlineBytes: INLINE_BYTES.once });
    if (!storeWaiting && !uncovered.some(({ kind }) => kind === 'changed')) return;
    await Promise.all([storeWaiting?.(), sleep(QUIET_MS)]);
    await this.capture(inputs, { inlineBytes: INLINE_BYTES.once });
  }

  /** Gives the destination all that it lacks, the small edits first. */
  async sendAll(): Promise<void> {
    const { storeWaiting } = await this.send({}, { inlineBytes: INLINE_BYTES.once, isUrgent: true });
    if (storeWaiting) await this.send({}, { inlineBytes: Infinity, isUrgent: true });
  }

  /** Sends to a folder that answers at once. Resolves to whether something is left to send to any destination. */
  async sendIfQuick(): Promise<boolean> {
    const { copies, mirror } = this;
    if (!mirror) return false;
    requireMaySend(copies);
    if (mirror.hasNews && this.sendsAtOnce)
      await this.send({}, { inlineBytes: INLINE_BYTES.once, isUrgent: true });
    return mirror.hasNews;
  }

  /** Tries a destination that the user has just chosen, and sends nothing. */
  async tryDestination(): Promise<void> {
    const { copies } = this;
    requireMaySend(copies);
    const writer = copies.writerIn(copies.destination);
    await copies.destination.prepare?.(true, true);
    requireCheckoutsKey(
      copies,
      (await writer.check(writer.read(), true))?.filter(({ time }) => time > 0) ?? [],
    );
  }

  private async round(
    inputs: CopyInputs,
    inlineBytes: number,
    isUrgent: boolean,
    then?: CaptureMode['then'],
  ) {
    const run = async () => {
      if (this.copies.isOutdated) await this.copies.refresh();
      const captured = await this.capture(inputs, { inlineBytes, then });
      return [captured, await this.send(inputs, { inlineBytes, isUrgent }, captured)] as [Captured, Sent];
    };
    return run().catch((error: unknown) =>
      error instanceof SeriesTaken ? run() : Promise.reject(error as Error),
    );
  }
}
