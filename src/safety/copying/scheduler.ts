import { errorMessage } from '../../system/fault';
import { Pacer, type Pace } from '../../system/pacer';
import type { CopyInputs } from '../capture/gather';
import type { Copier, CopyOutcome } from './copier';

/** Resting ten times as long as a copy took keeps endless edits to about a tenth of a core. */
const COPY_PACE: Pace = {
  settleMs: 120,
  minRestMs: 1400,
  restFactor: 10,
  maxRestMs: 30_000,
  oftenWaits: true,
};
/** A file that never stops growing must not keep the disk busy. */
const LARGE_FILE_PACE: Pace = { settleMs: 0, minRestMs: 1000, restFactor: 4, maxRestMs: 5 * 60_000 };
const FIRST_RETRY_MS = 2000;
const LONGEST_RETRY_MS = 60_000;
const SLOW_AFTER_MS = 15_000;
/** A sweep finds what no event reported: a change to the work, or a destination that was unmounted or emptied. */
export const SWEEP_MS = { inWindow: 55_000, withEvents: 60_000, withoutEvents: 2000 };
/** The destination is opened again this often, which reads the key and the owner anew. */
const REOPEN_MS = 50_000;
/** From this long before a deadline, no copy waits for its destination's turn. */
const BEFORE_DEADLINE_MS = 90_000;

export type CopyStatus =
  /** The work may have changed since the last copy. */
  { state: 'pending' | 'slow' } | { state: 'failed'; problem: string } | ({ state: 'current' } & CopyOutcome);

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
  slowAfterMs?: number;
}

/** Decides when to copy, for the editor and for the command alike. */
export class CopyScheduler {
  status: CopyStatus = { state: 'pending' };
  /** Undefined until the destination has been opened. */
  copier?: Copier;

  private openedAt = -Infinity;
  private changes = 0;
  private retryMs = 0;
  private isLastChance = false;
  private isSweepDue = false;
  private isDisposed = false;
  private sweep?: NodeJS.Timeout;
  private timer?: NodeJS.Timeout;
  private storeWaiting?: CopyOutcome['storeWaiting'];
  private readonly copies = new Pacer(() => this.copy(), COPY_PACE);
  private readonly largeFiles = new Pacer(() => this.storeLargeFiles(), LARGE_FILE_PACE);

  constructor(private readonly options: SchedulerOptions) {
    this.copies.request();
  }

  /** The work may have changed. From now until the next copy, none of it counts as copied. */
  changed(): void {
    this.changes++;
    if (this.status.state === 'current') this.set({ state: 'pending' });
    this.recheck();
  }

  /** Looks at the work and the destination again, and leaves the status as it is meanwhile. */
  recheck(): void {
    // While the destination fails, edits do not shorten the wait for the next try.
    if (this.retryMs === 0) this.copies.request();
  }

  /** Copies everything at once, whatever the pace, and resolves when that is done. */
  async copyNow(): Promise<CopyStatus> {
    this.isLastChance = true;
    await this.copies.runNow();
    this.isLastChance = false;
    return this.status;
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
    clearTimeout(this.sweep);
    this.copies.dispose();
    this.largeFiles.dispose();
  }

  private set(status: CopyStatus): void {
    this.status = status;
    if (!this.isDisposed) this.options.onStatus(status);
  }

  private copyAfter(ms: number): void {
    clearTimeout(this.timer);
    if (!this.isDisposed) this.timer = setTimeout(() => this.copies.request(), ms);
  }

  private sweepLater(): void {
    const ms = this.options.sweepMs();
    if (ms === undefined || this.sweep || this.isDisposed) return;
    this.sweep = setTimeout(() => {
      this.sweep = undefined;
      this.isSweepDue = true;
      this.recheck();
    }, ms);
  }

  private fail(error: unknown): void {
    this.retryMs = Math.min(LONGEST_RETRY_MS, this.retryMs * 2 || FIRST_RETRY_MS);
    this.openedAt = -Infinity;
    this.set({ state: 'failed', problem: errorMessage(error) });
    this.copyAfter(this.retryMs);
  }

  private async openCopier(): Promise<Copier> {
    if (this.copier && performance.now() - this.openedAt < REOPEN_MS) return this.copier;
    this.copier = await this.options.open();
    this.openedAt = performance.now();
    return this.copier;
  }

  private async copy(): Promise<void> {
    clearTimeout(this.timer);
    const { changes, options, isLastChance } = this;
    const occasion = isLastChance ? 'last' : this.isSweepDue ? 'sweep' : 'change';
    this.isSweepDue = false;
    const onSlow = () => this.status.state !== 'failed' && this.set({ state: 'slow' });
    const slow = setTimeout(onSlow, options.slowAfterMs ?? SLOW_AFTER_MS);
    try {
      const [copier, given] = await Promise.all([this.openCopier(), options.inputs(occasion)]);
      const inputs = { ...given, isSweep: occasion === 'sweep' };
      const { deadline } = copier.copies.options.place;
      const untilEnd = deadline === null ? Infinity : Date.parse(deadline) - Date.now();
      const isNearEnd = untilEnd > 0 && untilEnd <= BEFORE_DEADLINE_MS;
      const outcome = await (isLastChance ? copier.copyAll(inputs) : copier.copySoon(inputs, isNearEnd));
      options.onOutcome?.(outcome, copier);
      this.accept(outcome, changes !== this.changes, untilEnd - BEFORE_DEADLINE_MS);
    } catch (error) {
      this.fail(error);
    } finally {
      clearTimeout(slow);
      this.sweepLater();
    }
  }

  private accept(outcome: CopyOutcome, isOutdated: boolean, untilLastMinutes: number): void {
    this.retryMs = 0;
    this.set(
      outcome.dueInMs === undefined && !isOutdated ? { state: 'current', ...outcome } : { state: 'pending' },
    );
    this.storeWaiting = outcome.storeWaiting;
    if (this.storeWaiting) this.largeFiles.request();
    const isDue = isOutdated || outcome.uncovered.some(({ kind }) => kind === 'changed');
    const dueInMs = outcome.dueInMs ?? (isDue ? 0 : undefined);
    if (dueInMs !== undefined)
      this.copyAfter(untilLastMinutes > 0 ? Math.min(dueInMs, untilLastMinutes) : dueInMs);
  }

  private async storeLargeFiles(): Promise<void> {
    const store = this.storeWaiting;
    this.storeWaiting = undefined;
    await store?.(() => this.copies.afterRun()).then(
      () => {
        // A round that ran meanwhile asked for the very files that are stored now.
        this.storeWaiting = undefined;
        this.recheck();
      },
      (error: unknown) => this.fail(error),
    );
  }
}
