import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { draftPath, writerOfDraft } from './drafts';
import { attempt, attemptOr, unlessAbsent } from './fault';
import { lifeOf } from './process-life';

const HEARTBEAT_MS = 3000;
/** A holder in another container, or on another machine, shows that it lives only by its heartbeat. */
const DEAD_AFTER_MS = 20_000;
const LONGEST_PAUSE_MS = 30;

/** A holder on this machine lives for as long as its process does, however long that sleeps. */
function isHeld(claim: string): boolean {
  const age = Math.abs(Date.now() - (statSync(claim, { throwIfNoEntry: false })?.mtimeMs ?? -Infinity));
  const pid = writerOfDraft(claim);
  if (pid === undefined) return age < DEAD_AFTER_MS;
  const [life, claimed] = [lifeOf(pid), attemptOr(null, () => readFileSync(claim, 'utf8'))];
  // A claim is empty for a moment when it is made. Only on Linux does a life tell one boot from another.
  const isAlive = claimed === '' ? life !== null && age < DEAD_AFTER_MS : life === claimed;
  const isOfThisBoot = process.platform === 'linux' || age < uptime() * 1000;
  if (isAlive && isOfThisBoot) return claimed !== null;
  rmSync(claim, { force: true });
  return false;
}

/** Whether a living process holds the lock. `own` is the caller's claim, which does not count. */
export function isLocked(folder: string, own?: string): boolean {
  return unlessAbsent([], () => readdirSync(folder))
    .map((name) => join(folder, name))
    .some((claim) => claim !== own && isHeld(claim));
}

/**
 * Takes the lock if it is free, and gives the function that releases it. Each contender writes a claim and then
 * looks for others, so a lock whose holder was killed is free at once, with no race to break it.
 */
export function tryLock(folder: string): (() => void) | null {
  const claim = draftPath(folder);
  const beat = () => attempt(() => utimesSync(claim, Date.now() / 1000, Date.now() / 1000));
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  writeFileSync(claim, String(lifeOf(process.pid)));
  const heartbeat = setInterval(beat, HEARTBEAT_MS).unref();
  const release = () => {
    clearInterval(heartbeat);
    rmSync(claim, { force: true });
  };
  if (!isLocked(folder, claim)) return release;
  release();
  return null;
}

/** Runs `action` while no other process on this machine does so for the same folder. */
export async function withLock<T>(
  folder: string,
  action: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  for (;;) {
    const release = tryLock(folder);
    if (release) return action().finally(release);
    await sleep(Math.random() * LONGEST_PAUSE_MS, undefined, { signal });
  }
}
