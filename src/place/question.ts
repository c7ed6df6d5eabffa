import type { Evidence, Fate, StorageEvent } from '../snapshot';
import type { Facts } from './facts';
import type { MountLine } from './mount-kinds';
import { describeMount, mountLineOf, type Mount } from './mounts';
import type { Layer } from './venues/detect';

/** What one event does to one path. */
export interface Question {
  facts: Facts;
  layers: readonly Layer[];
  path: string;
  mount: Mount | null;
  /** The mount's line in the table. It can name a user, so no verdict quotes it. */
  line: MountLine | undefined;
  event: StorageEvent;
}

export interface Verdict extends Evidence {
  fate: Fate;
}

export function storageOf({ mounts }: Facts, path: string): Pick<Question, 'mount' | 'line'> {
  const line = mounts ? mountLineOf(mounts, path) : undefined;
  return { line, mount: mounts && line ? describeMount(mounts, line) : null };
}
