// Decides what a destination gets of one local copy: nothing that stays on this machine, and no more than it has room for.
import { databaseOf } from '../../at-risk/databases';
import { costOf } from '../../rescue/pack/cost';
import { TOO_BIG, type FileProblem } from '../../rescue/pack/copy-file';
import { claimsOver, type Claim } from '../../rescue/pack/files';
import { groupBy, sumOf } from '../../system/lists';
import { warningAbout, type Warning } from '../../system/warning';
import { asOlderVersion, NO_ROOM, WAITING } from '../capture/problems';
import { pathOnDisk } from '../checkout/paths';
import { isStoredIn, usablePieces, type LastCopy, type Ledger } from '../store/ledger';
import { runFinder } from '../store/new-copy';
import { hasSameDetails, isLargeFile, siteOf, type Entry, type Loss } from '../store/record';

const UNASKED: FileProblem = { kind: 'carried', predicate: 'was not among the files to copy this time' };
const GONE: FileProblem = {
  kind: 'missing',
  predicate: 'was gone from this machine before it could be sent',
};
/** What a site's commits and staged versions consist of. They are of use only together. */
const HISTORY_PART =
  /^repositories\/\d+\/(commits\.bundle|objects\.pack|refs|staged|only-in-index|intent-to-add|MERGE_\w+|lfs\/\w+)$/;

export interface OutgoingLimits {
  maxSize: number;
  /** How many new bytes of large files may be sent now. The rest wait for a turn of their own. */
  inlineBytes: number;
  /** How many of so many new bytes the destination has room for. */
  allowance: (wanted: number) => Promise<number>;
}

export interface Outgoing {
  /** The entries whose content the destination has, with their runs there. */
  present: Entry[];
  /** The entries whose content must be sent, with their runs in the local history. */
  due: Entry[];
  /** The large files that fit, and wait for their turn. */
  waiting: Entry[];
  /** The entries that are left out, or that an older version stands in for. */
  leftOut: Entry[];
  /** The older versions that the destination has of files that it does not get now. */
  carried: Entry[];
  /** The folders in the archive of the sites whose commits do not fit. */
  withoutHistory: Set<string>;
  uncovered: Warning[];
}

/** Finds the version of an entry that the destination has. */
function versionsAt(ledger: Ledger): (entry: Entry) => Entry | undefined {
  const pieces = usablePieces(ledger);
  const known = [...(ledger.last?.entries ?? []), ...ledger.stored].filter((entry) =>
    isStoredIn(pieces, entry),
  );
  const byKey = new Map(
    known.map((entry) => [entry.path === undefined ? entry.name : `/${entry.path}`, entry]),
  );
  return ({ path, name }) => byKey.get(path === undefined ? name : `/${path}`);
}

/** An unread entry has the hash of its file's stamp, which the destination's ledger keeps as that version's stamp. */
const isSameContent = (entry: Entry, sent: Entry) =>
  entry.sha256 === (entry.isUnread ? sent.stamp : sent.sha256);

/** An entry with the content that the destination has, and with nothing that only this machine needs. */
export function asSent(
  entry: Entry,
  { size, sha256, extents }: Pick<Entry, 'size' | 'sha256' | 'extents'>,
): Entry {
  const stamp = entry.isUnread && entry.sha256;
  return { ...entry, size, sha256, extents, stamp, isUnread: undefined, staleSince: undefined };
}

function claimFor(entry: Entry, cost: number): Claim & { entry: Entry } {
  const { path, name, bornAt, copiedAt = 0 } = entry;
  return {
    entry,
    cost,
    unit: databaseOf(path ?? name),
    isEdit: bornAt === undefined,
    changedAt: bornAt ?? copiedAt,
  };
}

/** Commits go in first, and then files and editors. Gives what is over `maxSize`. */
function overMaxSize(entries: readonly Entry[], maxSize: number): { histories: Entry[]; work: Entry[] } {
  const cost = (some: readonly Entry[]) => sumOf(some, ({ name, size }) => costOf(name, size));
  const isWork = ({ path, editor }: Entry) => path !== undefined || editor !== undefined;
  if (cost(entries) <= maxSize) return { histories: [], work: [] };
  let room = maxSize;
  const bySite = groupBy(
    entries.filter(({ name }) => HISTORY_PART.test(name)),
    siteOf,
  );
  const histories = [...bySite.values()].flatMap((parts) =>
    cost(parts) > room ? parts : ((room -= cost(parts)), []),
  );
  const claims = entries.filter(isWork).map((entry) => claimFor(entry, cost([entry])));
  return { histories, work: claimsOver(claims, room).map(({ entry }) => entry) };
}

