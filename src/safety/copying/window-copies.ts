import { rmSync } from 'node:fs';
import type { ScanOptions } from '../../at-risk/look';
import type { DestinationAddress } from '../../place/config/values';
import type { UnsavedEditor } from '../../rescue/pack/pack';
import { attemptOr } from '../../system/fault';
import type { TimedScan } from '../capture/gather';
import { CheckoutCopies } from '../checkout/copies';
import { checkoutTop } from '../checkout/top';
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
}

/** A URL may hold a password, so it is named only once it has been opened. */
const UNOPENED = { computer: 'your computer', git: 'the repository' };

/** The safety copies of a window: one scheduler for each opened folder. */
export class WindowCopies {
  private schedulers: CopyScheduler[] = [];
  private presenceFiles: string[] = [];
  private label = '';
  private configured = '';
  private abort = new AbortController();

  constructor(
    private readonly inputs: () => WindowInputs,
    private readonly listener: WindowListener,
  ) {}

  /** Undefined while copies are off. */
  get coverage(): Coverage | undefined {
    const { schedulers } = this;
    const label = schedulers[0]?.copier?.copies.destination.label ?? this.label;
    return schedulers.length > 0
      ? coverageOf(
          schedulers.map(({ status }) => status),
          label,
        )
      : undefined;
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
    if (this.configured && !address)
      for (const presence of this.presences()) presence.choose(undefined, false);
    this.dispose();
    this.configured = wanted;
    if (address && wanted) this.start(address);
    this.listener.onChange();
  }

  /** The work may have changed. */
  changed(): void {
    for (const scheduler of this.schedulers) scheduler.changed();
  }

  /** An ignored file changed, which matters only where some are asked for. */
  ignoredChanged(): void {
    if (this.includesIgnored) for (const scheduler of this.schedulers) scheduler.recheck();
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
    for (const file of this.presenceFiles.splice(0)) rmSync(file, { force: true });
  }

  private get includesIgnored(): boolean {
    return this.inputs().place.facts.declared.safetyCopies.include.length > 0;
  }

  private presences(): Presence[] {
    const { place, git } = this.inputs();
    return place.roots.map((root) => new Presence(checkoutTop(root, place), git.env));
  }

  private start(address: DestinationAddress): void {
    const { place } = this.inputs();
    this.label =
      address.kind === 'computer' || address.kind === 'git' ? UNOPENED[address.kind] : address.where;
    this.schedulers = place.roots.map((root) => this.schedulerFor(root, address));
    // A state folder that can't be written fails the first copy too, which then says so.
    const announce = (presence: Presence) =>
      attemptOr([], () => (presence.choose(address, true), [presence.announce('window')]));
    this.presenceFiles = this.presences().flatMap(announce);
  }

  private schedulerFor(root: string, address: DestinationAddress): CopyScheduler {
    const { signal } = this.abort;
    const surroundings = () => ({ place: this.inputs().place, git: { ...this.inputs().git, signal } });
    const inputs = async (occasion: Occasion) => {
      const { place, currentScan } = this.inputs();
      // The window's scan covers all its folders, and does not follow ignored files.
      const canShareScan = place.roots.length === 1 && occasion !== 'last' && !this.includesIgnored;
      const scanned = canShareScan ? await currentScan(occasion === 'sweep') : undefined;
      return { scanned, unsaved: await this.unsavedIn(root) };
    };
    // With no work to look after, an idle window starts no process.
    const sweepMs = () => {
      if (this.inputs().place.givesNoEvents(root)) return SWEEP_MS.withoutEvents;
      return this.coverage?.copiedAt === undefined ? undefined : SWEEP_MS.inWindow;
    };
    const open = async () =>
      new Copier(await CheckoutCopies.open(root, address, surroundings, this.inputs().store));
    return new CopyScheduler({
      open,
      inputs,
      sweepMs,
      onStatus: this.listener.onChange,
      onOutcome: this.listener.onOutcome,
    });
  }
}
