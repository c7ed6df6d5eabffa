import { basename } from 'node:path';
import type { Capabilities, Snapshot } from '../snapshot';
import { endText } from './headline';
import type { Scene } from './scene';
import { briefTime, formatMemory, formatSize, plural, problemWith } from './words';

export interface CapabilityRow {
  key: string;
  label: string;
  value: string;
  /** The reason in a few words, which fit the sidebar. */
  brief?: string;
  sentence: string;
  mood: 'good' | 'limited' | 'bad' | 'info' | 'unknown';
}

const LABELS: Record<keyof Capabilities, string> = {
  persistDisk: 'Persistent disk',
  browser: 'Browser',
  envLifetime: 'Lifetime',
  daemonViable: 'Background jobs',
  tmpdirWritable: 'Temp folder',
  network: 'Network',
};

/** A deadline is more exact than the usual lifetime of such a place, so it stands in for it. */
function withDeadline(row: CapabilityRow, scene: Scene): CapabilityRow {
  const { minutesLeft } = scene;
  const source = scene.place.deadlineSource;
  if (minutesLeft === null || source === undefined) return row;
  const sentence = `The time limit comes from ${source}: ${String(endText(scene))}.`;
  if (row.key === 'envLifetime')
    return {
      ...row,
      value: minutesLeft > 0 ? `${briefTime(minutesLeft)} left` : 'time is up',
      brief: basename(source),
      sentence,
      mood: minutesLeft > 0 ? 'limited' : 'bad',
    };
  return row.key === 'daemonViable' && row.mood !== 'bad' && minutesLeft === 0
    ? { ...row, value: 'time is up', brief: undefined, sentence, mood: 'bad' }
    : row;
}

function valueText(key: keyof Capabilities, value: boolean | string): string {
  if (typeof value === 'string') return value;
  // A bare "no" would be read in a browser.
  return value ? 'yes' : key === 'browser' ? 'no sign-in' : 'no';
}

export function capabilityRows(scene: Scene): CapabilityRow[] {
  const verdicts = scene.place.capabilities(scene.root);
  return (Object.keys(LABELS) as (keyof Capabilities)[]).map((key) => {
    const { value, brief, evidence, isLimited } = verdicts[key];
    const [label, text] = [LABELS[key], valueText(key, value)];
    const isGood = value === true || value === 'persistent';
    // A tick would contradict the limit, so the limit takes the value's place.
    const row: CapabilityRow = isLimited
      ? {
          key,
          label,
          value: brief,
          sentence: `${evidence.sentence} Programs are still told "${text}".`,
          mood: 'limited',
        }
      : {
          key,
          label,
          value: text,
          brief,
          sentence: evidence.sentence,
          mood: isGood ? 'good' : value ? 'limited' : 'bad',
        };
    return withDeadline(row, scene);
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
