// Which parts of a series stay, as pure functions of its ledger. No clock is read, so none can expire a series.
import { groupBy, sumOf } from '../../system/lists';
import { partsIn, recordsIn, type KnownPart, type Ledger } from './ledger';
import { isRecord } from './names';

const NEWEST_KEPT = 100;
const MINUTE_MS = 60_000;
const DAY_MS = 24 * 60 * MINUTE_MS;
const DAYS_KEPT = 30;
/** The newest copy of each of so many periods that have one stays. */
const PERIODS = [
  { ms: MINUTE_MS, count: 120 },
  { ms: 60 * MINUTE_MS, count: 48 },
  { ms: DAY_MS, count: DAYS_KEPT },
];
const HUGE_FILE = 50e6;
const HUGE_VERSIONS_KEPT = 3;

export type Parts = Pick<Ledger, 'parts'>;

/** Another series of the same owner. */
export interface Donor extends Parts {
  /** Its work is pushed, or was restored into a checkout that copied it whole. */
  isSafeElsewhere: boolean;
}

export interface RoomPlan {
  removals: Map<Parts, KnownPart[]>;
  freed: number;
  /** The paths of the large files that pinned copies give up, which the user is told of. */
  takenFromPins: string[];
}

/** The copies that only `forget` may remove: the newest, and those that a restore may take in its place. */
function essentialCopies(series: Parts): Set<number | undefined> {
  const records = recordsIn(series);
  const wayBack = records[0]?.copy?.wayBack ?? records[0]?.time;
  const earlier = records.filter(({ time }) => time <= Number(wayBack));
  const lastWhole = earlier.find(({ copy }) => copy?.isWhole);
  const lastWithCommits = earlier.find(({ copy }) => copy?.lacksCommits === false);
  return new Set([records[0], earlier[0], lastWhole, lastWithCommits].map((record) => record?.time));
}

const madeAt = ({ time, copy }: KnownPart) => copy?.madeAt ?? time;
const timesOf = (parts: readonly KnownPart[]) => parts.map(({ time }) => time);

function newestOfEachPeriod(
  records: readonly KnownPart[],
  { ms, count }: (typeof PERIODS)[number],
): KnownPart[] {
  const periods = groupBy(records, (record) => Math.floor(madeAt(record) / ms));
  return [...periods.values()].slice(0, count).map(([newest]) => newest as KnownPart);
}

const pinsIn = (series: Parts) => partsIn(series).filter(({ kind }) => kind === 'pin');

/** Tells whether any of some copies needs a piece. */
function neededBy(times: Iterable<number | undefined>): (piece: KnownPart) => boolean {
  const list = [...times].filter((time) => time !== undefined);
  return ({ span }) => span !== undefined && list.some((time) => span[0] <= time && time <= span[1]);
}

/** The records at `times`, with the pins and pieces that no other copy needs. */
export function partsOnlyOf(series: Parts, times: ReadonlySet<number>): KnownPart[] {
  const staying = new Set(timesOf(partsIn(series).filter(isRecord)).filter((time) => !times.has(time)));
  const isNeeded = neededBy(staying);
  return partsIn(series).filter((part) => {
    if (part.kind === 'piece') return part.span !== undefined && !isNeeded(part);
    return part.kind !== 'settled' && !staying.has(part.time);
  });
}

/** The pieces of all but the last few versions of each huge file. Versions end where pieces stop being needed. */
function oldVersionsOfHugeFiles(series: Parts, isProtected: (piece: KnownPart) => boolean): KnownPart[] {
  const large = partsIn(series).filter((part) => part.large && part.span);
  return [...groupBy(large, (piece) => piece.large?.path).values()].flatMap((pieces) => {
    const ends = [...new Set(pieces.map(({ span }) => Number(span?.[1])))].sort((a, b) => b - a);
    const oldestKept = ends[HUGE_VERSIONS_KEPT - 1] ?? -Infinity;
    return pieces.filter(
      (piece) =>
        Number(piece.large?.size) > HUGE_FILE && Number(piece.span?.[1]) < oldestKept && !isProtected(piece),
    );
  });
}

