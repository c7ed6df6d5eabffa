// `start`, `stop`, `status` and `key`.
import { join } from 'node:path';
import { startInBackground } from '../git/runner';
import { requireFolder } from '../library/session';
import type { DestinationAddress } from '../place/config/values';
import { statusLines } from '../present/history';
import {
  appendToLog,
  copyInBackground,
  isInBackground,
  LAST_COPY_MS,
  logOf,
  stopBackground,
  waitUntil,
} from '../safety/copying/background';
import { CheckoutCopies } from '../safety/checkout/copies';
import { Copier } from '../safety/copying/copier';
import { proposeFolders, proposeLocalFolder } from '../safety/destinations/proposals';
import { knownAddress, Presence } from '../safety/checkout/presence';
import { copiesStatus } from '../safety/copying/status';
import { Key } from '../safety/store/key';
import { errorMessage } from '../system/fault';
import { withLock } from '../system/lock';
import { BACKGROUND_JOB } from '../system/variables';
import type { Warning } from '../system/warning';
import { UsageError, type Call } from './arguments';
import { checkoutAt, sourceAddress, type Checkout } from './checkout';
import { print, printJson, scanOptions, warn, type Console } from './console';
import { describe, reporter, resultOf } from './safety-copy';
import { destinationOption } from './values';

const START_WITHIN_MS = 20_000;
const NOT_SAFE = 3;

async function checkoutOf({ operands: [folder = '.'] }: Call, io: Console): Promise<Checkout> {
  requireFolder(folder);
  return checkoutAt(folder, io);
}

async function chooseAddress(
  { values }: Call,
  { top, options }: Checkout,
  io: Console,
): Promise<DestinationAddress> {
  const address = destinationOption('--to', values.to, options.place) ?? knownAddress(top, options);
  if (address) return address;
  const where = proposeLocalFolder(options);
  if (!where) {
    const [lasting] = await proposeFolders(options);
    throw new UsageError(
      `Files here do not last, so start needs --to DEST, such as ${lasting ?? 'a bucket, or git+origin with a key'}`,
    );
  }
  print(
    io,
    'Copies on this disk guard against slips, but not against losing the disk. For that, name another place with --to.',
  );
  return { kind: 'folder', where };
}

async function runCopier({ top }: Checkout, presence: Presence, io: Console): Promise<number> {
  const log = (line: string) => appendToLog(logOf(presence), line);
  io.graceMs = LAST_COPY_MS + 2000;
  await copyInBackground({
    root: top,
    address: presence.chosen?.address as DestinationAddress,
    probe: (root, signal = new AbortController().signal) => scanOptions([root], { env: io.env, signal }),
    report: (root) =>
      reporter(
        (_, line) => log(`${line}, from ${root}`),
        (sentence) => log(`${new Date().toISOString()} ${root}: ${sentence}`),
      ),
    signal: io.signal,
    env: io.env,
  });
  return 0;
}

/** Linked worktrees and large files are copied a moment later, in the background. */
const isLasting = ({ kind }: Warning) => kind !== 'outside' && kind !== 'waiting';

/** A destination that fails now may be back in a minute, so the copier starts all the same. */
async function launch(call: Call, checkout: Checkout, presence: Presence, io: Console): Promise<number> {
  const { top, options } = checkout;
  const address = await chooseAddress(call, checkout, io);
  const copier = new Copier(await CheckoutCopies.open(top, address, () => options));
  const { label } = copier.copies.destination;
  const first = await copier
    .copySoon({ isChosenAgain: call.values.force }, true)
    .then(
      (outcome) => resultOf({ ...outcome, uncovered: outcome.uncovered.filter(isLasting) }, label),
      errorMessage,
    );
  presence.choose(address, true);
  startInBackground(io.command, ['start', top], { ...io.env, [BACKGROUND_JOB]: 'copy' });
  if (!(await waitUntil(() => isInBackground(presence), START_WITHIN_MS)))
    throw new Error('The background copier did not start');
  for (const warning of typeof first === 'string'
    ? [`No copy was made yet: ${first}. It keeps trying`]
    : first.warnings)
    warn(io, warning);
  print(
    io,
    `Copying ${top} to ${label} in the background. Check with run-context status, and end it with run-context stop.`,
  );
  return Number(typeof first === 'string');
}

export async function startCommand(call: Call, io: Console): Promise<number> {
  const checkout = await checkoutOf(call, io);
  const presence = new Presence(checkout.top, io.env);
  if (io.env[BACKGROUND_JOB]) return runCopier(checkout, presence, io);
  const start = async () => {
    if (!isInBackground(presence)) return launch(call, checkout, presence, io);
    const wanted = destinationOption('--to', call.values.to, checkout.options.place);
    const isElsewhere = wanted !== undefined && wanted.where !== presence.chosen?.address.where;
    print(
      io,
      `${checkout.top} is being copied already${isElsewhere ? ', to another place. To change that, use run-context stop first' : ''}.`,
    );
    return 0;
  };
  return withLock(join(presence.folder, 'start.lock'), start, io.signal);
}

export async function stopCommand(call: Call, io: Console): Promise<number> {
  const { top, options } = await checkoutOf(call, io);
  const presence = new Presence(top, io.env);
  if (isInBackground(presence)) {
    const [problem] = await stopBackground(presence);
    if (problem) throw new Error(`Stopped, but the last copy failed: ${problem}`);
    print(io, 'Made a last copy, and stopped.');
    return 0;
  }
  print(io, 'No background copier was running here.');
  // One that was killed made no last copy, so it is made here.
  const address = knownAddress(top, options, true);
  if (!address) return 0;
  const copier = new Copier(await CheckoutCopies.open(top, address, () => options));
  const { label } = copier.copies.destination;
  print(io, describe(resultOf(await copier.copyAll({}), label), label));
  if (presence.living().length === 0) presence.choose(undefined, false);
  return 0;
}

export async function statusCommand(call: Call, io: Console): Promise<number> {
  const checkout = await checkoutOf(call, io);
  const status = await copiesStatus(
    checkout.top,
    sourceAddress(call.values.from, checkout),
    checkout.options,
  );
  if (call.values.json) printJson(io, status);
  else for (const line of statusLines(status)) print(io, line);
  return status.current === null ? 1 : status.current ? 0 : NOT_SAFE;
}

export async function keyCommand(_: Call, io: Console): Promise<number> {
  print(io, await Key.generate());
  if (io.stderr.isTTY)
    print(
      io,
      'Keep this key somewhere that outlasts this machine, and put it into RUN_CONTEXT_KEY. Without it, no copy can be read.',
      io.stderr,
    );
  return 0;
}
