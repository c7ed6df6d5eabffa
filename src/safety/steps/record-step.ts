// Closes a copy: it notes the step that followed it, and pins it if that step lost work.
import type { Site } from '../../at-risk/model';
import { CLOCK_SLACK_MS } from '../../system/stamp';
import type { CheckoutCopies } from '../checkout/copies';
import { isAmong, pathInCopy } from '../checkout/paths';
import { partsIn, recordsIn, type LastCopy, type Ledger, type PinnedLoss } from '../store/ledger';
import { timeText } from '../store/names';
import { pinId, type SeriesChange } from '../store/new-copy';
import type { SiteHead } from '../store/record';
import { SeriesReader } from '../store/series-reader';
import type { Vault } from '../store/vault';
import { byPath, findChanges, stepOf, type Changes } from './changes';
import { findGoneWork } from './gone-work';
import { goneWorktrees } from './gone-worktrees';
import { lossBetween, pinOn, type Gone, type Work } from './losses';
import { ownChanges, readSaves, type RunningStep } from './running-step';
import { changesAnything, joinSteps, NO_STEP, type Step } from './step';

export interface StepRequest {
  copies: CheckoutCopies;
  /** The series of the copy that is compared with. */
  vault: Vault;
  ledger: Pick<Ledger, 'parts' | 'lastLoss'>;
  last: LastCopy;
  next: Work;
  /** As the scan found them, with nothing withheld. */
  sites: readonly Site[];
  running?: RunningStep;
}

export interface FoundStep {
  /** By the time of the copy that each follows. A command's step can have begun before the last copy. */
  steps: Map<number, Step>;
  pinned?: PinnedLoss;
  writtenOver: Gone['writtenOver'];
  /** What an undo removes is pinned, and raises no alarm. */
  isOfUndo: boolean;
  /** Undefined once it is over. */
  running?: RunningStep;
}

function changesSince({ copies, ledger, last, next }: StepRequest): Changes {
  const writtenAt = Number(recordsIn(ledger).find(({ time }) => time === last.time)?.stamp) || Infinity;
  const since = Math.min(last.lookedAt ?? last.summary.madeAt ?? last.time, writtenAt) - CLOCK_SLACK_MS;
  return findChanges({ top: copies.identity.top, last, next, since, saved: readSaves(copies.cacheFolder) });
}

/** Adds the changes that are the running step's own to it. `heads` are the moves of HEAD that belong with a loss. */
function advance({ copies, vault, last, sites, running }: StepRequest, changes: Changes) {
  const steps = new Map([[last.time, { ...NO_STEP, ...stepOf(changes) }]]);
  const isAtSameCommit = ({ site, commit }: SiteHead) =>
    last.heads.some((before) => before.site === site && before.commit === commit);
  const heads = changes.heads.filter(({ head, addsWork }) => !addsWork && !isAtSameCommit(head));
  if (!running) return { steps, heads };
  const linked = sites
    .filter(({ kind }) => kind === 'worktree')
    .map(({ path }) => pathInCopy(copies.identity.top, path));
  const own = ownChanges(running, changes, isAmong(linked));
  const part = { ...stepOf(own), cause: running.cause, note: running.note ?? null, isLate: own.isLate };
  if (!changesAnything(part)) return { steps, heads, running: own.isOver ? undefined : running };

  const earlier = running.begun?.series === vault.folder ? running.begun : undefined;
  const pin = earlier?.pin ?? pinOn(last, { at: Date.now(), cause: 'loss', isMinor: true });
  const begun = {
    series: vault.folder,
    pin,
    step: joinSteps(earlier?.step ?? NO_STEP, part),
    lastChangeAt: own.lastChangeAt,
  };
  steps.set(pin.time, begun.step);
  return {
    steps,
    heads: own.isLate ? heads : [...heads, ...own.heads],
    before: own.isOver ? undefined : pin,
    running: own.isOver ? undefined : { ...running, begun },
  };
}

/** Nothing is written. */
export async function findStep(request: StepRequest): Promise<FoundStep> {
  const { copies, vault, ledger, last, next, sites } = request;
  const { cause, note, replaces = [] } = request.running ?? {};
  const changes = changesSince(request);
  const { steps, heads, before, running } = advance(request, changes);
  const isRestore = cause === 'restore' || cause === 'undo';
  const gone = await findGoneWork({
    top: copies.identity.top,
    options: copies.options,
    reader: new SeriesReader(vault, partsIn(ledger)),
    last,
    next,
    sites,
    changes,
    isRestore,
    isAboutStashes: /\bstash\b/.test(note?.command ?? ''),
  });
  const after = byPath(next.entries);
  const replaced = changes.files.filter(({ path, isBorn }) => !isBorn && replaces.includes(path));
  const isUndone = (pinned: PinnedLoss) =>
    partsIn(ledger).some(({ kind, id }) => kind === 'undone' && id === pinId(pinned));
  const pinned = lossBetween(last, next, {
    ...gone,
    worktrees: await goneWorktrees(copies, last.worktrees, next.worktrees),
    alsoReplaced: Object.fromEntries(replaced.map(({ path }) => [path, after.get(path)?.sha256 ?? null])),
    heads: heads.map(({ head }) => head),
    isRestore,
    lastLoss: ledger.lastLoss && (isRestore || !isUndone(ledger.lastLoss)) ? ledger.lastLoss : undefined,
    stepStart: before,
    now: Date.now(),
  });
  // What an undo removed may exist only in this copy, so its pin must not be a minor one, which can go for room.
  if (pinned && cause === 'undo') pinned.loss.isMinor = false;
  return { steps, pinned, writtenOver: gone.writtenOver, running, isOfUndo: cause === 'undo' };
}

/** Pinning a damaged copy would keep nothing, so the last whole one before it is pinned in its place. */
function timeToPin(change: SeriesChange, time: number): number {
  const whole = recordsIn(change.ledger).find((record) => record.time <= time);
  return whole && !change.has('pin', timeText(whole.time)) ? whole.time : time;
}

export async function addStep(change: SeriesChange, { steps, pinned, isOfUndo }: FoundStep): Promise<void> {
  for (const [time, step] of steps) await change.addStep(time, step);
  if (!pinned) return;
  const lastLoss = { ...pinned, time: timeToPin(change, pinned.time) };
  await change.addPin(lastLoss.time, lastLoss.loss);
  if (isOfUndo) await change.addMark('undone', pinId(lastLoss));
  change.ledger.lastLoss = lastLoss;
}
