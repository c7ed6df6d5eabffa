// Whether a checkout's work is safe right now. Nothing is written.
import { assessExposure } from '../../at-risk/exposure';
import type { ScanOptions } from '../../at-risk/look';
import { scanAtRisk } from '../../at-risk/scan';
import type { DestinationAddress } from '../../place/config/values';
import type { CopiesStatus } from '../../results';
import { errorMessage } from '../../system/fault';
import { KEY_VARIABLE } from '../../system/variables';
import { sentencesOf } from '../../system/warning';
import { CheckoutCopies } from '../checkout/copies';
import { Copier } from './copier';
import { shownPath } from '../checkout/paths';
import { DestinationMissing } from '../destinations/destination';
import { Listing } from '../history/listing';
import { waitingWork } from '../history/offers';
import { describeRow } from '../history/rows';
import { changedPaths } from '../steps/losses';
import { Presence } from '../checkout/presence';
import { recordsIn } from '../store/ledger';
import { bytesIn } from '../store/room';

type Standing = Pick<CopiesStatus, 'current' | 'uncovered' | 'problems'> & Partial<CopiesStatus>;

async function withoutCopies(top: string, options: ScanOptions): Promise<Standing> {
  const { count, scan } = assessExposure(
    await scanAtRisk([top], { ...options, ownWorktreeOnly: true }),
    options.place,
  );
  const problems = sentencesOf(scan.problems);
  const uncovered =
    count > 0 ? [`${count} of your changes ${count === 1 ? 'is' : 'are'} neither pushed nor copied`] : [];
  return { current: count === 0 && problems.length > 0 ? null : count === 0, uncovered, problems };
}

async function withCopies(copies: CheckoutCopies): Promise<Standing> {
  const { destination, identity, options, key, writer } = copies;
  const known = await writer.local.read();
  // A folder that no copy has gone to yet is simply empty. One that had copies and is gone is a failure.
  const listing = await Listing.read(copies).catch((error: unknown) => {
    if (error instanceof DestinationMissing && known.checkedAt === undefined) return undefined;
    throw error;
  });
  const ledger = listing ? await writer.peek() : known;
  const { next, uncovered: gaps, counts } = await new Copier(copies).rehearse({}, ledger);
  const record = recordsIn(ledger).find(({ isUnsent, isSuspect }) => !isUnsent && !isSuspect);
  const isLost =
    destination.folder !== undefined && options.place.isLostWith(destination.folder, identity.top);
  const hasWork =
    Object.values(counts).some((count) => count > 0) || Boolean((next ?? ledger.last)?.deleted.length);
  const isBehind = hasWork && (next !== undefined || record?.time !== ledger.last?.time);
  const changed = next && !ledger.last?.isBroken ? changedPaths(ledger.last, next).map(shownPath) : [];
  const unread = gaps.filter(({ kind }) => kind === 'unchecked');
  const uncovered = [
    ...(isBehind && changed.length === 0 ? ['The latest work is in no copy yet'] : []),
    ...(isBehind ? changed.map((path) => `${path} has changed since the last copy`) : []),
    ...(hasWork && isLost ? [`${destination.label} is lost along with the work`] : []),
    ...sentencesOf(gaps.filter(({ kind }) => kind !== 'unchecked' && kind !== 'outside')),
  ];
  const waiting = listing ? await waitingWork(listing) : [];
  return {
    destination: destination.address,
    encrypted: key !== null,
    lastCopyAt: record ? new Date(record.time).toISOString() : null,
    current: uncovered.length === 0 && unread.length > 0 ? null : uncovered.length === 0,
    uncovered,
    waiting: waiting.map((copy) => describeRow(listing as Listing, { copy, pins: [] })),
    bytes: bytesIn(
      listing?.series.filter(({ owner }) => owner === identity.series.owner).flatMap(({ parts }) => parts) ??
        [],
    ),
    problems: [
      ...sentencesOf(unread),
      ...(listing?.othersSentences().filter((sentence) => sentence.includes(KEY_VARIABLE)) ?? []),
    ],
  };
}

export async function copiesStatus(
  top: string,
  address: DestinationAddress | undefined,
  options: ScanOptions,
): Promise<CopiesStatus> {
  const copying = new Presence(top, options.git.env).living().length > 0;
  const none = { copying, destination: null, encrypted: false, lastCopyAt: null, waiting: [], bytes: 0 };
  if (!address) return { ...none, ...(await withoutCopies(top, options)) };
  let destination: string | null = null;
  try {
    const copies = await CheckoutCopies.open(top, address, () => options);
    destination = copies.destination.address;
    return { ...none, ...(await withCopies(copies)) };
  } catch (error) {
    return { ...none, destination, current: null, uncovered: [], problems: [errorMessage(error)] };
  }
}
