// Whether the work in a folder is safe right now, with that of its linked worktrees. Nothing is written.
import { existsSync } from 'node:fs';
import pMap from 'p-map';
import type { CopiesStatus } from '../../results';
import { errorMessage } from '../../system/fault';
import { isInside } from '../../system/paths';
import type { CheckoutCopies } from '../checkout/copies';
import { isBeingCopied, knownAddress } from '../checkout/whereabouts';
import { Histories } from '../history/histories';
import { Listing } from '../history/listing';
import { waitingWork } from '../history/offers';
import { describeRow } from '../history/rows';
import { requireMaySend } from '../mirror/requirements';
import { bytesIn } from '../store/room';
import { isNotMadeYet, standingOf, standingWithoutCopies, type CheckoutStanding } from './standing';

const WORKTREES_AT_ONCE = 4;

/** A project's work is safe if its own copies hold it, or those of a folder around it. */
async function bestStanding(copies: CheckoutCopies, isNamed: boolean): Promise<CheckoutStanding> {
  if (!copies.address) return standingWithoutCopies(copies.identity.top, copies.options);
  let first: CheckoutStanding | undefined;
  for (const one of (await Histories.around(copies, { isAlone: isNamed })).all) {
    const standing = one.copies.address && (await standingOf(one.copies, one.scope));
    if (standing?.uncovered.length === 0) return standing;
    first ??= standing;
  }
  return first as CheckoutStanding;
}

/** The main checkout answers for the linked worktrees outside it too. */
async function withWorktrees(copies: CheckoutCopies, isNamed: boolean): Promise<CheckoutStanding> {
  const { top, isLinkedWorktree } = copies.identity;
  const own = await bestStanding(copies, isNamed);
  const paths = isLinkedWorktree
    ? []
    : own.worktrees.filter((path) => !isInside(top, path) && existsSync(path));
  const standingAt = async (path: string) => {
    const known = await copies.openOther(path, copies.address);
    const address = isNamed ? undefined : knownAddress(known.identity, known.options);
    const theirs =
      address && address.where !== copies.address?.where ? await copies.openOther(path, address) : known;
    const { uncovered, problems } = await bestStanding(theirs, isNamed);
    return { uncovered: uncovered.map((sentence) => `In the worktree ${path}: ${sentence}`), problems };
  };
  const all = [own, ...(await pMap(paths, standingAt, { concurrency: WORKTREES_AT_ONCE }))];
  return {
    ...own,
    uncovered: all.flatMap((one) => one.uncovered),
    problems: all.flatMap((one) => one.problems),
  };
}

/** What keeps copies from being read or sent, and what the destination gives away. */
function warningsAbout(copies: CheckoutCopies, listing: Listing | undefined): string[] {
  const warnings = listing?.keySentences() ?? [];
  const isPlain = listing?.series.some(
    (series) => series.time > 0 && !series.owner.startsWith('k') && listing.isOfThisWorkspace(series),
  );
  if (copies.key && copies.isMirrored && isPlain)
    warnings.push(
      `${copies.destination.label} still holds plain copies from before the key. Find them with run-context history --all, and remove them with forget --series --force`,
    );
  try {
    if (copies.address) requireMaySend(copies);
  } catch (error) {
    warnings.push(errorMessage(error));
  }
  return warnings;
}

/** `isNamed` says that the destination was named, so that no other one counts. */
export async function copiesStatus(copies: CheckoutCopies, isNamed: boolean): Promise<CopiesStatus> {
  const { identity, options, address, destination, key } = copies;
  const known = {
    copying: isBeingCopied(identity, options),
    destination: address ? destination.address : null,
    encrypted: address !== undefined && key !== null,
  };
  try {
    const listing = await Listing.ofDestination(copies).catch((error: Error) =>
      isNotMadeYet(copies, error) ? undefined : Promise.reject(error),
    );
    const { uncovered, ignored, problems, copiedAt } = await withWorktrees(copies, isNamed);
    const own = address ? listing?.series.filter(({ owner }) => owner === identity.series.owner) : [];
    const waiting =
      listing && (await waitingWork(listing)).map((copy) => describeRow(listing, { copy, pins: [] }));
    return {
      ...known,
      lastCopyAt: copiedAt === undefined ? null : new Date(copiedAt).toISOString(),
      current: uncovered.length === 0 && problems.length > 0 ? null : uncovered.length === 0,
      uncovered,
      ignored,
      waiting: waiting ?? [],
      bytes: bytesIn(own?.flatMap(({ parts }) => parts) ?? []),
      problems: [...problems, ...warningsAbout(copies, listing)],
    };
  } catch (error) {
    const unknown = { lastCopyAt: null, current: null, uncovered: [], ignored: [], waiting: [], bytes: 0 };
    return { ...known, ...unknown, problems: [errorMessage(error)] };
  }
}
