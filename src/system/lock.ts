import { mkdir, readdir, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { draftPath, removeAbandonedDrafts } from './drafts';
import { toFault, whenAbsent } from './fault';

const HEARTBEAT_MS = 3000;
/** A holder in another container, or one whose process id was used again, shows that it lives only by its heartbeat. */
const DEAD_AFTER_MS = 20_000;
const LONGEST_PAUSE_MS = 30;

/** Whether a living process holds the lock. `own` is the caller's claim, which does not count. */
export async function isLocked(folder: string, own?: string): Promise<boolean> {
  const readClaims = async () =>
    (await readdir(folder).catch(whenAbsent([])))
      .map((name) => join(folder, name))
      .filter((claim) => claim !== own);
  if ((await readClaims()).length === 0) return false;
  await removeAbandonedDrafts(folder);
  const beats = await Promise.all((await readClaims()).map((claim) => stat(claim).catch(whenAbsent(null))));
  return beats.some((beat) => beat && Math.abs(Date.now() - beat.mtimeMs) < DEAD_AFTER_MS);
}

/**
 * Takes the lock if it is free, and gives the function that releases it. Each contender writes a claim and then
 * looks for others, so a lock whose holder was killed is free at once, with no race to break it.
 */
export async function tryLock(folder: string): Promise<(() => Promise<void>) | null> {
  const claim = draftPath(folder);
  const beat = () => utimes(claim, Date.now() / 1000, Date.now() / 1000).catch(toFault);
  await mkdir(folder, { recursive: true, mode: 0o700 });
  await writeFile(claim, '');
  await beat();
  const heartbeat = setInterval(() => void beat(), HEARTBEAT_MS).unref();
  const release = () => {
    clearInterval(heartbeat);
    return rm(claim, { force: true });
  };
  if (!(await isLocked(folder, claim))) return release;
  await release();
  return null;
}

/** Runs `action` while no other process on this machine does so for the same folder. */
export async function withLock<T>(
  folder: string,
  action: () => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  for (;;) {
    const release = await tryLock(folder);
    if (release) return action().finally(release);
    await sleep(Math.random() * LONGEST_PAUSE_MS, undefined, { signal });
  }
}
