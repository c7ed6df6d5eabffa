// Adds one copy to the local history, with the step and the loss that led to it. No destination is waited for.
import { existsSync } from 'node:fs';
import { RepositoryGit } from '../../git/repository-git';
import type { CopiesStatus, WorkCounts } from '../../results';
import type { Warning, WarningKind } from '../../system/warning';
import type { CheckoutCopies } from '../checkout/copies';
import { isCarriedOn, readLineage } from '../checkout/lineage';
import { rememberFolder } from '../checkout/remember';
import { requireMayCapture } from '../mirror/requirements';
import { itemsIn } from '../steps/losses';
import { wayBackAfter } from '../steps/way-back';
import { earlierEnds, newestTime } from '../steps/open-ends';
import { addStep, findStep, type FoundStep } from '../steps/record-step';
import {
  readRunningStep,
  startStep,
  writeRunningStep,
  type RunningStep,
  type StepStart,
} from '../steps/running-step';
import { storeLargeFiles, type GiveWay } from '../store/large-files';
import { isWithin, wholeLastCopy, type LastCopy, type Ledger } from '../store/ledger';
import { timeIn, timeText } from '../store/names';
import type { NewCopy, SeriesChange } from '../store/new-copy';
import { holdsWork } from '../store/record';
import { bytesIn } from '../store/room';
import { capture, isGap, type Capture } from './capture';
import { isWithinChoices } from './choices';
import { gather, largeFilesIn, type CopyInputs, type Gathered, type GatherMode } from './gather';
import { ignoredBeyond } from './ignored-data';
import { PRIVATE_PACE_MS } from './survey';

const MAX_TRIES = 3;
/** Warnings of these kinds are about files that a restore of this checkout would not bring anyway. */
const NOT_OURS: readonly WarningKind[] = ['new-secret', 'outside', 'note'];

export interface CaptureMode extends Omit<GatherMode, 'allowance'> {
  /** What is about to change the files. With `end`, no later change is the doing of what ran before. */
  then?: StepStart | 'end';
  /** It neither thins nor makes room, so that it can't take the copy that a restore or an undo needs. */
  prunesNothing?: boolean;
  /** The writer keeps running, so it may put off a copy that only secret or ignored files would cause. */
  comesBack?: boolean;
}

export interface Captured {
  /** The time of the copy that holds the work as it is now. */
  time: number;
  counts: WorkCounts;
  hasWork: boolean;
  /** Set when this very call made that copy: what it added to the local history. */
  bytes?: number;
  uncovered: Warning[];
  leftOut: { ignoredLeftOut: string[]; otherLeftOut: string[] };
  /** What git ignores, and the destination does not get. */
  ignored: CopiesStatus['ignored'];
  /** The folders of the repository's other work trees. */
  worktrees: string[];
  notices: string[];
  /** Some change has been put off. Ask again after this many milliseconds. */
  againInMs?: number;
  /** Stores the large files that wait for their turn. The copy after that holds them. */
  storeWaiting?: (giveWay?: GiveWay) => Promise<void>;
}

/** What differs from the last copy, of all that makes a new one worth keeping. */
function differenceFrom(last: LastCopy | undefined, next: NewCopy): 'work' | 'private files' | undefined {
  const positions = ({ tips, worktrees }: Pick<LastCopy, 'tips' | 'worktrees'>) =>
    [...tips.map(({ id }) => id), ...worktrees].join();
  const isSameWork =
    last?.summary.fingerprint === next.summary.fingerprint &&
    positions(last) === positions(next) &&
    isWithinChoices(last.summary.choices, next.summary.choices as NonNullable<typeof next.summary.choices>);
  return !isSameWork ? 'work' : next.summary.changedCount > 0 ? 'private files' : undefined;
}

async function isMostlyDeleted(last: LastCopy | undefined, deleted: number, { copies, work }: Gathered) {
  const repository = work.selection.sites[0]?.git?.repository;
  if (!repository || deleted <= (last?.deleted.length ?? 0)) return false;
  let tracked = 0;
  const list = ['ls-tree', '-r', '-z', '--name-only', 'HEAD'];
  await new RepositoryGit(repository, copies.options.git).records(list, () => tracked++);
  return deleted > tracked / 2;
}

