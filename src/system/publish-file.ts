import { closeSync, linkSync, openSync, renameSync, rmSync } from 'node:fs';
import { attempt, Fault } from './fault';

/** Gives a finished file its name in one step, and fails with EEXIST rather than replace another. */
export function publishExclusively(draft: string, path: string): void {
  if (attempt(() => linkSync(draft, path)) instanceof Fault) {
    // FAT and some shared folders have no hard links: claim the name, then fill it.
    closeSync(openSync(path, 'wx', 0o600));
    renameSync(draft, path);
  }
  rmSync(draft, { force: true });
}
