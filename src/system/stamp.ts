import type { Stats } from 'node:fs';

/** Changes whenever a file is written, replaced or given another mode. */
export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  // A join gives one flat string. A template would keep its pieces, which is five times the memory for each file.
  return [ino, size, mtimeMs, ctimeMs].join(':');
}

/** A file system's clock is coarser than the machine's, so a change can look this much older than it is. */
export const CLOCK_SLACK_MS = 10;
