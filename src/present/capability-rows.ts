import type { Capabilities, FolderRole, Snapshot } from '../snapshot';
import type { Field } from './fields';
import { describeFate, formatBytes, losingEvent, plural, problemWith } from './words';

export interface CapabilityRow {
  label: string;
  value: string;
  mood: 'good' | 'bad' | 'info' | 'unknown';
  /** The evidence, shown beneath the row. */
  details: string[];
}

const LABELS: Record<keyof Capabilities, string> = {
  persistDisk: 'Persistent disk',
  browser: 'Browser',
  envLifetime: 'Lifetime',
  daemonViable: 'Background helper',
  tmpdirWritable: 'Temp folder',
  network: 'Network',
};

export const FOLDER_LABELS: Record<FolderRole, string> = {
  workspace: 'Workspace',
  home: 'Home',
  temp: 'Temp',
};

export function capabilityRows(snapshot: Snapshot): CapabilityRow[] {
  return (Object.keys(LABELS) as (keyof Capabilities)[]).map((name) => {
    const value = snapshot.capabilities[name];
    const { confidence, sentence } = snapshot.evidence[name];
    const word = typeof value === 'string' ? value : value ? 'yes' : 'no';
    const good = value === true || value === 'persistent';
    const undercut = name === 'persistDisk' && losingEvent(snapshot.storage.home) !== null;
    return {
      label: LABELS[name],
      value: confidence === 'assumed' ? `${word} (assumed)` : word,
      mood: good && !undercut ? 'good' : 'bad',
      details: [sentence],
    };
  });
}

function limitRow(
  snapshot: Snapshot,
  name: 'cpu' | 'memory',
  label: string,
  format: (amount: number) => string,
): CapabilityRow {
  const { host, limit } = snapshot.resources[name];
  const problem = problemWith(snapshot, `resources.${name}.limit`);
  if (limit !== null) {
    return {
      label,
      value: `${format(limit)} (host: ${format(host)})`,
      mood: 'info',
      details: [problem ?? 'A cgroup sets this limit.'],
    };
  }
  return problem
    ? { label, value: `limit unknown (host: ${format(host)})`, mood: 'unknown', details: [problem] }
    : { label, value: format(host), mood: 'info', details: ["The host's figure: no limit was found."] };
}

export function resourceRows(snapshot: Snapshot): CapabilityRow[] {
  const { diskFree } = snapshot.resources;
  return [
    limitRow(snapshot, 'cpu', 'CPU', (cores) => plural(Number(cores.toFixed(2)), 'core')),
    limitRow(snapshot, 'memory', 'Memory', formatBytes),
    {
      label: 'Free disk',
      value: diskFree === null ? 'unknown' : formatBytes(diskFree),
      mood: diskFree === null ? 'unknown' : 'info',
      details: [
        problemWith(snapshot, 'resources.diskFree') ?? 'Where the workspace is, as of the last refresh.',
      ],
    },
  ];
}

export function capabilityFields(snapshot: Snapshot): Field[] {
  return [...capabilityRows(snapshot), ...resourceRows(snapshot)].map(({ label, value }) => ({
    label,
    value,
  }));
}

export function storageFields({ storage, storageEvidence, place }: Snapshot): Field[] {
  return (Object.keys(FOLDER_LABELS) as FolderRole[])
    .filter((role) => storage[role].path)
    .map((role) => ({
      label: `${FOLDER_LABELS[role]} files`,
      value: describeFate(storage[role], place),
      note: storageEvidence[role].stop.confidence === 'assumed' ? 'assumed' : undefined,
    }));
}
