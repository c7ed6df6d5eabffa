import { isDeepStrictEqual } from 'node:util';
import { type Pace } from '../../system/pacer';
import type { Captured } from '../capture/add-to-history';
import type { CopyInputs } from '../capture/gather';
import type { Sent } from '../mirror/round';
import { INLINE_BYTES, type Copier, type CopyOutcome } from './copier';
import { LargeFiles, Retried } from './retried-job';

/** Resting ten times as long as a copy took keeps endless edits to about a tenth of a core. */
const COPY_PACE: Pace = {
  settleMs: 120,
  minRestMs: 1400,
  restFactor: 10,
  maxRestMs: 30_000,
  oftenWaits: true,
};
/** Each capture asks for one send, so sending needs no rest of its own. */
const SEND_PACE: Pace = { settleMs: 0, minRestMs: 0, restFactor: 0 };
const SLOW_AFTER_MS = 15_000;
/** A sweep finds what no event reported: a change to the work, or a destination that was unmounted or emptied. */
export const SWEEP_MS = { inWindow: 55_000, withEvents: 60_000, withoutEvents: 2000 };
/** The destination is opened again this often, which reads the key and the owner anew. */
const REOPEN_MS = 50_000;
/** From this long before a deadline, no copy waits for its destination's turn. */
const BEFORE_DEADLINE_MS = 90_000;

export type CopyStatus =
  /** The work may have changed since the last copy. `dueAt` is when a paced destination takes the next. */
  | { state: 'pending' | 'slow'; dueAt?: number }
  | { state: 'failed'; problem: string }
  | ({ state: 'current' } & CopyOutcome);

/** Why a round is made. One for a sweep needs a full scan, and the last one makes its own. */
export type Occasion = 'change' | 'sweep' | 'last';

export interface SchedulerOptions {
  open: () => Promise<Copier>;
  inputs: (occasion: Occasion) => CopyInputs | Promise<CopyInputs>;
  /** How long it is until the next sweep. Undefined for none. */
  sweepMs: () => number | undefined;
  onStatus: (status: CopyStatus) => void;
  /** Called for each round that reached the destination, also where more work has come meanwhile. */
  onOutcome?: (outcome: CopyOutcome, copier: Copier) => void;
  /** Called for each look at the work, whatever becomes of sending it. */
  onCapture?: (captured: Captured) => void;
  slowAfterMs?: number;
}

/** A look at the work, with how many changes had been reported when it began. */
interface LastCapture {
  captured: Captured;
  inputs: CopyInputs;
  changes: number;
}

/** Decides when to copy, for the editor and for the command alike. Capturing and sending never wait for one another. */
export class CopyScheduler {
  status: CopyStatus = { state: 'pending' };
  /** Undefined until the destination has been opened. */
  copier?: Copier;

  private openedAt = -Infinity;
  private changes = 0;
  private looked?: LastCapture;
  /** Set while the destination holds what that look found. */
  private outcome?: CopyOutcome;
  private dueAt?: number;
  private slowJobs = 0;
  private isLastChance = false;
  private isSweepDue = false;
  private isDisposed = false;
  private sweep?: NodeJS.Timeout;
  private readonly publish = () => this.set(this.judge());
  private readonly captures = new Retried(() => this.timed(() => this.capture()), COPY_PACE, this.publish);
  private readonly sends = new Retried(() => this.timed(() => this.send()), SEND_PACE, this.publish);
  private readonly largeCaptures = new LargeFiles(this.captures, this.publish);
  private readonly largeSends = new LargeFiles(this.sends, this.publish);

  constructor(private readonly options: SchedulerOptions) {
    this.captures.pacer.request();
  }

  /** The work may have changed. From now until the next copy, none of it counts as copied. */
  changed(): void {
    this.changes++;
    if (this.status.state === 'current') this.publish();
    this.recheck();
  }

  /** Looks at the work and the destination again, and leaves the status as it is meanwhile. */
  recheck(): void {
    this.captures.pacer.request();
  }

  /** A file that only the local history takes may have changed, which the next sweep finds. */
  sweepSoon(): void {
    this.sweepAfter(this.options.sweepMs() ?? SWEEP_MS.inWindow);
  }

