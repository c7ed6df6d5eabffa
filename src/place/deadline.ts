import type { Problem } from '../snapshot';
import type { Facts } from './facts';

type Reading = (text: string) => number;

const inUnitsOf =
  (milliseconds: number): Reading =>
  (text) =>
    /^\d{1,10}$/.test(text) && Number(text) > 0 ? Number(text) * milliseconds : NaN;
const seconds = inUnitsOf(1000);
const minutes = inUnitsOf(60_000);
// `Date.parse` alone takes almost anything, and reads a time with no zone as local.
const isoTime: Reading = (text) =>
  /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:?\d\d)$/.test(text) ? Date.parse(text) : NaN;

/** Each deadline is the sum of its parts, of which the last sets the limit. A venue's usual limit is never one. */
const DEADLINES: readonly Record<string, Reading>[] = [
  { SLURM_JOB_END_TIME: seconds },
  { CI_JOB_STARTED_AT: isoTime, CI_JOB_TIMEOUT: seconds },
  { COPILOT_AGENT_START_TIME_SEC: seconds, COPILOT_AGENT_TIMEOUT_MIN: minutes },
];
const LATEST = Date.UTC(9999, 0);

/** Slurm gives a job with no time limit an end 365 days after its start. */
const UNLIMITED_MS = 365 * 24 * 60 * 60_000;

function isUnlimitedJob({ variable, now }: Facts): boolean {
  const time = (name: string) => seconds(variable(name)?.trim() ?? '');
  // Without its start, a job that ends in over 300 days is taken to have no limit.
  const start = time('SLURM_JOB_START_TIME') || now - 65 * 24 * 60 * 60_000;
  return time('SLURM_JOB_END_TIME') - start >= UNLIMITED_MS;
}

export interface Deadline {
  time: number;
  /** The variable, setting or config file that sets it. */
  source: string;
}

/** The earliest real deadline from any source. */
export function readDeadline(facts: Facts, problems: Problem[]): Deadline | undefined {
  const { variable, declared } = facts;
  const deadlines = DEADLINES.filter((parts) => !parts.SLURM_JOB_END_TIME || !isUnlimitedJob(facts)).flatMap(
    (parts) => {
      const readings = Object.entries(parts).map(([name, read]) => ({
        name,
        read,
        text: variable(name)?.trim() ?? '',
      }));
      if (readings.some(({ text }) => !text)) return [];
      const time = readings.reduce((sum, { read, text }) => sum + read(text), 0);
      if (time < LATEST) return [{ time, source: Object.keys(parts).at(-1) as string }];
      problems.push({
        field: 'deadline',
        message: `No valid time comes from ${Object.keys(parts).join(' and ')}`,
      });
      return [];
    },
  );
  return [...deadlines, ...declared.deadlines].sort((a, b) => a.time - b.time)[0];
}
