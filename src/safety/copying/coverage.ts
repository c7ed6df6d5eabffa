// Which of the work at risk is in a safety copy right now.
import { join } from 'node:path';
import type { Exposure, Item } from '../../at-risk/exposure';
import { toText } from '../../system/bytes';
import { isInside } from '../../system/paths';
import type { Warning } from '../../system/warning';
import type { CopyStatus } from './scheduler';

export interface Coverage {
  /** The worst state of any opened folder. Only with `current` does anything count as copied. */
  state: CopyStatus['state'] | 'temporary';
  /** Where the copies go. */
  label: string;
  problem?: string;
  /** Copies fail because no key is set. */
  needsKey?: boolean;
  /** When a destination that takes copies in turns takes the next. */
  dueAt?: number;
  /** When the newest copy was made, in milliseconds since 1970. */
  copiedAt?: number;
  /** By the path of a file, an editor or a site, or by the id of a stash. */
  uncovered: ReadonlyMap<string, Warning>;
  /** The folders whose new files are too many to copy. */
  crowds: readonly Warning[];
}

export function coverageOf(statuses: readonly CopyStatus[], label: string): Coverage {
  const current = statuses.filter((status) => status.state === 'current');
  const times = current.flatMap(({ copy }) => copy?.time ?? []);
  const gaps = current.flatMap(({ uncovered }) => uncovered);
  const failed = statuses.find((status) => status.state === 'failed');
  const waiting =
    statuses.find(({ state }) => state === 'slow') ?? statuses.find(({ state }) => state === 'pending');
  const turns = statuses.flatMap((status) => (status.state === 'pending' ? (status.dueAt ?? []) : []));
  return {
    state:
      failed?.state ??
      (current.some(({ isTemporary }) => isTemporary) ? 'temporary' : (waiting?.state ?? 'current')),
    label,
    problem: failed?.problem,
    dueAt: turns.length > 0 ? Math.max(...turns) : undefined,
    copiedAt: times.length > 0 ? Math.max(...times) : undefined,
    uncovered: new Map(gaps.flatMap((gap) => (gap.kind === 'too-many' ? [] : [[gap.path, gap] as const]))),
    crowds: gaps.filter(({ kind }) => kind === 'too-many'),
  };
}

/** Why a counted item is not in the current copy, if it is not. */
export function gapFor({ uncovered, crowds }: Coverage, item: Item): Warning | undefined {
  const ofSite = uncovered.get(item.site.path);
  if ('commit' in item) return uncovered.get(item.commit.id) ?? ofSite;
  if (!('file' in item)) return undefined;
  const path = join(item.site.path, toText(item.file.path));
  const crowd = item.file.state === 'untracked' ? crowds.find((one) => isInside(one.path, path)) : undefined;
  // A history that did not fit still leaves the files in the copy, all but their staged versions.
  return uncovered.get(path) ?? crowd ?? (ofSite?.kind !== 'too-big' || item.file.index ? ofSite : undefined);
}

/** How many of the counted items and unsaved editors no copy holds. Null while that is all of them. */
export function countUncovered(
  coverage: Coverage,
  { groups }: Exposure,
  unsavedNames: readonly string[],
): number | null {
  if (coverage.state !== 'current') return null;
  if (coverage.uncovered.size + coverage.crowds.length === 0) return 0;
  const items = groups.filter(({ isCounted }) => isCounted).flatMap((group) => group.items);
  return (
    items.filter((item) => gapFor(coverage, item)).length +
    unsavedNames.filter((name) => coverage.uncovered.has(name)).length
  );
}

/** The opened folder whose copy an unsaved editor goes into. An untitled one goes with the first. */
export function rootOfEditor(name: string, roots: readonly string[]): string | undefined {
  return roots.filter((root) => isInside(root, name)).sort((a, b) => b.length - a.length)[0] ?? roots[0];
}