/** Says in the copy whether a restore should take an earlier one in its place. */
async function withWayBack(
  { next, uncovered }: Capture,
  last: LastCopy | undefined,
  step: FoundStep | undefined,
  gathered: Gathered,
) {
  const circumstances = {
    isMostlyDeleted: await isMostlyDeleted(last, next.deleted.length, gathered),
    isHalfRestored: next.isHalfRestored === true,
    hasUnseenWork: uncovered.some(({ kind }) => !NOT_OURS.includes(kind)),
    writtenOver: step?.writtenOver ?? [],
  };
  const wayBack = wayBackAfter(last, next, step?.pinned, circumstances);
  const holdsNothing = circumstances.isMostlyDeleted ? itemsIn(next.summary) === 0 : !holdsWork(next.summary);
  return {
    ...next,
    summary: { ...next.summary, wayBack },
    isClean: holdsNothing && !wayBack && !circumstances.hasUnseenWork,
  };
}

/** Once this checkout's copies hold what it was restored from, that series is no longer offered. */
async function settleSource(change: SeriesChange, { identity, options }: CheckoutCopies): Promise<void> {
  const [lineage, { last }] = [readLineage(identity.top), change.ledger];
  if (!lineage?.settles || change.has('settled', lineage.settles) || last?.isHalfRestored) return;
  if (await isCarriedOn(lineage, last, identity.top, options.git))
    await change.addMark('settled', lineage.settles);
}

/** A clock that was set back must not make a copy look older than the last, or than the one that was restored here. */
function timeForCopy(copies: CheckoutCopies, ledger: Ledger): number {
  const restored = timeIn(readLineage(copies.identity.top)?.restoredFrom[0] ?? '');
  return Math.max(Date.now() - 1, ledger.last?.time ?? 0, newestTime(copies), restored) + 1;
}

/** Adds the copy if it differs from the last, and closes those that it follows. Resolves to the step that still runs. */
async function addIfNew(change: SeriesChange, found: Capture, gathered: Gathered, mode: CaptureMode) {
  const { copies, work } = gathered;
  const { ledger } = change;
  const { last } = ledger;
  let running: RunningStep | undefined = readRunningStep(copies.cacheFolder);
  const { vault } = copies.writerIn(copies.local);
  const isOpen = last !== undefined && !change.has('step', timeText(last.time));
  const ends = await earlierEnds(copies, last);
  const difference = isOpen && ends.length === 0 ? differenceFrom(wholeLastCopy(ledger), found.next) : 'work';
  if (difference === 'private files' && mode.comesBack) {
    if (isWithin(PRIVATE_PACE_MS, ledger.privateCopyAt)) return { running, againInMs: PRIVATE_PACE_MS };
    ledger.privateCopyAt = Date.now();
  }
  if (!difference) return { running };

  const request = { copies, next: found.next, sites: work.selection.scan.sites, running };
  for (const { writer, ledger: theirs, last: end } of ends) {
    const step = await findStep({ ...request, vault: writer.vault, ledger: theirs, last: end });
    await writer.addWhileLocked((other) => addStep(other, step));
    ({ running } = step);
  }
  const step = isOpen ? await findStep({ ...request, vault, ledger, last }) : undefined;
  if (step) await addStep(change, step);
  await found.describe();
  await change.addCopy(await withWayBack(found, last, step, gathered));
  return { running: step ? step.running : running };
}

/** The stamps of files that were only touched are kept, so that they are not read again. */
function keepStamps(ledger: Ledger, { entries }: NewCopy): void {
  const { last } = ledger;
  if (!last || entries.every((entry, index) => entry === last.entries[index] || !entry.path)) return;
  const fresh = new Map(entries.map((entry) => [entry.name, entry]));
  const withStamp = (entry: LastCopy['entries'][number]) => {
    const { sha256, stamp, readAt } = fresh.get(entry.name) ?? {};
    return sha256 === entry.sha256 && stamp !== entry.stamp ? { ...entry, stamp, readAt } : entry;
  };
  const stamped = last.entries.map(withStamp);
  if (stamped.some((entry, index) => entry !== last.entries[index])) last.entries = stamped;
}

