// `at-risk --hook`: holds a coding agent once, where stopping would lose work.
import { holdReason } from '../present/at-risk';
import { checkBeforeStop, type StopCheck } from '../safety/copying/stop-check';
import { mayHold, readHookCall } from './agents';
import type { Call } from './arguments';
import { checkoutAt } from './checkout';
import { scanOptions, warn, type Console } from './console';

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
    ...(reason && (await mayHold(input, io.env)) && agent.hold(reason, input)),
    ...(said.length > 0 && agent.tell?.(`Run Context: ${said.slice(0, 3).join('. ')}`)),
  };
  if (Object.keys(answer).length > 0) io.stdout.write(`${JSON.stringify(answer)}\n`);
  return 0;
}
