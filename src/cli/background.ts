// `start` and `stop`.
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { startInBackground } from '../git/runner';
import { requireFolder } from '../library/session';
import type { DestinationAddress } from '../place/config/values';
import { ignoredSentence } from '../present/history';
import { CheckoutCopies } from '../safety/checkout/copies';
import type { Chosen, KnownFolder } from '../safety/checkout/known-folders';
import { Presence } from '../safety/checkout/presence';
import {
  choose,
  chosenFor,
  hookedCheckout,
  isBeingCopied,
  knownAddress,
  relativesOf,
  stopCopying,
} from '../safety/checkout/whereabouts';
import {
  clearStopRequest,
  copyInBackground,
  isInBackground,
  LAST_COPY_MS,
  stopBackground,
  waitUntil,
} from '../safety/copying/background';
import { Copier } from '../safety/copying/copier';
import { appendToLog, logOf } from '../safety/copying/log';
import { proposeFolders, proposeLocalFolder } from '../safety/destinations/proposals';
import { KeyNeeded, requireMayCapture } from '../safety/mirror/requirements';
import { errorMessage } from '../system/fault';
import { withLock } from '../system/lock';
import { BACKGROUND_JOB } from '../system/variables';
import type { Warning } from '../system/warning';
import { UsageError, type Call } from './arguments';
import { checkoutAt, type LocatedFolder } from './checkout';
import { print, scanOptions, warn, type Console } from './console';
import { describe, reporter, resultOf } from './safety-copy';
import { destinationOption } from './values';

const START_WITHIN_MS = 20_000;

function checkoutOf({ operands: [folder = '.'] }: Call, io: Console): Promise<LocatedFolder> {
  requireFolder(folder);
  return checkoutAt(folder, io);
}

async function chooseAddress(
  { values }: Call,
  checkout: LocatedFolder,
  io: Console,
): Promise<DestinationAddress> {
  const { options } = checkout;
  const address = destinationOption('--to', values.to, options.place) ?? knownAddress(checkout, options);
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
    'Copies on this disk can undo a mistake, but are lost with the disk. To guard against that too, use --to.',
  );
  return { kind: 'folder', where };
}

/** The ignored files that were asked for stay with a destination until others are named. */
function flagsFor({ values }: Call, checkout: LocatedFolder, address: DestinationAddress): Chosen['flags'] {
  const chosen = chosenFor(checkout);
  const earlier = isDeepStrictEqual(chosen?.address, address) ? chosen?.flags?.include : undefined;
  const include = values['include-ignored'] ?? earlier;
  return include && { include };
}

async function runCopier({ top, folder }: LocatedFolder, io: Console): Promise<number> {
  const log = (line: string) => appendToLog(logOf(folder, io.env), line);
  const note = (sentence: string) => log(`${new Date().toISOString()} ${sentence}`);
  io.graceMs = LAST_COPY_MS + 2000;
  const reason = await copyInBackground({
    root: top,
    address: folder.chosen?.address as DestinationAddress,
    flags: folder.chosen?.flags,
    probe: (root, signal = new AbortController().signal) => scanOptions([root], { env: io.env, signal }),
    report: (root) =>
      reporter(
        (_, line) => log(`${line}, from ${root}`),
        (sentence) => note(`${root}: ${sentence}`),
      ),
    signal: io.signal,
  }).catch(errorMessage);
  note(`The copier ends, as ${reason}`);
  return 0;
}

/** Linked worktrees and large files are copied a moment later, in the background. */
const isLasting = ({ kind }: Warning) => kind !== 'outside' && kind !== 'waiting';

/** Makes the first copy, and resolves to whether it reached the destination. */
async function firstCopy(
  copier: Copier,
  { values }: Call,
  followsAnother: boolean,
  io: Console,
): Promise<boolean> {
  const { label } = copier.copies.destination;
  try {
    const outcome = await copier.copySoon({ isChosenAgain: values.force, followsAnother }, true);
    const { warnings } = resultOf({ ...outcome, uncovered: outcome.uncovered.filter(isLasting) }, label);
    for (const warning of warnings) warn(io, warning);
    if (outcome.ignored.length > 0) print(io, ignoredSentence(outcome.ignored));
    return true;
  } catch (error) {
    const next = error instanceof KeyNeeded ? 'Then run start again' : 'It keeps trying';
    warn(io, `No copy has reached ${label} yet: ${errorMessage(error)}. ${next}`);
    return false;
  }
}