async function tryOnce(copies: CheckoutCopies, inputs: CopyInputs, mode: CaptureMode, isLastTry: boolean) {
  const writer = copies.writerIn(copies.local);
  const ledger = writer.read();
  const stateOf = () => JSON.stringify({ ...ledger, last: ledger.last?.time, checkedAt: 0 });
  const [before, entries] = [stateOf(), ledger.last?.entries];
  await writer.check(ledger);
  const room = mode.prunesNothing ? undefined : writer.roomFor(ledger);
  const allowance = async (wanted: number) => (await room?.allowance(wanted)) ?? wanted;
  const gathered = await gather(copies, ledger, inputs, { ...mode, allowance });
  const change = writer.begin(ledger, room);
  const found = await capture(change, gathered, timeForCopy(copies, ledger));
  if (found.isMixed && !isLastTry) return undefined;

  const { running, againInMs } = await addIfNew(change, found, gathered, mode);
  const { time, summary } = ledger.last as LastCopy;
  const isNew = time === found.next.time;
  if (!isNew) keepStamps(ledger, found.next);
  if (!found.uncovered.some(isGap)) await settleSource(change, copies);
  ledger.stashes = gathered.work.stashes;
  await writer.commit(change);
  const notices = isNew && room ? await writer.prune(ledger, room) : [];
  if (stateOf() !== before || ledger.last?.entries !== entries) writer.save(ledger);
  const { then } = mode;
  if (then || isNew)
    writeRunningStep(copies.cacheFolder, then === 'end' ? undefined : then ? startStep(then) : running);

  const { ignoredLeftOut, otherLeftOut } = gathered.work.selection;
  const large = largeFilesIn(gathered, found.waiting);
  return {
    time,
    counts: summary.counts,
    hasWork: holdsWork(summary),
    bytes: isNew ? bytesIn(change.added) : undefined,
    uncovered: found.uncovered,
    leftOut: { ignoredLeftOut, otherLeftOut },
    get ignored() {
      const held = found.next.entries.filter(({ staysHere }) => !staysHere || !copies.isMirrored);
      return ignoredBeyond(held, gathered.work.selection.scan, copies.identity.top);
    },
    worktrees: found.next.worktrees,
    notices,
    againInMs,
    storeWaiting:
      large.length > 0 ? (giveWay?: GiveWay) => storeLargeFiles(writer, large, giveWay) : undefined,
  };
}

/** `onCopy` is called while no other writer can add a later one. */
export async function addToHistory(
  copies: CheckoutCopies,
  inputs: CopyInputs,
  mode: CaptureMode,
  onCopy?: (time: number) => Promise<void> | undefined,
): Promise<Captured> {
  if (!existsSync(copies.root)) throw new Error(`${copies.root} is gone`);
  requireMayCapture(copies);
  rememberFolder(copies);
  return copies.writerIn(copies.local).exclusively('writing', async () => {
    for (let tries = 1; ; tries++) {
      const given = tries > 1 ? { ...inputs, scanned: undefined } : inputs;
      const captured = await tryOnce(copies, given, mode, tries === MAX_TRIES);
      if (captured) return (await onCopy?.(captured.time), captured);
    }
  });
}

/** What a copy would hold now, with nothing written. With no `ledger`, the local history's is taken. */
export async function rehearse(
  copies: CheckoutCopies,
  inputs: CopyInputs,
  ledger?: Ledger,
  mode: Partial<GatherMode> = {},
) {
  const writer = copies.writerIn(copies.local);
  const known = ledger ?? (await writer.peek());
  const gathered = await gather(copies, known, inputs, {
    inlineBytes: Infinity,
    allowance: (wanted) => Promise.resolve(wanted),
    isBeforeTool: false,
    ...mode,
  });
  return {
    ...(await capture(writer.rehearse(known), gathered, timeForCopy(copies, known))),
    gathered,
    ledger: known,
  };
}
