// Layout 1 kept each copy as one rescue file. Such copies are listed and restored, and go only by `forget`.
import { timeIn } from './names';

const NAME =
  /^(\w[\w-]*)\/(\d{8}T\d{9}Z)-([0-9a-f]{12})(?:-after-([0-9a-f]{12})-(\d+))?(?:-[0-9a-f]{16}(-gaps)?\.tar\.gz|(\.settled))$/;

export interface OldCopy {
  name: string;
  workspace: string;
  checkout: string;
  time: number;
  hasGaps: boolean;
  /** It is no copy, and says that no work was left at that time. */
  isMarker: boolean;
  /** The copy that its checkout was restored from. */
  follows?: { id: string; upTo: number };
}

export function parseOldName(name: string): OldCopy | undefined {
  const [, workspace, stamp = '', checkout = '', earlier, earlierTime, gaps, marker] = NAME.exec(name) ?? [];
  const follows = earlier ? { id: earlier, upTo: Number(earlierTime) } : undefined;
  const time = timeIn(stamp);
  return workspace && time
    ? { name, workspace, checkout, time, hasGaps: Boolean(gaps), isMarker: Boolean(marker), follows }
    : undefined;
}