/** Room never keeps out commits, editors or the edit of a tracked file. */
async function withoutRoomOrTime(due: readonly Entry[], ledger: Ledger, limits: OutgoingLimits) {
  const finders = [runFinder(ledger, false), runFinder(ledger, true)];
  const newBytes = (entry: Entry) =>
    entry.isUnread
      ? entry.size
      : sumOf(entry.extents, ({ hash, length }) =>
          finders[Number(isLargeFile(entry))]?.(hash) ? 0 : length,
        );
  const claims = due.map((entry) => claimFor(entry, newBytes(entry)));
  const [all, newFiles] = [sumOf(claims, ({ cost }) => cost), claims.filter(({ isEdit }) => !isEdit)];
  const ofEdits = all - sumOf(newFiles, ({ cost }) => cost);
  const noRoom = new Set(
    newFiles.length > 0 ? claimsOver(newFiles, (await limits.allowance(all)) - ofEdits) : [],
  );
  const large = claims.filter((claim) => isLargeFile(claim.entry) && !noRoom.has(claim));
  return {
    noRoom: Array.from(noRoom, ({ entry }) => entry),
    waiting: claimsOver(large, limits.inlineBytes).map(({ entry }) => entry),
  };
}

/** `ledger` is the destination's. `gone` names the entries whose content this machine no longer has. */
export async function planOutgoing(
  copy: LastCopy,
  ledger: Ledger,
  limits: OutgoingLimits,
  gone?: ReadonlySet<string>,
): Promise<Outgoing> {
  const sentVersionOf = versionsAt(ledger);
  const plan: Outgoing = {
    present: [],
    due: [],
    waiting: [],
    leftOut: [],
    carried: [],
    withoutHistory: new Set(),
    uncovered: [],
  };
  const leaveOut = (entry: Entry, problem: FileProblem) => {
    const older = entry.path === undefined ? undefined : sentVersionOf(entry);
    const name = entry.editor?.name ?? pathOnDisk(copy.summary.folder, entry.path ?? '').toString();
    const { kind, predicate } = older ? asOlderVersion(problem, older.copiedAt ?? copy.time) : problem;
    if (older) plan.carried.push({ ...older, name: entry.name });
    if (!entry.staysHere) plan.leftOut.push(entry);
    if (!older || !isSameContent(entry, older)) plan.uncovered.push(warningAbout(name, kind, predicate));
  };

  // The destination keeps what it was given of a file that this writer was not asked to send, but never a secret.
  for (const entry of copy.entries)
    if (entry.staysHere && entry.staysHere !== 'secret' && sentVersionOf(entry)) leaveOut(entry, UNASKED);
  const sendable = copy.entries.filter(({ staysHere }) => !staysHere);
  const over = overMaxSize(sendable, limits.maxSize);
  for (const entry of over.histories) plan.withoutHistory.add(siteOf(entry) as string);
  for (const entry of over.work) leaveOut(entry, TOO_BIG);

  const isOver = new Set([...over.histories, ...over.work]);
  for (const entry of sendable.filter((one) => !isOver.has(one))) {
    const sent = sentVersionOf(entry);
    if (gone?.has(entry.name)) leaveOut(entry, GONE);
    else if (!sent || !isSameContent(entry, sent)) plan.due.push(entry);
    else plan.present.push(hasSameDetails(entry, sent) ? sent : asSent(entry, sent));
  }
  const { noRoom, waiting } = await withoutRoomOrTime(plan.due, ledger, limits);
  for (const entry of noRoom) leaveOut(entry, NO_ROOM);
  for (const entry of waiting) leaveOut(entry, WAITING);
  const isHeldBack = new Set([...noRoom, ...waiting]);
  return { ...plan, waiting, due: plan.due.filter((entry) => !isHeldBack.has(entry)) };
}
/** A loss as a destination may know it. Undefined if all that it took stays on this machine. */
export function publicLoss(loss: Loss, { entries }: LastCopy): Loss | undefined {
  const sent = new Set(entries.flatMap(({ path, staysHere }) => (staysHere ? [] : [path])));
  const files = Object.fromEntries(Object.entries(loss.files).filter(([path]) => sent.has(path)));
  const isLeft = Object.keys(files).length + loss.tips.length + loss.editors.length > 0;
  return isLeft ? { ...loss, files, worktrees: undefined } : undefined;
}
