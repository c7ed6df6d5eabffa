// Keeps copying one checkout with no editor: one monitor owns the events and the scan, and the copier takes its result.
import { existsSync, rmSync } from 'node:fs';
import type { ScanOptions } from '../../at-risk/look';
import type { Scan } from '../../at-risk/model';
import { AtRiskMonitor } from '../../at-risk/monitor';
import { canChangeCount } from '../../at-risk/rescan';
import type { DestinationAddress } from '../../place/config/values';
import { attempt } from '../../system/fault';
import { TreeWatcher } from '../../system/tree-watcher';
import { CheckoutCopies } from '../checkout/copies';
import { inodeOf } from '../checkout/folder-ids';
import type { Chosen } from '../checkout/known-folders';
import { Presence, type Role } from '../checkout/presence';
import { choose, stopCopying } from '../checkout/whereabouts';
import { loadAge } from '../store/key';
import { Copier, INLINE_BYTES } from './copier';
import { CopyScheduler, SWEEP_MS, type CopyStatus, type SchedulerOptions } from './scheduler';

export interface WatchRequest extends Pick<SchedulerOptions, 'onStatus' | 'onOutcome'> {
  /** The real path of the folder. */
  root: string;
  address: DestinationAddress;
  /** These flags are remembered with the destination, so that the hooks keep to them too. */
  flags?: Chosen['flags'];
  role: Role;
  /** The destination may start afresh. */
  isChosenAgain?: boolean;
  /** Probes the place again, so that an edit to the config file applies. */
  probe: (signal?: AbortSignal) => Promise<ScanOptions>;
  onScan?: (scan: Scan) => void;
}

function hadAnotherDestination({ identity }: CheckoutCopies, { where }: DestinationAddress): boolean {
  const earlier = identity.folder.chosen?.address;
  return earlier !== undefined && earlier.where !== where;
}

/**
 * Adds the work that a checkout has before it is watched to the local history, and begins to send it where the
 * destination is quick. Any destination can hang, so the caller decides how long to wait for `sending`.
 */
export async function copyBeforeWatching(
  request: WatchRequest,
  signal: AbortSignal,
): Promise<{ sending?: Promise<void> }> {
  const { root, address, flags, role, onOutcome } = request;
  const options = await request.probe(signal);
  const copies = await CheckoutCopies.open(root, address, () => options);
  const copier = new Copier(copies, role === 'background');
  const inputs = { ...flags, followsAnother: hadAnotherDestination(copies, address) };
  const inlineBytes = INLINE_BYTES.whileWatching;
  const captured = await copier.capture(inputs, { inlineBytes });
  if (!copier.sendsAtOnce) return {};
  const sent = copier.send(inputs, { inlineBytes, isUrgent: true }, captured);
  return { sending: sent.then((result) => onOutcome?.(copier.outcomeOf(captured, result), copier)) };
}

export class WatchedCheckout {
  /** A repository that has nothing to do with the first is in the folder now. Nothing of it is copied. */
  holdsAnotherProject = false;
  /** Tells the folder from one that has taken its place. */
  inode: string;
  readonly presence: Presence;
  private presenceFile = '';
  private readonly monitor: AtRiskMonitor;
  private readonly watcher: TreeWatcher;
  private readonly scheduler: CopyScheduler;
  private readonly abort = new AbortController();

  private constructor(
    private readonly request: WatchRequest,
    private copies: CheckoutCopies,
    public options: ScanOptions,
  ) {
    const { root, role, onStatus, onOutcome } = request;
    let { isChosenAgain } = request;
    let followsAnother = hadAnotherDestination(copies, request.address);
    this.inode = inodeOf(root, options.place);
    this.presence = new Presence(copies.identity.folder, options.git.env);
    this.announce();
    // No filter is run, since one could write into `.git`.
    const scanOptions = () => ({
      ...this.surroundings(),
      filters: false,
      skipsOuterWorktrees: role === 'background',
    });
    const onEdit = (isWork: boolean) => (isWork || this.includesIgnored) && this.scheduler.changed();
    this.monitor = new AtRiskMonitor([root], scanOptions, () => this.onScan(), onEdit);
    this.watcher = new TreeWatcher(root, {
      onChange: (path) => (path === undefined ? this.monitor.poke() : this.monitor.pathChanged(path)),
      mayHoldWork: (folder) =>
        this.includesIgnored || !this.monitor.scan || canChangeCount(this.monitor.scan, `${folder}/*`),
    });
    this.scheduler = new CopyScheduler({
      open: () => this.openCopier(),
      inputs: async (occasion) => {
        const once = { isChosenAgain, followsAnother };
        isChosenAgain = followsAnother = false;
        const scanned = await this.monitor.current(occasion === 'sweep');
        return {
          ...request.flags,
          ...once,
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

  static async start(request: WatchRequest): Promise<WatchedCheckout> {
    const options = await request.probe();
    // A key can come later, when an upgrade or a wipe has removed the command's parts from the disk.
    await loadAge();
    return new WatchedCheckout(
      request,
      await CheckoutCopies.open(request.root, request.address, () => options),
      options,
    );
  }

  get root(): string {
    return this.request.root;
  }

  /** Notices what no event reports: a folder that was made anew, and the loss of this machine's notes about it. */
  keepUp(): void {
    if (!existsSync(this.presenceFile)) attempt(() => this.announce());
    const inode = inodeOf(this.root, this.options.place);
    if (inode === '' || (inode === this.inode && !this.holdsAnotherProject)) return;
    this.inode = inode;
    this.watcher.renew(this.root);
  }

  /** Makes a last copy, which is given up after `withinMs`. */
  copyLast(withinMs: number): Promise<CopyStatus> {
    const limit = setTimeout(() => this.abort.abort(), withinMs);
    return this.scheduler.copyNow().finally(() => clearTimeout(limit));
  }

  markStopped(): void {
    attempt(() => stopCopying(this.copies.identity.folder, this.options));
  }

  dispose(): void {
    this.abort.abort();
    for (const part of [this.watcher, this.monitor, this.scheduler]) part.dispose();
    rmSync(this.presenceFile, { force: true });
  }

  private get includesIgnored(): boolean {
    const { include } = this.options.place.facts.declared.safetyCopies;
    return Boolean(this.request.flags?.include?.length) || include.length > 0;
  }

  private surroundings(): ScanOptions {
    return { place: this.options.place, git: { ...this.options.git, signal: this.abort.signal } };
  }

  private announce(): void {
    const { address, flags, role } = this.request;
    const { folder, series } = this.copies.identity;
    choose(folder, this.options, address, flags);
    this.presenceFile = this.presence.announce(role, series.owner);
  }

  private async openCopier(): Promise<Copier> {
    const { root, address, role, probe } = this.request;
    this.options = await probe(this.abort.signal);
    const copies = await CheckoutCopies.open(root, address, () => this.surroundings());
    this.holdsAnotherProject = copies.identity.folder.id !== this.copies.identity.folder.id;
    if (this.holdsAnotherProject) throw new Error(`${root} holds another project now`);
    this.copies = copies;
    return new Copier(copies, role === 'background');
  }

  private onScan(): void {
    const { scan } = this.monitor;
    if (!scan) return;
    // What is ignored is known only from a scan, so the watches follow each one that has changed that.
    const inode = inodeOf(this.root, this.options.place);
    this.watcher.refresh([inode, ...scan.sites.flatMap(({ passedOver }) => passedOver)].join('\0'));
    this.request.onScan?.(scan);
  }
}
