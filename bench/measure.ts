import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from '../scripts/lib/tools';

/** The script that ships, for measures that start a process. */
export const CLI = path.join(PROJECT, 'dist/cli.js');

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** Median milliseconds per call. The contenders take turns, so that they meet the same noise. */
export function race(contenders, { rounds = 41, calls = 200 } = {}) {
  const samples = contenders.map(() => []);
  for (let round = -3; round < rounds; round++) {
    contenders.forEach((contender, index) => {
      const start = performance.now();
      for (let call = 0; call < calls; call++) contender();
      if (round >= 0) samples[index].push((performance.now() - start) / calls);
    });
  }
  return samples.map(median);
}

export const round = (value) => Number(value.toPrecision(3));
export const time = (ms) =>
  ms < 1 ? `${round(ms * 1000)} µs` : ms < 10_000 ? `${round(ms)} ms` : `${round(ms / 1000)} s`;
export const megabytes = (bytes) => `${Math.round(bytes / 2 ** 20)} MiB`;

/** Prints one figure as a row of a Markdown table. */
export function row(measure, ours, beside, target, met) {
  console.log(`| ${measure} | ${ours} | ${beside} | ${target} | ${met ? 'met' : '**missed**'} |`);
}

/** A row for delays, of which the slowest must be within the target. */
export function delayRow(measure, delays, targetSeconds) {
  const slowest = Math.max(...delays);
  const figures = `${time(median(delays))}; slowest ${time(slowest)}`;
  row(measure, figures, '', `${targetSeconds} s`, slowest <= targetSeconds * 1000);
}

/** The processor time of a process and of the children that it has waited for: fields 14 to 17, in hundredths of a second. */
export function processorMs(pid: number | string = 'self') {
  const fields = fs
    .readFileSync(`/proc/${pid}/stat`, 'utf8')
    .replace(/\(.*\)/, 'name')
    .split(' ');
  return fields.slice(13, 17).reduce((sum, ticks) => sum + Number(ticks) * 10, 0);
}

/** The id of the process under `ancestor` whose command line has `word`. */
export function processBelow(ancestor, word) {
  const read = (pid, name) => fs.readFileSync(`/proc/${pid}/${name}`, 'utf8');
  const below = (pid) =>
    read(pid, `task/${pid}/children`)
      .split(' ')
      .filter(Boolean)
      .flatMap((child) => [child, ...below(child)]);
  return below(ancestor).find((pid) => read(pid, 'cmdline').includes(word) && processorMs(pid) > 0);
}

/** The share of a core that a process takes while `act` is called every `everyMs`. */
export async function shareOfCore(act, { everyMs, forMs, pid = 'self' }) {
  const [before, start] = [processorMs(pid), performance.now()];
  const timer = setInterval(act, everyMs);
  await new Promise((resolve) => setTimeout(resolve, forMs));
  clearInterval(timer);
  return (processorMs(pid) - before) / (performance.now() - start);
}

export const percent = (share) => `${round(share * 100)}% of a core`;
