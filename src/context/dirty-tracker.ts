import type { Dirty } from '../git/status';
import { Pacer, type Pace } from '../system/pacer';

/** Resting fourteen times as long as it ran keeps status under a tenth of one core. */
const STATUS_PACE: Pace = { settleMs: 60, minRestMs: 250, restFactor: 14 };
/** After HEAD moves, the old mark may stay this long; hiding it for less would only flicker. */
const STALE_MARK_MS = 1000;
/** After an edit, "clean" may stay this long. Past it, the mark is unknown until a status has seen that edit. */
const STALE_CLEAN_MS = 2000;
/** Edits that follow this closely seldom make a dirty tree clean, so status waits for their end, or for the limit. */
const STREAM = { gapMs: 400, limitMs: 5000 };
const PENDING: Dirty = { value: null, problem: 'git status has not answered yet' };

/** Keeps the dirty mark current, and never leaves it clean for long while an edit is unchecked. */
export class DirtyTracker {
  dirty = PENDING;

  /** Counts the moves of HEAD, so that a status from before one can be told. */
  private position = 0;
  /** The oldest edit that no status has started to look at. */
  private unseenEdit?: { overdue: boolean; timer: NodeJS.Timeout };
  private stream?: { checkedAt: number; timer: NodeJS.Timeout; hasUnchecked: boolean };
  private readonly statuses = new Pacer(() => this.check(), STATUS_PACE);

  constructor(
    private readonly read: () => Promise<Dirty>,
    private readonly onChange: () => void,
  ) {}

  /** A status is due or running, so the mark may be out of date. */
  get isChecking(): boolean {
    return this.statuses.isBusy || this.stream?.hasUnchecked === true;
  }

  request(): void {
    this.statuses.request();
  }

  filesChanged(): void {
    if (!this.waitsForStream()) this.statuses.request();
    const expire = () => {
      edit.overdue = true;
      if (this.dirty.value === false) this.set(PENDING);
    };
    const edit = (this.unseenEdit ??= { overdue: false, timer: setTimeout(expire, STALE_CLEAN_MS) });
    if (this.statuses.expectedDelayMs > STALE_CLEAN_MS) expire();
  }

  headMoved(toAnotherRepository: boolean): void {
    this.position++;
    if (toAnotherRepository || this.statuses.expectedDelayMs > STALE_MARK_MS) this.dirty = PENDING;
  }

  flush(): Promise<void> {
    if (this.stream?.hasUnchecked) this.statuses.request();
    return this.statuses.flush();
  }

  dispose(): void {
    clearTimeout(this.unseenEdit?.timer);
    clearTimeout(this.stream?.timer);
    this.statuses.dispose();
  }

  /** Notes an edit, and returns whether its status can wait for the edits that follow. */
  private waitsForStream(): boolean {
    const [now, { stream }] = [performance.now(), this];
    const waits =
      stream !== undefined && this.dirty.value === true && now - stream.checkedAt < STREAM.limitMs;
    const onEnd = () => {
      if (this.stream?.hasUnchecked) this.statuses.request();
      this.stream = undefined;
    };
    clearTimeout(stream?.timer);
    this.stream = {
      checkedAt: waits ? stream.checkedAt : now,
      timer: setTimeout(onEnd, STREAM.gapMs),
      hasUnchecked: waits,
    };
    return waits;
  }

  private async check(): Promise<void> {
    const { position, unseenEdit } = this;
    this.unseenEdit = undefined;
    if (this.stream) this.stream.hasUnchecked = false;
    const dirty = await this.read();
    clearTimeout(unseenEdit?.timer);
    // A status from before HEAD moved describes another commit, and that move has queued a new one.
    if (position === this.position) this.accept(dirty);
  }

  private accept(dirty: Dirty): void {
    this.set(dirty.value === false && this.unseenEdit?.overdue ? PENDING : dirty);
  }

  private set(dirty: Dirty): void {
    this.dirty = dirty;
    this.onChange();
  }
}