/** A destination that fails now may be back in a minute, and the local history needs none, so the copier starts all the same. */
async function launch(
  call: Call,
  checkout: LocatedFolder,
  address: DestinationAddress,
  io: Console,
): Promise<number> {
  const { top, options, folder } = checkout;
  const presence = new Presence(folder, io.env);
  const copies = await CheckoutCopies.open(top, address, () => options);
  requireMayCapture(copies);
  if (address.kind === 'computer') await copies.destination.list('');
  const followsAnother =
    folder.chosen?.address !== undefined && !isDeepStrictEqual(folder.chosen.address, address);
  choose(copies.identity.folder, options, address, flagsFor(call, checkout, address));
  const hasArrived = await firstCopy(new Copier(copies, true), call, followsAnother, io);
  clearStopRequest(presence);
  startInBackground(io.command, ['start', top], { ...io.env, [BACKGROUND_JOB]: 'copy' });
  if (!(await waitUntil(() => isInBackground(presence), START_WITHIN_MS)))
    throw new Error(`The background copier did not start. See ${logOf(folder, io.env)}`);
  const where = hasArrived ? copies.destination.label : "this machine's history";
  print(
    io,
    `Copying ${top} to ${where} in the background. Check with run-context status, and end it with run-context stop.`,
  );
  return Number(!hasArrived);
}

/** A copier keeps the key and the flags that it was started with, so it gives way to one that has others. */
async function isOutdated(
  call: Call,
  checkout: LocatedFolder,
  address: DestinationAddress,
  io: Console,
): Promise<boolean> {
  const { key, identity } = await CheckoutCopies.open(checkout.top, undefined, () => checkout.options);
  const hasOtherKey = key !== null && !new Presence(checkout.folder, io.env).writesAs(identity.series.owner);
  return hasOtherKey || !isDeepStrictEqual(flagsFor(call, checkout, address), checkout.folder.chosen?.flags);
}

export async function startCommand(call: Call, io: Console): Promise<number> {
  const first = await checkoutOf(call, io);
  if (io.env[BACKGROUND_JOB]) return runCopier(first, io);
  const presence = new Presence(first.folder, io.env);
  const start = async () => {
    const checkout = await checkoutOf(call, io);
    const address = await chooseAddress(call, checkout, io);
    if (!isInBackground(presence)) return launch(call, checkout, address, io);
    const isElsewhere = address.where !== checkout.folder.chosen?.address?.where;
    if (!isElsewhere && (await isOutdated(call, checkout, address, io)))
      return stopBackground(presence).then(() => launch(call, checkout, address, io));
    const rest = isElsewhere ? ', to another place. To change that, use run-context stop first' : '';
    print(io, `${checkout.top} is being copied already${rest}.`);
    return 0;
  };
  return withLock(join(presence.folder, 'start'), start, io.signal);
}

async function stopCopier(folder: KnownFolder, io: Console): Promise<void> {
  const problems = await stopBackground(new Presence(folder, io.env));
  if (!problems) throw new Error(`The background copier did not answer. See ${logOf(folder, io.env)}`);
  if (problems[0]) throw new Error(`Stopped, but the last copy failed: ${problems[0]}`);
}

export async function stopCommand(call: Call, io: Console): Promise<number> {
  const checkout = await checkoutOf(call, io);
  const { top, options, folder } = checkout;
  const running = relativesOf(checkout).find((known) => isInBackground(new Presence(known, io.env)));
  if (running) {
    await stopCopier(running, io);
    print(io, `Made a last copy${running === folder ? '' : ` of ${running.path}`}, and stopped.`);
    return 0;
  }
  print(io, 'No background copier was running here.');
  if (isBeingCopied(checkout, options))
    print(io, 'An editor or a rescue --watch still copies this folder. Turn copies off there first.');
  const address = knownAddress(checkout, options, true);
  // A mark on a folder such as home would turn the hooks off in every project below it.
  if (hookedCheckout(checkout, options) !== undefined && !isBeingCopied(checkout, options)) {
    stopCopying(folder, options, chosenFor(checkout));
    if (!options.place.facts.declared.safetyCopies.to)
      print(io, 'The hooks make no more copies here, until run-context start.');
  }
  if (!address) return 0;
  // One that was killed made no last copy, so it is made here.
  const copier = new Copier(await CheckoutCopies.open(top, address, () => options), true);
  const { label } = copier.copies.destination;
  const outcome = await copier.copyAll({});
  print(io, describe(resultOf(outcome, label), label));
  return 0;
}
