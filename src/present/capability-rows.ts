import { losingEvent, type Capabilities, type Snapshot } from '../snapshot';
import { endText } from './headline';
import type { Scene } from './scene';
import { capitalised, formatMemory, formatSize, plural, problemWith, timeLeft } from './words';

export interface CapabilityRow {
  key: string;
  label: string;
  value: string;
  /** The reason in a few words, which fit the sidebar. */
  brief?: string;
  sentence: string;
  mood: 'good' | 'bad' | 'info' | 'unknown';
}

const LABELS: Record<keyof Capabilities, string> = {
  persistDisk: 'Persistent disk',
  browser: 'Browser',
  envLifetime: 'Lifetime',
  daemonViable: 'Helpers',
  tmpdirWritable: 'Temp folder',
  network: 'Network',
};

/** A deadline is more exact than the usual lifetime of such a place, so it stands in for it. */
function withDeadline(row: CapabilityRow, scene: Scene): CapabilityRow {
  const { minutesLeft } = scene;
  if (minutesLeft === null) return row;
  const sentence = `${capitalised(String(endText(scene)))}.`;
  if (row.key === 'envLifetime')
    return { ...row, value: timeLeft(minutesLeft), brief: undefined, sentence, mood: 'bad' };
  return row.key === 'daemonViable' && minutesLeft === 0
    ? { ...row, brief: 'but time is up', sentence, mood: 'bad' }
    : row;
}

/** A plain "yes" would contradict a grid of losses, so the limit takes its place. */
function withLimits(row: CapabilityRow, limit: string, { snapshot, place }: Scene): CapabilityRow {
  if (!losingEvent(snapshot.storage.home) && !place.losesWork) return row;
  const sentence = `${row.sentence} Programs are told "yes", which means only that home is there for their next run.`;
  return { ...row, value: limit.replace(/^until/, 'only until'), brief: undefined, sentence, mood: 'bad' };
}

export function capabilityRows(scene: Scene): CapabilityRow[] {
  const verdicts = scene.place.capabilities(scene.root);
  return (Object.keys(LABELS) as (keyof Capabilities)[]).map((key) => {
    const { value, brief, evidence } = verdicts[key];
    const row: CapabilityRow = {
      key,
      label: LABELS[key],
      value: typeof value === 'string' ? value : value ? 'yes' : 'no',
      brief,
      sentence: evidence.sentence,
      mood: value === true || value === 'persistent' ? 'good' : 'bad',
    };
    return key === 'persistDisk' && value ? withLimits(row, brief, scene) : withDeadline(row, scene);
  });
}

function limitRow(
  snapshot: Snapshot,
  key: 'cpu' | 'memory',
  label: string,
  format: (amount: number) => string,
): CapabilityRow {
  const { host, limit } = snapshot.resources[key];
  const problem = problemWith(snapshot, `resources.${key}.limit`);
  const row = { key, label, brief: `host has ${format(host)}` };
  if (limit !== null)
    return { ...row, value: format(limit), mood: 'info', sentence: problem ?? 'A cgroup sets this limit.' };
  return problem
    ? { ...row, value: 'unknown', mood: 'unknown', sentence: problem }
    : { key, label, value: format(host), mood: 'info', sentence: "The host's figure: no limit was found." };
}

export function resourceRows(snapshot: Snapshot): CapabilityRow[] {
  const { diskFree } = snapshot.resources;
  return [
    limitRow(snapshot, 'cpu', 'CPU', (cores) => plural(Number(cores.toFixed(2)), 'core')),
    limitRow(snapshot, 'memory', 'Memory', formatMemory),
    {
      key: 'diskFree',
      label: 'Free disk',
      value: diskFree === null ? 'unknown' : formatSize(diskFree),
      mood: diskFree === null ? 'unknown' : 'info',
      sentence:
        problemWith(snapshot, 'resources.diskFree') ?? 'Where the workspace is, as of the last refresh.',
    },
  ];
}

export function allRows(scene: Scene): CapabilityRow[] {
  return [...capabilityRows(scene), ...resourceRows(scene.snapshot)];
}
