import { lstatSync, readdirSync, watch, type FSWatcher } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { attempt, attemptOr, Fault, isAbsence } from './fault';
import { forEachInSlices } from './time-slices';

/** The system drops events once its queue is full, and Node does not say so. This many at once may mean that. */
const BURST_EVENTS = 2000;
/** Node puts this in the place of bytes that are no UTF-8, so a name with it is not the file's. */
const UNDECODED = '\uFFFD';

export interface TreeListener {
  /** With no path, anything may have changed. */
  onChange: (path?: string) => void;
  mayHoldWork: (folder: string) => boolean | Promise<boolean>;
}

interface Watch {
  handle: FSWatcher;
  /** The watched folders right below this one. */
  children: Set<string>;
}

const isFolder = (path: string) =>
  attemptOr(false, () => lstatSync(path, { throwIfNoEntry: false })?.isDirectory() === true);

/**
 * Reports changes below a folder. Node's own recursive watch takes one watch for each file on Linux, also in
 * `node_modules`, so each folder that can hold work is watched flat.
 */
export class TreeWatcher {
  /** No watch was left for some folder, so changes can go unreported. */
  isIncomplete = false;
  private readonly watches = new Map<string, Watch>();
  /** The folders that the walk has yet to visit. */
  private readonly unvisited = new Set<string>();
  /** The folders that the walk began at. A change can come before its watch, so each is reported when the walk ends. */
  private readonly renewed = new Set<string>();
  private isDisposed = false;
  private version?: string;
  private events = 0;
  private endOfTurn?: NodeJS.Immediate;

  constructor(
    private readonly root: string,
    private readonly listener: TreeListener,
    private readonly maxWatches = Infinity,
  ) {}

  get watchCount(): number {
    return this.watches.size;
  }

  isWatching(folder: string): boolean {
    return this.watches.has(folder);
  }

  /** Watches the tree anew if `version`, which stands for the folders to pass over, is not what it was. */
  refresh(version: string): void {
    if (version === this.version) return;
    this.version = version;
    this.renew(this.root);
  }

  /** Makes the watches at and below `folder` fit what is there now. */
  renew(folder: string): void {
    const isWalking = this.renewed.size > 0;
    if (folder === this.root) this.isIncomplete = false;
    this.renewed.add(folder);
    this.unvisited.add(folder);
    if (!isWalking) void this.walk();
  }

  dispose(): void {
    this.isDisposed = true;
    this.unvisited.clear();
    clearImmediate(this.endOfTurn);
    this.close(this.root);
  }

  private async walk(): Promise<void> {
    while (this.unvisited.size > 0) await forEachInSlices(this.unvisited, (folder) => this.visit(folder));
    const renewed = this.isDisposed ? [] : [...this.renewed];
    this.renewed.clear();
    if (renewed.includes(this.root)) this.listener.onChange();
    else for (const folder of renewed) this.listener.onChange(folder);
  }

  private async visit(folder: string): Promise<void> {
    this.unvisited.delete(folder);
    const isRoot = folder === this.root;
    const hasParent = () => this.watches.has(dirname(folder));
    // The parent can be closed while the listener makes up its mind.
    const isWanted =
      isRoot || (hasParent() && isFolder(folder) && (await this.listener.mayHoldWork(folder)) && hasParent());
    const handle = isWanted && !this.isDisposed ? this.open(folder) : undefined;
    if (!handle) return this.close(folder);
    // The old watch goes after the new one has begun, so a folder that stayed is never unwatched.
    const { handle: old, children = new Set<string>() } = this.watches.get(folder) ?? {};
    old?.close();
    this.watches.set(folder, { handle, children });
    if (!isRoot) this.watches.get(dirname(folder))?.children.add(folder);
    for (const child of children) this.unvisited.add(child);
    for (const entry of attemptOr([], () => readdirSync(folder, { withFileTypes: true })))
      if (entry.isDirectory() && entry.name !== '.git') this.unvisited.add(join(folder, entry.name));
  }

  private open(folder: string): FSWatcher | undefined {
    const hasRoom = this.watches.has(folder) || this.watches.size < this.maxWatches;
    const onEvent = (event: string, name: string | null) => this.handle(folder, event, name ?? '');
    const handle = hasRoom ? attempt(() => watch(folder, onEvent)) : undefined;
    if (handle && !(handle instanceof Fault)) return handle.on('error', () => onEvent('rename', ''));
    // Git can't read a folder that is closed to this user either, so no change in it goes missing.
    this.isIncomplete ||= !handle || !(isAbsence(handle) || handle.code === 'EACCES');
    return undefined;
  }

  private close(folder: string): void {
    const watched = this.watches.get(folder);
    if (!watched) return;
    for (const child of watched.children) this.close(child);
    watched.handle.close();
    this.watches.delete(folder);
    this.watches.get(dirname(folder))?.children.delete(folder);
  }

  private handle(folder: string, event: string, name: string): void {
    this.countEvent();
    const path = name.includes(UNDECODED) ? folder : join(folder, name);
    if (name === '.git' && (folder === this.root || event !== 'rename')) return;
    if (event === 'rename' && name !== '.git' && (this.watches.has(path) || isFolder(path))) this.renew(path);
    // No parent tells that the root was removed or replaced. Its own watch does, under the root's name.
    if (event === 'rename' && folder === this.root && name === basename(folder)) this.renew(folder);
    this.listener.onChange(path);
  }

  /** Node empties the system's queue in one turn of the event loop. */
  private countEvent(): void {
    if (this.events++ > 0) return;
    this.endOfTurn = setImmediate(() => {
      if (this.events > BURST_EVENTS) this.renew(this.root);
      this.events = 0;
    });
  }
}
