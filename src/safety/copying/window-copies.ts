import { rmSync } from 'node:fs';
import type { ScanOptions } from '../../at-risk/look';
import type { DestinationAddress } from '../../place/config/values';
import type { UnsavedEditor } from '../../rescue/pack/pack';
import { attempt } from '../../system/fault';
import type { TimedScan } from '../capture/gather';
import { CheckoutCopies } from '../checkout/copies';
import { choose, locate, stopCopying } from '../checkout/whereabouts';
import { labelBeforeOpening } from '../destinations/open';
import { nameOf } from '../destinations/own-remote';
import { KeyNeeded, requireMaySend } from '../mirror/requirements';
import { Copier, type CopyOutcome } from './copier';
import { coverageOf, rootOfEditor, type Coverage } from './coverage';
import type { ClientStore } from '../destinations/computer';
import { Presence } from '../checkout/presence';
import { CopyScheduler, SWEEP_MS, type Occasion } from './scheduler';

export interface WindowInputs extends Pick<ScanOptions, 'place' | 'git'> {
  /** Undefined while copies are off. */
  address?: DestinationAddress;
  store?: ClientStore;
  /** Tells this window from another on the same folder, and stays the same through a reload. */
  window: string;
  readUnsaved: () => Promise<UnsavedEditor[]>;
  /** The window's own scan of its folders, once that is current. */
  currentScan: (isAfresh: boolean) => Promise<TimedScan | undefined>;
}

export interface WindowListener {
  onChange: () => void;
  onOutcome: (outcome: CopyOutcome) => void;
  /** The local history may have a new copy. */
  onCapture?: (time: number) => void;
}

function lacksKey(copies: CheckoutCopies): boolean {
  try {
    return (requireMaySend(copies), false);
  } catch (error) {
    return error instanceof KeyNeeded || error === copies.keyProblem;
  }
}

/** The safety copies of a window: one scheduler for each opened folder. */
export class WindowCopies {
  private schedulers: CopyScheduler[] = [];
  /** By opened folder. */
  private readonly presenceFiles = new Map<string, string>();
  private label = '';
  private configured = '';
  private isConfigured = false;
  private address?: string;
  private abort = new AbortController();

  constructor(
    private readonly inputs: () => WindowInputs,
    private readonly listener: WindowListener,
  ) {}

  /** Undefined while copies are off. */
  get coverage(): Coverage | undefined {
    const { schedulers } = this;
    if (schedulers.length === 0) return undefined;
    const { address, destination } = this.opened[0] ?? {};
    const label = address && destination ? nameOf(address, destination.label) : this.label;
    const coverage = coverageOf(
      schedulers.map(({ status }) => status),
      label,
    );
    return { ...coverage, needsKey: coverage.state === 'failed' && this.opened.some(lacksKey) };
  }

  /** The destination as each folder has it open. */
  get opened(): CheckoutCopies[] {
    return this.schedulers.flatMap(({ copier }) => copier?.copies ?? []);
  }

  /** To be called whenever one of the inputs may have changed. `isAfresh` opens the destination and reads the key again. */
  configure(isAfresh = false): void {
    const { address, place, git } = this.inputs();
    const wanted =
      address && git.trusted ? JSON.stringify([address, place.roots, place.facts.declared.safetyCopies]) : '';
    if (wanted === this.configured && !isAfresh) return;
    if (this.configured && !address) void this.turnOff().catch(() => undefined);
    const followsAnother = this.isConfigured && JSON.stringify(address) !== this.address;
    [this.isConfigured, this.address] = [true, JSON.stringify(address)];
    this.dispose();
    this.configured = wanted;
    if (address && wanted) this.start(address, followsAnother);
    this.listener.onChange();
  }

  /** The work may have changed. */
  changed(): void {
    for (const scheduler of this.schedulers) scheduler.changed();
  }

  /** An ignored file changed, which can wait unless some are asked for. */
  ignoredChanged(): void {
    for (const scheduler of this.schedulers) scheduler[this.includesIgnored ? 'recheck' : 'sweepSoon']();
  }

  async copyNow(): Promise<void> {
    await Promise.all(this.schedulers.map((scheduler) => scheduler.copyNow()));
  }

  /** The unsaved editors that go into the copies of one opened folder. */
  async unsavedIn(root: string): Promise<{ window: string; editors: UnsavedEditor[] }> {
    const { place, window, readUnsaved } = this.inputs();
    return {
      window,
      editors: (await readUnsaved()).filter(({ name }) => rootOfEditor(name, place.roots) === root),
    };
  }

  dispose(): void {
    this.abort.abort();
    this.abort = new AbortController();
    for (const scheduler of this.schedulers.splice(0)) scheduler.dispose();
    for (const file of this.presenceFiles.values()) rmSync(file, { force: true });
    this.presenceFiles.clear();
  }

  private get includesIgnored(): boolean {
    return this.inputs().place.facts.declared.safetyCopies.include.length > 0;
  }

  private async turnOff(): Promise<void> {
    const options = this.inputs();
    for (const root of options.place.roots) stopCopying((await locate(root, options)).folder, options);
  }

  /** A folder that can't be written fails the first copy too, which then says so. */
  private announce(
    { root, identity: { folder }, options, rememberedFlags }: CheckoutCopies,
    address: DestinationAddress,
  ): void {
    attempt(() => {
      const earlier = this.presenceFiles.get(root);
      choose(folder, options, address, rememberedFlags);
      this.presenceFiles.set(root, new Presence(folder, options.git.env).announce('window'));
      if (earlier) rmSync(earlier, { force: true });
    });
  }

  private start(address: DestinationAddress, followsAnother: boolean): void {
    this.label = nameOf(address, labelBeforeOpening(address));
    this.schedulers = this.inputs().place.roots.map((root) =>
      this.schedulerFor(root, address, followsAnother),
    );
  }

  private schedulerFor(root: string, address: DestinationAddress, followsAnother: boolean): CopyScheduler {
    const { signal } = this.abort;
    const surroundings = () => ({ place: this.inputs().place, git: { ...this.inputs().git, signal } });
    const inputs = async (occasion: Occasion) => {
      const { place, currentScan } = this.inputs();
      // The window's scan covers all its folders, and does not follow ignored files.
      const canShareScan = place.roots.length === 1 && occasion !== 'last' && !this.includesIgnored;
      const scanned = canShareScan ? await currentScan(occasion === 'sweep') : undefined;
      const anew = { followsAnother };
      followsAnother = false;
      return { ...anew, scanned, unsaved: await this.unsavedIn(root) };
    };
    // With no work to look after, an idle window starts no process.
    const sweepMs = () => {
      if (this.inputs().place.givesNoEvents(root)) return SWEEP_MS.withoutEvents;
      return this.coverage?.copiedAt === undefined ? undefined : SWEEP_MS.inWindow;
    };
    const open = async () => {
      const copies = await CheckoutCopies.open(root, address, surroundings, this.inputs().store);
      if (!signal.aborted) this.announce(copies, address);
      return new Copier(copies);
    };
    return new CopyScheduler({
      open,
      inputs,
      sweepMs,
      onStatus: this.listener.onChange,
      onOutcome: this.listener.onOutcome,
      onCapture: ({ time }) => this.listener.onCapture?.(time),
    });
  }
}
