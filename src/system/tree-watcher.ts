import { lstatSync, readdirSync, watch, type FSWatcher } from 'node:fs';
import { basename, join } from 'node:path';
import { attempt, attemptOr, Fault, isAbsence } from './fault';

/** The system drops events once its queue is full, and Node does not say so. This many in a row may mean that. */
const BURST_EVENTS = 2000;
const BURST_ENDS_MS = 200;

export interface TreeListener {
  /** With no path, anything may have changed. */
  onChange: (path?: string) => void;
  mayHoldWork: (folder: string) => boolean;
}

/**
 * Reports changes below a folder. Node's own recursive watch takes one watch for each file on Linux, also in
 * `node_modules`, so each folder that can hold work is watched flat.
 */
export class TreeWatcher {
  /** The system had no watch left for some folder, so changes can go unreported. */
  isIncomplete = false;
  private readonly watches = new Map<string, FSWatcher>();
  private version?: string;
  private events = 0;
  private calm?: NodeJS.Timeout;

  constructor(
    private readonly root: string,
    private readonly listener: TreeListener,
  ) {}

  /** Watches the tree anew if `version`, which stands for the folders to pass over, is not what it was. */
  refresh(version: string): void {
    if (version === this.version) return;
    this.version = version;
    this.rewatch();
  }

  dispose(): void {
    clearTimeout(this.calm);
    this.close(this.root);
  }

  /** A change may have come before a new watch, so everything is reported. */
  private rewatch(): void {
    this.close(this.root);
    this.isIncomplete = false;
    this.open(this.root);
    this.listener.onChange();
  }

  private open(folder: string): void {
    const handle = attempt(() => watch(folder, (event, name) => this.handle(folder, event, name ?? '')));
    if (handle instanceof Fault) this.isIncomplete ||= !isAbsence(handle);
    else
      this.watches.set(
        folder,
        handle.on('error', () => this.handle(folder, 'rename', '')),
      );
    for (const entry of attemptOr([], () => readdirSync(folder, { withFileTypes: true })))
      if (entry.isDirectory()) this.openIfWanted(join(folder, entry.name));
  }

  private openIfWanted(folder: string): void {
    if (basename(folder) !== '.git' && this.listener.mayHoldWork(folder)) this.open(folder);
  }

  private close(top: string): void {
    for (const [folder, handle] of this.watches) {
      if (folder !== top && !folder.startsWith(join(top, '/'))) continue;
      handle.close();
      this.watches.delete(folder);
    }
  }

  private handle(folder: string, event: string, name: string): void {
    const path = join(folder, name);
    clearTimeout(this.calm);
    this.calm = setTimeout(() => {
      if (this.events > BURST_EVENTS) this.rewatch();
      this.events = 0;
    }, BURST_ENDS_MS);
    this.events++;
    if (name === '.git') return;
    // A folder that was made, moved or removed needs its watches renewed. Reporting it covers what is in it already.
    if (event === 'rename' && this.watches.has(path)) this.close(path);
    if (event === 'rename' && attemptOr(null, () => lstatSync(path))?.isDirectory()) this.openIfWanted(path);
    this.listener.onChange(path);
  }
}
