// `rescue --hook`: copies the work before a coding agent's tool runs.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startInBackground } from '../git/runner';
import { CheckoutCopies } from '../safety/checkout/copies';
import { Copier } from '../safety/copying/copier';
import { knownAddress } from '../safety/checkout/presence';
import { tryLock } from '../system/lock';
import { BACKGROUND_JOB } from '../system/variables';
import { readHookCall } from './agents';
import type { Call } from './arguments';
import { checkoutAt, type Checkout } from './checkout';
import type { Console } from './console';

async function copierFor({ top, options }: Checkout): Promise<Copier | undefined> {
  const address = knownAddress(top, options, true);
  return address && address.kind !== 'computer'
    ? new Copier(await CheckoutCopies.open(top, address, () => options))
    : undefined;
}

/** It prints nothing, since any answer would steer the agent. */
export async function toolHook(call: Call, io: Console): Promise<number> {
  for (const folder of (await readHookCall(call, io)).folders) {
    const checkout = await checkoutAt(folder, io);
    const job = await (await copierFor(checkout))?.copyBeforeTool();
    if (job) startInBackground(io.command, ['rescue', checkout.top], { ...io.env, [BACKGROUND_JOB]: job });
  }
  return 0;
}

/** What the tool hook leaves to a process of its own. Of those that would wait for a paced destination, one is enough. */
export async function finishToolHook({ operands: [folder = '.'] }: Call, io: Console): Promise<number> {
  const copier = await copierFor(await checkoutAt(folder, io));
  const release = copier && (await tryLock(join(copier.copies.localFolder, 'queue.lock')));
  if (!copier || !release) return 0;
  await sleep(await copier.restMs(), undefined, { signal: io.signal })
    .catch(() => undefined)
    .finally(release);
  await copier.send();
  const { last } = await copier.copies.writer.local.read();
  if (io.env[BACKGROUND_JOB] === 'copy' || last?.isBroken) await copier.copyAll({});
  return 0;
}