  /** Copies everything at once, whatever the pace, and resolves when that is done. */
  async copyNow(): Promise<CopyStatus> {
    this.isLastChance = true;
    await this.captures.pacer.runNow();
    this.isLastChance = false;
    return this.status;
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.sweep);
    for (const job of this.jobs) job.dispose();
  }

  private get jobs(): Retried[] {
    return [this.captures, this.sends, this.largeCaptures, this.largeSends];
  }

  private judge(): CopyStatus {
    const problem = this.jobs.find((job) => job.problem !== undefined)?.problem;
    if (problem !== undefined) return { state: 'failed', problem };
    if (this.slowJobs > 0) return { state: 'slow' };
    const isCurrent = this.outcome && this.looked?.changes === this.changes;
    return isCurrent
      ? { state: 'current', ...(this.outcome as CopyOutcome) }
      : { state: 'pending', dueAt: this.dueAt };
  }

  private set(status: CopyStatus): void {
    const isSame = status.state !== 'current' && isDeepStrictEqual(status, this.status);
    this.status = status;
    if (!this.isDisposed && !isSame) this.options.onStatus(status);
  }

  private async timed(job: () => Promise<void>): Promise<void> {
    let isSlow = false;
    const onSlow = () => ((isSlow = true), this.slowJobs++, this.publish());
    const timer = setTimeout(onSlow, this.options.slowAfterMs ?? SLOW_AFTER_MS);
    try {
      await job();
    } catch (error) {
      // The next try reads the key, the owner and the remote anew.
      this.openedAt = -Infinity;
      throw error;
    } finally {
      clearTimeout(timer);
      this.slowJobs -= Number(isSlow);
    }
  }

  private sweepAfter(ms: number | undefined): void {
    if (ms === undefined || this.sweep || this.isDisposed) return;
    this.sweep = setTimeout(() => {
      this.sweep = undefined;
      this.isSweepDue = true;
      this.recheck();
    }, ms);
  }

  private async openCopier(): Promise<Copier> {
    const isFresh = performance.now() - this.openedAt < REOPEN_MS;
    if (this.copier && isFresh && !this.copier.copies.isOutdated) return this.copier;
    this.copier = await this.options.open();
    this.openedAt = performance.now();
    return this.copier;
  }

  private async capture(): Promise<void> {
    const { changes, options, isLastChance } = this;
    const occasion = isLastChance ? 'last' : this.isSweepDue ? 'sweep' : 'change';
    this.isSweepDue = false;
    try {
      const [copier, given] = await Promise.all([this.openCopier(), options.inputs(occasion)]);
      const inputs = { ...given, isSweep: occasion === 'sweep' };
      const captured = await copier.capture(inputs, {
        inlineBytes: INLINE_BYTES.whileWatching,
        comesBack: !isLastChance,
      });
      const earlier = this.looked;
      // A sweep that finds nothing new leaves the status as it is.
      if (captured.time !== earlier?.captured.time || changes !== earlier.changes) this.outcome = undefined;
      this.looked = {
        captured,
        changes,
        inputs: { ...inputs, isChosenAgain: inputs.isChosenAgain || earlier?.inputs.isChosenAgain },
      };
      options.onCapture?.(captured);
      if (isLastChance) return await this.copyLast(copier, captured, inputs);
      this.largeCaptures.take(captured.storeWaiting);
      const isChanging = captured.uncovered.some(({ kind }) => kind === 'changed');
      if (isChanging || captured.againInMs) this.captures.after(isChanging ? 0 : Number(captured.againInMs));
      // While the destination fails, edits do not shorten the wait for the next try.
      if (!this.sends.problem) this.sends.pacer.request();
    } finally {
      this.sweepAfter(options.sweepMs());
    }
  }

  private async copyLast(copier: Copier, captured: Captured, inputs: CopyInputs): Promise<void> {
    const all = await copier.copyAll(inputs);
    const written =
      all.written ??
      (copier.mirror ? undefined : (await copier.send(inputs, { inlineBytes: 0 }, captured)).written);
    const outcome = { ...all, written };
    for (const job of this.jobs) job.problem = undefined;
    this.options.onOutcome?.(outcome, copier);
    this.outcome = outcome.dueInMs === undefined ? outcome : undefined;
  }

  private async send(): Promise<void> {
    // A key that has come since a failure gives the checkout a new series, which needs a copy of its own.
    const [earlier, copier] = [this.copier, await this.openCopier()];
    if (!isDeepStrictEqual(earlier?.copies.identity.series, copier.copies.identity.series))
      await this.captures.pacer.runNow();
    const looked = this.looked as LastCapture;
    const { deadline } = copier.copies.options.place;
    const untilLastMinutes =
      (deadline === null ? Infinity : Date.parse(deadline) - Date.now()) - BEFORE_DEADLINE_MS;
    const isUrgent = untilLastMinutes <= 0 && untilLastMinutes > -BEFORE_DEADLINE_MS;
    const sent = await copier.send(
      looked.inputs,
      { inlineBytes: INLINE_BYTES.whileWatching, isUrgent },
      looked.captured,
    );
    this.accept(looked, sent, copier);
    if (sent.dueInMs !== undefined)
      this.sends.after(untilLastMinutes > 0 ? Math.min(sent.dueInMs, untilLastMinutes) : sent.dueInMs);
    else if (looked !== this.looked) this.sends.pacer.request();
  }

  private accept(looked: LastCapture, sent: Sent, copier: Copier): void {
    const outcome = copier.outcomeOf(looked.captured, sent);
    const { captured, inputs } = this.looked as LastCapture;
    // What the user is told once is not said again by a later round for the same look.
    Object.assign(looked.captured, { bytes: undefined, notices: [] });
    inputs.isChosenAgain = false;
    this.dueAt = sent.dueInMs === undefined ? undefined : Date.now() + sent.dueInMs;
    if (sent.time > 0) this.options.onOutcome?.(outcome, copier);
    const isCurrent =
      sent.dueInMs === undefined && sent.time >= captured.time && captured.time === looked.captured.time;
    this.outcome = isCurrent ? outcome : undefined;
    if (sent.time > 0) this.largeSends.take(sent.storeWaiting);
    this.sweepAfter(this.options.sweepMs());
  }
}
