export interface Pace {
  /** The wait before a run, so that one action's events cause one run. With 0 it starts at once. */
  settleMs: number;
  minRestMs: number;
  /** The rest after a run, in multiples of the time that it took. */
  restFactor: number;
  /** The longest rest, however slow the run was. */
  maxRestMs?: number;
  /** A rest guards against endless requests. After this long with none, it ends early. */
  quietMs?: number;
  /** The job often waits for a disk or a network, which costs nothing, so its quickest recent run sets the rest. */
  oftenWaits?: boolean;
}

/** The shortest rest, in multiples of a run, for a job whose rest ends early. */
const QUIET_REST_FACTOR = 3;
const RUNS_REMEMBERED = { usually: 3, whereItWaits: 8 };

let lastTurn: Promise<void> = Promise.resolve();

/** Jobs start in turns of the event loop of their own, so that fifty folders never add up to one long block. */
function ownTurn(): Promise<void> {
  return (lastTurn = lastTurn.then(() => new Promise((resolve) => setImmediate(resolve))));
}

/** Runs a job on request: one running, at most one queued, and a wait that later requests never extend. */
export class Pacer {
  private running?: Promise<void>;
  private timer?: NodeJS.Timeout;
  private wanted = false;
  private restUntil = 0;
  /** The earliest end of the rest, however quiet it is. */
  private shortRestUntil = 0;
  private requestedAt = 0;
  private disposed = false;
  /** How long the last few runs took, the latest first. A new job counts as quick, since a window's start slows its first runs. */
  private durations = [0];

  constructor(
    private readonly job: () => Promise<void>,
    private readonly pace: Pace,
  ) {}

  /** How long a request made now would wait for its result, going by the last run. */
  get expectedDelayMs(): number {
    return Math.max(0, this.restUntil - performance.now()) + (this.durations[0] ?? 0);
  }

  /** A run is due or under way. */
  get isBusy(): boolean {
    return this.wanted || this.running !== undefined;
  }

  request(): void {
    this.wanted = true;
    this.requestedAt = performance.now();
    this.schedule();
  }

  /** Serves every request made so far without the usual wait, and resolves when that is done. */
  async flush(): Promise<void> {
    await this.running;
    if (this.wanted && !this.running && !this.disposed) this.start();
    await this.running;
  }

  /** Resolves when the run that is under way has ended. */
  async afterRun(): Promise<void> {
    await this.running;
  }

  runNow(): Promise<void> {
    this.wanted = true;
    return this.flush();
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.timer);
  }

  private get restLeftMs(): number {
    const quietAt = Math.max(this.shortRestUntil, this.requestedAt + (this.pace.quietMs ?? Infinity));
    return Math.min(this.restUntil, quietAt) - performance.now();
  }

  private schedule(settleMs = this.pace.settleMs): void {
    if (this.running || this.timer || this.disposed) return;
    const wait = Math.max(settleMs, this.restLeftMs);
    if (wait < 1) return this.start();
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.schedule(0);
    }, wait);
  }

  private start(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    let began = 0;
    this.running = ownTurn()
      .then(() => {
        this.wanted = false;
        began = performance.now();
        return this.disposed ? undefined : this.job();
      })
      .finally(() => {
        this.restAfter(performance.now() - began);
        this.running = undefined;
        if (this.wanted) this.schedule();
      });
  }

  /**
   * One slow run tells of a busy moment, not of a costly job, and its full rest would leave the user's
   * edits unseen for long. So a run counts for at most twice the slowest of the few before it.
   */
  private restAfter(duration: number): void {
    const { minRestMs, restFactor, maxRestMs = Infinity, oftenWaits } = this.pace;
    const cost = Math.min(duration, 2 * Math.max(...this.durations), ...(oftenWaits ? this.durations : []));
    this.restUntil = performance.now() + Math.min(maxRestMs, Math.max(minRestMs, cost * restFactor));
    this.shortRestUntil = performance.now() + cost * QUIET_REST_FACTOR;
    this.durations = [duration, ...this.durations].slice(
      0,
      RUNS_REMEMBERED[oftenWaits ? 'whereItWaits' : 'usually'],
    );
  }
}
