// The jobs of a copier, which are paced, and tried again when they fail.
import { errorMessage } from '../../system/fault';
import { Pacer, type Pace } from '../../system/pacer';
import type { GiveWay } from '../store/large-files';

const LONGEST_RETRY_MS = 60_000;

const FIRST_RETRY_MS = 2000;

/** A file that never stops growing must not keep the disk busy. */
const LARGE_FILE_PACE: Pace = { settleMs: 0, minRestMs: 1000, restFactor: 4, maxRestMs: 5 * 60_000 };

/** A job that is run again after a failure, each time after a longer wait. */
export class Retried {
  /** Why its last run failed. */
  problem?: string;
  readonly pacer: Pacer;
  private waitMs = 0;
  private timer?: NodeJS.Timeout;
  private isDisposed = false;

  constructor(job: () => Promise<void>, pace: Pace, onEnd: () => void) {
    const run = async () => {
      clearTimeout(this.timer);
      try {
        await job();
        [this.problem, this.waitMs] = [undefined, 0];
      } catch (error) {
        this.problem = errorMessage(error);
        this.after((this.waitMs = Math.min(LONGEST_RETRY_MS, this.waitMs * 2 || FIRST_RETRY_MS)));
      }
      onEnd();
    };
    this.pacer = new Pacer(run, pace);
  }

  after(ms: number): void {
    clearTimeout(this.timer);
    if (!this.isDisposed) this.timer = setTimeout(() => this.pacer.request(), ms);
  }

  dispose(): void {
    this.isDisposed = true;
    clearTimeout(this.timer);
    this.pacer.dispose();
  }
}

/** Stores the large files that a round left, while later rounds go on. */
export class LargeFiles extends Retried {
  private waiting?: (giveWay?: GiveWay) => Promise<void>;

  constructor(rounds: Retried, onEnd: () => void) {
    const store = async () => {
      const { waiting } = this;
      this.waiting = undefined;
      if (!waiting) return;
      await waiting(() => rounds.pacer.afterRun()).finally(() => rounds.pacer.request());
      // A round that ran meanwhile asked for the very files that are stored now.
      this.waiting = undefined;
    };
    super(store, LARGE_FILE_PACE, onEnd);
  }

  take(waiting: LargeFiles['waiting']): void {
    this.waiting = waiting;
    if (waiting && !this.problem) this.pacer.request();
  }
}
