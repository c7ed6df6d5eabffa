// Keeps copying one checkout with no editor: one monitor owns the events and the scan, and the copier takes its result.
import { rmSync, statSync } from 'node:fs';
import type { ScanOptions } from '../../at-risk/look';
import type { Scan } from '../../at-risk/model';
import { AtRiskMonitor } from '../../at-risk/monitor';
import { canChangeCount } from '../../at-risk/rescan';
import type { DestinationAddress } from '../../place/config/values';
import { attemptOr } from '../../system/fault';
import { TreeWatcher } from '../../system/tree-watcher';
import type { CopyInputs } from '../capture/gather';
import { CheckoutCopies } from '../checkout/copies';
import { checkoutTop } from '../checkout/top';
import { Copier } from './copier';
import { Presence, type Role } from '../checkout/presence';
import { CopyScheduler, SWEEP_MS, type CopyStatus, type SchedulerOptions } from './scheduler';
import { loadAge } from '../store/key';

export interface WatchRequest extends Pick<SchedulerOptions, 'onStatus' | 'onOutcome'> {
  /** The real path of the folder. */
  root: string;
  address: DestinationAddress;
  role: Role;
  choices: Pick<CopyInputs, 'include' | 'exclude' | 'maxSize' | 'isChosenAgain'>;
  /** Probes the place again, so that an edit to the config file applies. */
  probe: (signal: AbortSignal) => Promise<ScanOptions>;
  onScan?: (scan: Scan) => void;
}

export class WatchedCheckout {
  private readonly presenceFile: string;
  private readonly monitor: AtRiskMonitor;
  private readonly watcher: TreeWatcher;
  private readonly scheduler: CopyScheduler;
  private readonly abort = new AbortController();
  private isChosenAgain?: boolean;

  constructor(
    private readonly request: WatchRequest,
    private options: ScanOptions,
  ) {
    const { root, address, role, choices, onStatus, onOutcome } = request;
    const surroundings = () => ({
      place: this.options.place,
      git: { ...this.options.git, signal: this.abort.signal },
    });
    const presence = new Presence(checkoutTop(root, options.place), options.git.env);
    presence.choose(address, true);
    this.presenceFile = presence.announce(role);
    this.isChosenAgain = choices.isChosenAgain;
    // No filter is run, since one could write into `.git`.
    const scanOptions = () => ({ ...surroundings(), filters: false });
    const onEdit = (isWork: boolean) => (isWork || this.includesIgnored) && this.scheduler.changed();
    this.monitor = new AtRiskMonitor([root], scanOptions, () => this.onScan(), onEdit);
    this.watcher = new TreeWatcher(root, {
      onChange: (path) => (path === undefined ? this.monitor.poke() : this.monitor.pathChanged(path)),
      mayHoldWork: (folder) =>
        this.includesIgnored || !this.monitor.scan || canChangeCount(this.monitor.scan, `${folder}/*`),
    });
    this.scheduler = new CopyScheduler({
      open: async () => {
        // A key can come later, when an upgrade or a wipe has removed the command's parts from the disk.
        await loadAge();
        this.options = await request.probe(this.abort.signal);
        return new Copier(await CheckoutCopies.open(root, address, surroundings));
      },
      inputs: async (occasion) => {
        const { isChosenAgain } = this;
        this.isChosenAgain = false;
        const scanned = await this.monitor.current(occasion === 'sweep');
        return {
          ...choices,
          isChosenAgain,
          scanned: occasion === 'last' || this.includesIgnored ? undefined : scanned,
        };
      },
      sweepMs: () =>
        this.watcher.isIncomplete || this.options.place.givesNoEvents(root)
          ? SWEEP_MS.withoutEvents
          : SWEEP_MS.withEvents,
      onStatus,
      onOutcome,
    });
  }

  /** Makes a last copy, which is given up after `withinMs`. */
  copyLast(withinMs: number): Promise<CopyStatus> {
    const limit = setTimeout(() => this.abort.abort(), withinMs);
    return this.scheduler.copyNow().finally(() => clearTimeout(limit));
  }

  dispose(): void {
    this.abort.abort();
    for (const part of [this.watcher, this.monitor, this.scheduler]) part.dispose();
    rmSync(this.presenceFile, { force: true });
  }

  private get includesIgnored(): boolean {
    return (
      Boolean(this.request.choices.include?.length) ||
      this.options.place.facts.declared.safetyCopies.include.length > 0
    );
  }

  private onScan(): void {
    const { scan } = this.monitor;
    if (!scan) return;
    // What is ignored is known only from a scan, so the watches follow each one that has changed that.
    const inode = attemptOr(0, () => statSync(this.request.root).ino);
    this.watcher.refresh([inode, ...scan.sites.flatMap(({ passedOver }) => passedOver)].join('\0'));
    this.request.onScan?.(scan);
  }
}
