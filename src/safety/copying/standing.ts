// Whether one checkout's work is pushed or held by its destination right now. Nothing is written.
import { join } from 'node:path';
import { assessExposure } from '../../at-risk/exposure';
import type { ScanOptions } from '../../at-risk/look';
import { scanAtRisk } from '../../at-risk/scan';
import type { CopiesStatus } from '../../results';
import { isInside } from '../../system/paths';
import { sentencesOf } from '../../system/warning';
import { rehearse } from '../capture/add-to-history';
import { ignoredBeyond } from '../capture/ignored-data';
import type { CheckoutCopies } from '../checkout/copies';
import { isAmong, shownPath } from '../checkout/paths';
import { DestinationMissing } from '../destinations/destination';
import { Mirror } from '../mirror/mirror';
import { changedPaths } from '../steps/changes';
import { recordsIn, wholeLastCopy, type Ledger } from '../store/ledger';
import { holdsWork, type Entry } from '../store/record';

const LOSS_UNSENT = 'Some work was lost, and only this machine has the copy from before that';

export interface CheckoutStanding extends Pick<CopiesStatus, 'uncovered' | 'ignored' | 'problems'> {
  /** When the destination's newest copy was made. */
  copiedAt?: number;
  /** The folders of the repository's work trees. */
  worktrees: readonly string[];
}

export async function standingWithoutCopies(top: string, options: ScanOptions): Promise<CheckoutStanding> {
  const look = { ...options, ownWorktreeOnly: true };
  const { count, scan } = assessExposure(await scanAtRisk([top], look), options.place);
  return {
    uncovered:
      count > 0 ? [`${count} of your changes ${count === 1 ? 'is' : 'are'} neither pushed nor copied`] : [],
    ignored: ignoredBeyond([], scan, top),
    problems: sentencesOf(scan.problems),
    worktrees: scan.sites[0]?.git?.worktrees ?? [],
  };
}

/** A folder that no copy has gone to yet is simply empty. One that had copies and is gone is a failure. */
export function isNotMadeYet(copies: CheckoutCopies, error: unknown): boolean {
  return (
    error instanceof DestinationMissing && copies.writerIn(copies.destination).read().checkedAt === undefined
  );
}

function ledgerAtDestination(copies: CheckoutCopies): Promise<Ledger> {
  const writer = copies.writerIn(copies.destination);
  return writer
    .peek()
    .catch((error: Error) => (isNotMadeYet(copies, error) ? writer.read() : Promise.reject(error)));
}

/** `scope` is the folder in the checkout that counts, where that is not all of it. */
export async function standingOf(copies: CheckoutCopies, scope = ''): Promise<CheckoutStanding> {
  const { destination, destinationFolder, identity, options, isMirrored } = copies;
  const [here, there] = [await copies.writerIn(copies.local).peek(), await ledgerAtDestination(copies)];
  const inputs = { include: here.last?.summary.choices?.include };
  const mode = { skipsOuterWorktrees: true };
  const { next, uncovered: found, gathered } = await rehearse(copies, inputs, here.last ? here : there, mode);
  const last = wholeLastCopy(there);
  const { scan } = gathered.work.selection;

  const mayLeave = (entries: readonly Entry[]) => entries.filter(({ staysHere }) => !staysHere);
  const isSame = last?.summary.fingerprint === next.summary.fingerprint;
  const now = { ...next, entries: mayLeave(next.entries) };
  const changed = isSame ? [] : changedPaths(last && { ...last, entries: mayLeave(last.entries) }, now);
  const isInScope = isAmong([scope]);
  const hasWork = holdsWork(next.summary);
  const whyBehind = (path: string) =>
    last?.summary.gaps.find((gap) => gap.startsWith(`${join(identity.top, path)} `)) ??
    `${path} has changed since the last copy`;
  const behind = changed.filter(isInScope).map(shownPath).map(whyBehind);
  const isSameTips = next.tips.every(
    ({ id, site }) => !isInScope(site) || last?.tips.some((tip) => tip.id === id),
  );
  if (!isSame && behind.length === 0 && (scope === '' || !isSameTips))
    behind.push('The latest work is in no copy yet');

  const folder = `${identity.top}/${shownPath(scope)}`;
  const gaps = found.filter(
    ({ kind, path }) => kind !== 'outside' && (scope === '' || isInside(folder, path)),
  );
  const isLost = destinationFolder !== undefined && options.place.isLostWith(destinationFolder, identity.top);
  const newest = recordsIn(there)[0];
  const held = (last?.entries ?? []).filter(({ staysHere }) => !staysHere || !isMirrored);
  return {
    uncovered: [
      ...new Set([
        ...(hasWork ? behind : []),
        ...(isMirrored && new Mirror(copies).hasUnsentLoss ? [LOSS_UNSENT] : []),
        ...(hasWork && isLost ? [`${destination.label} is lost along with the work`] : []),
        ...sentencesOf(gaps.filter(({ kind }) => kind !== 'unchecked')),
        ...(isSame ? last.summary.gaps.filter((gap) => !next.summary.gaps.includes(gap)) : []),
      ]),
    ],
    ignored: ignoredBeyond(held, scan, identity.top, scope),
    problems: sentencesOf(gaps.filter(({ kind }) => kind === 'unchecked')),
    copiedAt: newest && (newest.copy?.madeAt ?? newest.time),
    worktrees: scan.sites[0]?.git?.worktrees ?? [],
  };
}
