// A coding agent's hooks. One copies before a tool runs, and one holds the agent once where stopping would lose work.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { startInBackground } from '../git/runner';
import { holdReason } from '../present/at-risk';
import { CheckoutCopies } from '../safety/checkout-copies';
import { Copier } from '../safety/copier';
import { knownAddress } from '../safety/presence';
import { checkBeforeStop, type StopCheck } from '../safety/stop-check';
import { tryLock } from '../system/lock';
import { readHookCall } from './agents';
import type { Call } from './arguments';
import { BACKGROUND_JOB } from './background';
import { scanOptions, warn, type Console } from './console';
import { checkoutAt, type Checkout } from './copies';

const UNKNOWN =
  'Work here does not last, and it could not be checked whether all of it is pushed. Commit and push your work, or tell the user that it may be lost.';

export async function stopHook(call: Call, io: Console): Promise<number> {
  const { agent, input, folders } = await readHookCall(call, io);
  const limit = new AbortController();
  const timer = setTimeout(() => limit.abort(), io.hookLimitMs);
  const signal = AbortSignal.any([io.signal, limit.signal]);
  const tops = await Promise.all(folders.map(async (folder) => (await checkoutAt(folder, io)).top));
  const options = await scanOptions(tops, { env: io.env, signal });
  const unfinished: StopCheck = { unread: ['The check did not finish in time'], warnings: [] };
  const timedOut = new Promise<StopCheck>((resolve) =>
    limit.signal.addEventListener('abort', () => resolve(unfinished)),
  );
  const { doomed, unread, warnings } = await Promise.race([timedOut, checkBeforeStop(options)]).finally(() =>
    clearTimeout(timer),
  );

  const said = [...warnings, ...unread];
  for (const sentence of said) warn(io, sentence);
  const reason = doomed
    ? holdReason(doomed, options.place)
    : unread.length > 0 && options.place.losesWork && UNKNOWN;
  const answer = {
    ...(reason && (await agent.mayHold(input)) && agent.hold(reason, input)),
    ...(said.length > 0 && agent.tell?.(`Run Context: ${said.slice(0, 3).join('. ')}`)),
  };
  if (Object.keys(answer).length > 0) io.stdout.write(`${JSON.stringify(answer)}\n`);
  return 0;
}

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
