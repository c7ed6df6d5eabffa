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

/** A series that room can be taken from. */
export interface Donor extends Parts {
  isSettled: boolean;
  /** Its pins may go too. They may not where nothing shows that it is the writer's own. */
  givesPins: boolean;
  isOwn?: boolean;
}

/** The parts to remove, and how many of them are pins of real losses, which the user is told of. */
export interface RoomPlan {
  removals: Map<Donor, KnownPart[]>;
  freed: number;
  pinsLost: number;
}

/** The time of the copy that a restore would take, given the newest record. */
const wayBackFrom = (record: KnownPart | undefined) => record?.copy?.wayBack ?? record?.time;

/** The copies that only `forget` may remove. An unsent one is not safe yet, so the newest sent one counts too. */
function essentialCopies(series: Parts): Set<number | undefined> {
  const records = recordsIn(series);
  const essentials = [records, records.filter(({ isUnsent, isSuspect }) => !isUnsent && !isSuspect)].flatMap(
    (list) => {
      const wayBack = wayBackFrom(list[0]);
      const earlier = list.filter(({ time }) => time <= Number(wayBack));
      const lastWhole = earlier.find(({ copy }) => copy?.isWhole);
      const lastWithCommits = earlier.find(({ copy }) => copy?.lacksCommits === false);
      return [list[0]?.time, wayBack, lastWhole?.time, lastWithCommits?.time];
    },
  );
  return new Set(essentials);
}

function newestOfEachPeriod(
  records: readonly KnownPart[],
  { ms, count }: (typeof PERIODS)[number],
): KnownPart[] {
  const periods = groupBy(records, ({ time }) => Math.floor(time / ms));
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
  const staying = new Set(recordsIn(series).flatMap(({ time }) => (times.has(time) ? [] : [time])));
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

/** What the ordinary thinning of a series removes. */
export function expiredParts(series: Parts): KnownPart[] {
  const withWork = recordsIn(series).filter(({ copy }) => copy?.holdsWork);
  const periodic = PERIODS.map((period) => newestOfEachPeriod(withWork, period));
  const daily = periodic.at(-1) as KnownPart[];
  const pinnedSince = daily.length < DAYS_KEPT ? 0 : Math.floor(Number(daily.at(-1)?.time) / DAY_MS) * DAY_MS;
  const pinned = pinsIn(series).flatMap(({ time, pin }) =>
    Math.max(time, pin?.at ?? 0) >= pinnedSince ? [time] : [],
  );
  const guarded = [...essentialCopies(series), ...pinned];
  const kept = new Set([
    ...guarded,
    ...[...withWork.slice(0, NEWEST_KEPT), ...periodic.flat()].map(({ time }) => time),
  ]);
  const expired = new Set(recordsIn(series).flatMap(({ time }) => (kept.has(time) ? [] : [time])));
  return [
    ...new Set([...partsOnlyOf(series, expired), ...oldVersionsOfHugeFiles(series, neededBy(guarded))]),
  ];
}

/** The copies that wait for a paced destination and that a later one makes needless, with their parts. */
export function supersededParts(series: Parts): KnownPart[] {
  const kept = new Set([...essentialCopies(series), ...pinsIn(series).map(({ time }) => time)]);
  const passing = recordsIn(series).filter(({ isUnsent, time }) => isUnsent && !kept.has(time));
  return partsOnlyOf(series, new Set(passing.map(({ time }) => time)));
}

/** What a series can give up, in the order of the tiers. Within a tier the oldest comes first. */
function tiersOf(donor: Donor): KnownPart[][] {
  const essentials = donor.isSettled && !donor.isOwn ? new Set<number>() : essentialCopies(donor);
  const pinsByCopy = groupBy(pinsIn(donor), ({ time }) => time);
  const copies = recordsIn(donor)
    .filter(({ time }) => !essentials.has(time))
    .reverse();
  const pinned = donor.givesPins ? copies.filter(({ time }) => pinsByCopy.has(time)) : [];
  const isMinor = ({ time }: KnownPart) => pinsByCopy.get(time)?.every(({ pin }) => pin?.isMinor);
  const isProtected = neededBy([...essentials, ...pinsByCopy.keys()]);
  const newest = neededBy([recordsIn(donor)[0]?.time]);
  const oldVersions = partsIn(donor).filter(
    (part) => part.large && part.span && !isProtected(part) && !newest(part),
  );
  return [
    oldVersions.sort((a, b) => Number(a.span?.[1]) - Number(b.span?.[1])),
    copies.filter(({ time }) => !pinsByCopy.has(time)),
    pinned.filter(isMinor),
    pinned.filter((record) => !isMinor(record)),
  ];
}

/**
 * Frees `bytes`, or as much as it can: from old versions of large files, then from unpinned copies, then from minor
 * pins, and with `takesPins` from the other pins. A caller removes nothing unless `freed` is enough.
 */
export function planRoom(donors: readonly Donor[], bytes: number, takesPins: boolean): RoomPlan {
  const settledFirst = donors.toSorted((a, b) => Number(b.isSettled) - Number(a.isSettled));
  const tiers = settledFirst.map((donor) => ({ donor, tiers: tiersOf(donor) }));
  const steps = (takesPins ? [0, 1, 2, 3] : [0, 1, 2]).flatMap((tier) =>
    tiers.flatMap(({ donor, tiers }) => (tiers[tier] as KnownPart[]).map((part) => ({ donor, part, tier }))),
  );
  const planFor = (count: number): RoomPlan => {
    const taken = steps.slice(0, count);
    const removals = new Map<Donor, KnownPart[]>();
    for (const [donor, own] of groupBy(taken, (step) => step.donor)) {
      const parts = own.map(({ part }) => part);
      const times = new Set(parts.filter(isRecord).map(({ time }) => time));
      removals.set(donor, [...new Set([...parts, ...partsOnlyOf(donor, times)])]);
    }
    const freed = sumOf([...removals.values()].flat(), (part) => part.bytes);
    return { removals, freed, pinsLost: taken.filter(({ tier }) => tier === 3).length };
  };
  // More steps never free less, so the fewest that are enough are found by halving.
  let [low, high] = [0, steps.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (planFor(middle).freed >= bytes) high = middle;
    else low = middle + 1;
  }
  return planFor(low);
}
