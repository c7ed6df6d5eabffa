// The copier that `start` leaves running: one process for a checkout and its linked worktrees.
import { appendFileSync, existsSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ScanOptions } from '../../at-risk/look';
import type { Scan } from '../../at-risk/model';
import { attemptOr } from '../../system/fault';
import { readJsonFile } from '../../system/json-file';
import { visible } from '../../system/text';
import type { Env } from '../../system/variables';
import { Presence } from '../checkout/presence';
import { WatchedCheckout, type WatchRequest } from './watched-checkout';

/** Kubernetes and Slurm wait 30 s after SIGTERM. */
export const LAST_COPY_MS = 25_000;
const LOG_LIMIT = 256 * 1024;
const LOOK_FOR_STOP_MS = 500;
const WAIT_MS = 25;
const STOP_REQUEST = 'stop';
const LAST_WORDS = 'stopped.json';

export const logOf = ({ folder }: Presence): string => join(folder, 'background.log');

export const isInBackground = (presence: Presence): boolean =>
  presence.living().some(({ role }) => role === 'background');

/** The log and the one before it are kept, so that the two never take more than twice the limit. */
export function appendToLog(log: string, line: string): void {
  attemptOr(undefined, () => {
    if ((statSync(log, { throwIfNoEntry: false })?.size ?? 0) > LOG_LIMIT) renameSync(log, `${log}.1`);
    appendFileSync(log, `${visible(line)}\n`, { mode: 0o600 });
  });
}

export interface BackgroundRequest extends Pick<WatchRequest, 'root' | 'address'> {
  probe: (root: string, signal?: AbortSignal) => Promise<ScanOptions>;
  /** Gives the listeners that tell of one checkout's copies. */
  report: (root: string) => Pick<WatchRequest, 'onStatus' | 'onOutcome'>;
  signal: AbortSignal;
  env: Env;
}

/** Copies until it is asked to stop, gets a signal, or its folder is gone. */
export async function copyInBackground({
  root,
  address,
  probe,
  report,
  signal,
  env,
}: BackgroundRequest): Promise<void> {
  const watched = new Map<string, Promise<WatchedCheckout>>();
  const fileOf = (top: string, name: string) => join(new Presence(top, env).folder, name);
  const watch = (top: string, onScan?: (scan: Scan) => void) => {
    rmSync(fileOf(top, STOP_REQUEST), { force: true });
    const request = { root: top, address, role: 'background' as const, choices: {}, onScan, ...report(top) };
    watched.set(
      top,
      probe(top).then(
        (options) => new WatchedCheckout({ ...request, probe: (own) => probe(top, own) }, options),
      ),
    );
  };
  let isEnding = false;
  watch(root, ({ sites }) => {
    for (const { path, kind } of isEnding ? [] : sites)
      if (kind === 'worktree' && !watched.has(path) && !isInBackground(new Presence(path, env))) watch(path);
  });

  while (
    !signal.aborted &&
    existsSync(root) &&
    ![...watched.keys()].some((top) => existsSync(fileOf(top, STOP_REQUEST)))
  ) {
    await sleep(LOOK_FOR_STOP_MS);
    for (const [top, checkout] of watched)
      if (!existsSync(top) && watched.delete(top)) (await checkout).dispose();
  }
  isEnding = true;
  const checkouts = await Promise.all(watched.values());
  const statuses = await Promise.all(checkouts.map((checkout) => checkout.copyLast(LAST_COPY_MS)));
  const problems = statuses.flatMap((status) => (status.state === 'failed' ? [status.problem] : []));
  for (const top of watched.keys()) {
    if (!existsSync(fileOf(top, STOP_REQUEST))) continue;
    writeFileSync(fileOf(top, LAST_WORDS), JSON.stringify(problems));
    for (const other of watched.keys()) new Presence(other, env).choose(address, false);
  }
  for (const checkout of checkouts) checkout.dispose();
}

/** Resolves to whether `condition` came to hold in time. */
export async function waitUntil(condition: () => boolean, withinMs: number): Promise<boolean> {
  const end = performance.now() + withinMs;
  while (!condition() && performance.now() < end) await sleep(WAIT_MS);
  return condition();
}

/** Asks by a file, since a process id may be another's by now. Resolves to what went wrong with the last copy. */
export async function stopBackground(presence: Presence): Promise<string[]> {
  const [request, answer] = [join(presence.folder, STOP_REQUEST), join(presence.folder, LAST_WORDS)];
  rmSync(answer, { force: true });
  writeFileSync(request, '');
  await waitUntil(() => !isInBackground(presence), 2 * LAST_COPY_MS);
  return (
    (await readJsonFile<string[]>(answer)) ?? [`the background copier did not answer. See ${logOf(presence)}`]
  );
}
