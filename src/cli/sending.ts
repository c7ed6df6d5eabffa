// Sends without making anyone wait: at once to a folder that answers, and otherwise in a process of its own.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startInBackground } from '../git/runner';
import { CheckoutCopies } from '../safety/checkout/copies';
import { runFolderOf } from '../safety/checkout/known-folders';
import { knownAddress } from '../safety/checkout/whereabouts';
import { Copier } from '../safety/copying/copier';
import { tryLock } from '../system/lock';
import { BACKGROUND_JOB } from '../system/variables';
import type { Call, Values } from './arguments';
import { checkoutAt, type LocatedFolder } from './checkout';
import type { Console } from './console';

/** `copy` first stores the files that a hook has left. */
type Job = 'copy' | 'send';

/** The copier of a hook. No command reaches the user's own computer, so the window sends those copies. */
export async function hookCopier(checkout: LocatedFolder): Promise<Copier> {
  const { top, options } = checkout;
  const address = knownAddress(checkout, options, true);
  const copies = await CheckoutCopies.open(
    top,
    address?.kind === 'computer' ? undefined : address,
    () => options,
  );
  return new Copier(copies, true);
}

export function leaveToBackground({ copies }: Copier, job: Job, io: Console): void {
  startInBackground(io.command, ['rescue', copies.identity.top], { ...io.env, [BACKGROUND_JOB]: job });
}

/** A destination that fails is no reason to fail a restore, and `status` tells of it. */
export async function sendAfterRestore(copies: CheckoutCopies, values: Values, io: Console): Promise<void> {
  const isOn = knownAddress(copies.identity, copies.options, true)?.where === copies.address?.where;
  if (values['dry-run'] || (!isOn && values.from === undefined)) return;
  const copier = new Copier(copies, true);
  if ((await copier.sendIfQuick().catch(() => false)) && isOn) leaveToBackground(copier, 'send', io);
}

/** Of the processes that would wait for a slow or paced destination, one is enough. */
export async function finishInBackground({ operands: [folder = '.'] }: Call, io: Console): Promise<number> {
  const copier = await hookCopier(await checkoutAt(folder, io));
  if (io.env[BACKGROUND_JOB] === 'copy') await copier.captureAll({});
  const { mirror, copies } = copier;
  const release = mirror?.hasNews && tryLock(join(runFolderOf(copies.identity.folder, io.env), 'queue'));
  if (!mirror || !release) return 0;
  await sleep(await mirror.restMs(), undefined, { signal: io.signal })
    .catch(() => undefined)
    .finally(release);
  await copier.sendAll();
  return 0;
}
