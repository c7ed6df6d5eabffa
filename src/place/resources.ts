import { existsSync, readFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { posix } from 'node:path';
import type { Problem, Resources } from '../snapshot';
import { attempt, attemptOr, Fault } from '../system/fault';
import { isInside } from '../system/paths';
import type { MountLine } from './mount-kinds';
import { unescapePath, type MountTable } from './mounts';

/** cgroup v1 writes "no limit" as a number near 2^63. */
const NO_MEMORY_LIMIT = 2 ** 60;

/** Infinity for no limit, NaN for text that is none. */
type LimitReader = (read: (file: string) => string) => number;

const positive = (text: string | undefined) => (/^[1-9]\d*$/.test(text ?? '') ? Number(text) : NaN);
const bytes = (text: string) =>
  ['', 'max'].includes(text) || positive(text) > NO_MEMORY_LIMIT ? Infinity : positive(text);
const cores = (quota = '', period?: string) =>
  ['', 'max', '-1'].includes(quota) ? Infinity : positive(quota) / positive(period);

const READERS: Record<'cpu' | 'memory', { v1: LimitReader; v2: LimitReader }> = {
  cpu: {
    v1: (read) => cores(read('cpu.cfs_quota_us'), read('cpu.cfs_period_us')),
    v2: (read) => cores(...(read('cpu.max').split(' ') as [string, string?])),
  },
  memory: { v1: (read) => bytes(read('memory.limit_in_bytes')), v2: (read) => bytes(read('memory.max')) },
};

/** This process's group and each one above it, as folders: limits are inherited. */
function groupFolders(controller: string, membership: string, mounts: MountTable) {
  const groups = Array.from(membership.matchAll(/^\d+:([^:\n]*):(\/.*)$/gm));
  const v1 = groups.find(([, controllers]) => controllers?.split(',').includes(controller));
  const group = (v1 ?? groups.find(([, controllers]) => controllers === ''))?.[2];
  const isHierarchy = ({ type, superOptions }: MountLine) =>
    v1 ? type === 'cgroup' && superOptions.split(',').includes(controller) : type === 'cgroup2';
  // With the host's root mounted, the table also holds other containers' groups, at longer paths.
  const mount = mounts.lines
    .filter((line) => isHierarchy(line) && isInside(unescapePath(line.root), group ?? '', 'linux'))
    .sort((a, b) => b.point.length - a.point.length)
    .at(-1);
  if (!group || !mount) return { version: 'v2', folders: [] } as const;
  // In a container the mount's root is often the container's own group.
  const names = group.slice(unescapePath(mount.root).length).split('/').filter(Boolean);
  const folders = [0, ...names.map((_, index) => index + 1)].map((depth) =>
    posix.join(unescapePath(mount.point), ...names.slice(0, depth)),
  );
  return { version: v1 ? 'v1' : 'v2', folders } as const;
}

export function readLimit(
  controller: 'cpu' | 'memory',
  membership: string,
  mounts: MountTable,
  problems: Problem[],
): number | null {
  const { version, folders } = groupFolders(controller, membership, mounts);
  let smallest = Infinity;
  for (const folder of folders) {
    const read = (file: string) =>
      existsSync(`${folder}/${file}`) ? readFileSync(`${folder}/${file}`, 'utf8').trim() : '';
    const limit = attempt(() => READERS[controller][version](read));
    if (limit instanceof Fault || Number.isNaN(limit)) {
      const cause = limit instanceof Fault ? `could not be read (${String(limit.code)})` : 'is malformed';
      problems.push({
        field: `resources.${controller}.limit`,
        message: `A cgroup's ${controller} limit ${cause}`,
      });
    } else {
      smallest = Math.min(smallest, limit);
    }
  }
  return smallest === Infinity ? null : smallest;
}

/** `os.cpus()` reads a file for every core, which takes milliseconds on a large host. */
function hostCores(): number {
  const online = attemptOr('', () => readFileSync('/sys/devices/system/cpu/online', 'utf8'));
  const ranges = Array.from(
    online.matchAll(/(\d+)(?:-(\d+))?/g),
    ([, first, last = first]) => Number(last) - Number(first) + 1,
  );
  return ranges.reduce((sum, count) => sum + count, 0) || cpus().length;
}

export function readLimits(
  mounts: MountTable | null,
  problems: Problem[],
): Pick<Resources, 'cpu' | 'memory'> {
  const membership = mounts ? attemptOr('', () => readFileSync('/proc/self/cgroup', 'utf8')) : '';
  const limit = (controller: 'cpu' | 'memory') =>
    mounts && readLimit(controller, membership, mounts, problems);
  return {
    cpu: { host: hostCores(), limit: limit('cpu') },
    memory: { host: totalmem(), limit: limit('memory') },
  };
}