/** What the ordinary thinning of a series removes. A copy of a clean tree is of use only where a step follows it. */
export function expiredParts(series: Parts): KnownPart[] {
  const withStep = new Set(timesOf(partsIn(series).filter(({ kind }) => kind === 'step')));
  const useful = recordsIn(series).filter(({ time, copy }) => copy?.holdsWork || withStep.has(time));
  const periodic = PERIODS.map((period) => newestOfEachPeriod(useful, period));
  const daily = periodic.at(-1) as KnownPart[];
  const pinnedSince =
    daily.length < DAYS_KEPT ? 0 : Math.floor(Math.min(...daily.map(madeAt)) / DAY_MS) * DAY_MS;
  const pinned = pinsIn(series).filter(({ time, pin }) => Math.max(time, pin?.at ?? 0) >= pinnedSince);
  const guarded = [...essentialCopies(series), ...timesOf(pinned)];
  const kept = new Set([...guarded, ...timesOf([...useful.slice(0, NEWEST_KEPT), ...periodic.flat()])]);
  const expired = new Set(timesOf(partsIn(series).filter(isRecord)).filter((time) => !kept.has(time)));
  return [
    ...new Set([...partsOnlyOf(series, expired), ...oldVersionsOfHugeFiles(series, neededBy(guarded))]),
  ];
}

/** What one series can give up, by kind, each in the order in which it goes. */
function offersOf(series: Parts, isSafeElsewhere = false) {
  const [newest] = recordsIn(series);
  const pins = groupBy(pinsIn(series), ({ time }) => time);
  // The record that says "all is pushed" stays with any pin, or the pinned copy would look like waiting work.
  const saysSafe = newest?.kind === 'clean' && pins.size > 0 ? [newest.time] : [];
  const essentials = isSafeElsewhere ? new Set<number | undefined>(saysSafe) : essentialCopies(series);
  const copies = recordsIn(series)
    .filter(({ time }) => !essentials.has(time))
    .reverse();
  const [isEssential, isPinned] = [neededBy(essentials), neededBy(pins.keys())];
  const large = partsIn(series).filter((part) => part.large && part.span && !isEssential(part));
  const isOld = (piece: KnownPart) => !isPinned(piece) && Number(piece.span?.[1]) < Number(newest?.time);
  const versionOf = ({ large, span }: KnownPart) => `${large?.path} ${span?.[1]}`;
  const versions = (pieces: KnownPart[]) => [...groupBy(pieces, versionOf).values()];
  return {
    oldVersions: versions(large.filter(isOld).sort((a, b) => Number(a.span?.[1]) - Number(b.span?.[1]))),
    unpinned: copies.filter(({ time }) => !pins.has(time)).map((record) => [record]),
    minorPins: copies
      .filter(({ time }) => pins.get(time)?.every(({ pin }) => pin?.isMinor))
      .map((record) => [record]),
    largeInPins: versions(
      large.filter(isPinned).sort((a, b) => Number(b.large?.size) - Number(a.large?.size)),
    ),
  };
}

/**
 * Frees `bytes`, or as much as it can. Nothing else decides what goes for room, and nothing else goes:
 * 1. old versions of large files, and the unpinned copies of other checkouts whose work is safe elsewhere;
 * 2. this checkout's unpinned copies, and then its minor pins;
 * 3. the large files in its other pins, the largest first.
 * `firstTier` is all of the first, for a caller that can't get enough.
 */
export function planRoom(
  own: Parts,
  others: readonly Donor[],
  bytes: number,
): RoomPlan & { firstTier: RoomPlan } {
  const from = (series: Parts, offers: KnownPart[][], isOfPin = false) =>
    offers.map((parts) => ({ series, parts, isOfPin }));
  const mine = offersOf(own);
  const theirs = others.toReversed().map((donor) => ({ donor, ...offersOf(donor, donor.isSafeElsewhere) }));
  const first = [
    ...theirs.flatMap(({ donor, oldVersions }) => from(donor, oldVersions)),
    ...from(own, mine.oldVersions),
    ...theirs.flatMap(({ donor, unpinned }) => (donor.isSafeElsewhere ? from(donor, unpinned) : [])),
  ];
  const steps = [
    ...first,
    ...from(own, [...mine.unpinned, ...mine.minorPins]),
    ...from(own, mine.largeInPins, true),
  ];
  const planFor = (count: number): RoomPlan => {
    const taken = steps.slice(0, count);
    const removals = new Map<Parts, KnownPart[]>();
    for (const [series, ofSeries] of groupBy(taken, (step) => step.series)) {
      const parts = ofSeries.flatMap((step) => step.parts);
      const times = new Set(timesOf(parts.filter(isRecord)));
      removals.set(series, [...new Set([...parts, ...partsOnlyOf(series, times)])]);
    }
    const freed = sumOf([...removals.values()].flat(), (part) => part.bytes);
    const takenFromPins = taken.flatMap(({ isOfPin, parts }) => (isOfPin && parts[0]?.large?.path) || []);
    return { removals, freed, takenFromPins: [...new Set(takenFromPins)] };
  };
  // More steps never free less, so the fewest that are enough are found by halving.
  let [low, high] = [0, steps.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (planFor(middle).freed >= bytes) high = middle;
    else low = middle + 1;
  }
  return { ...planFor(low), firstTier: planFor(first.length) };
}
