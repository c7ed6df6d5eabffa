// Takes back a loss or a step, and leaves later work alone.
import type { UndoResult } from '../../results';
import type { CopyInputs } from '../capture/gather';
import type { CheckoutCopies } from '../checkout/copies';
import { isAmong } from '../checkout/paths';
import { changesAnything, latestHeads, NO_STEP, type Step } from '../steps/step';
import { copyName, shortId } from '../store/names';
import { pinId } from '../store/new-copy';
import { NOTHING_LOST, type Loss } from '../store/record';
import { asStep, copyFirst, type Before } from './as-step';
import { editorsIn } from './compare';
import type { Histories } from './histories';
import { Listing, type Copy, type OpenedCopy } from './listing';
import {
  describeLoss,
  isSameLoss,
  lossesIn,
  lossToUndo,
  lostIn,
  unseenStep,
  type ListedLoss,
  type Unseen,
} from './open-losses';
import { restoreWorktree } from './restore-worktree';
import { describeFiles, takeBack, type Done } from './take-back';
import { placeSites } from './versions';

/** Two copiers that both cover a file see its loss within this time of one another. */
const TWINS_WITHIN_MS = 60_000;

export interface UndoRequest {
  /** The copy from before the step. The last loss is taken where none is named. */
  name?: string;
  /** Takes back only what a loss took, as with no name, and not the ordinary edits of the same step. */
  isLossAlone?: boolean;
  dryRun?: boolean;
  unsaved?: CopyInputs['unsaved'];
}

/** There is no loss. `lastStep` is the copy from before the last step, if there was one. */
export class NothingToUndo extends Error {
  constructor(readonly lastStep?: { name: string; step: Step }) {
    super('There is no loss to undo');
  }
}

interface Look {
  listing: Listing;
  before: Before;
  unseen: Unseen;
  losses: ListedLoss[];
}

/** `isFresh` says that the listing has a copy of the files as they are. Otherwise they are compared with its newest. */
async function lookInto(listing: Listing, before: Before, request: UndoRequest): Promise<Look> {
  const isFresh = before.name !== undefined && (await listing.find(before.name)) !== undefined;
  const isKnownHere = listing.folderSeries.some(({ parts }) => parts.some(({ listed }) => listed.isLocal));
  const unseen =
    isFresh && isKnownHere ? { steps: new Map<number, Step>() } : await unseenStep(listing, request.unsaved);
  const known = (await lossesIn(listing)).filter((one) => !isSameLoss(one, unseen.loss));
  return { listing, before, unseen, losses: [...(unseen.loss ? [unseen.loss] : []), ...known] };
}

async function stepAfter(
  { listing, unseen }: Look,
  { series, time }: Pick<Copy, 'series' | 'time'>,
): Promise<Step | undefined> {
  const fresh = unseen.series === series ? unseen.steps.get(time) : undefined;
  return (
    fresh ??
    (listing.isLocked(series)
      ? undefined
      : (await listing.readerOf(series).readSteps(new Set([time]))).get(time))
  );
}

async function lastStepIn(looks: readonly Look[]): Promise<NothingToUndo['lastStep']> {
  const found: { time: number; name: string; step: Step }[] = [];
  for (const { listing, unseen } of looks)
    for (const series of listing.folderSeries.slice(0, 2))
      for (const [time, step] of new Map([
        ...(await listing.readerOf(series).readSteps()),
        ...(unseen.series === series ? unseen.steps : []),
      ]))
        if (changesAnything(step)) found.push({ time, step, name: copyName(series.id, time) });
  return found.sort((a, b) => b.time - a.time)[0];
}

/** The rest of a step goes back with its loss only if a command or a restore made both. */
function stepToTakeBack(step: Step | undefined, loss: Loss | undefined, isWhole: boolean): Step {
  const isOfLoss =
    step?.cause &&
    loss &&
    (Object.keys(loss.files).some((path) => path in step.files) ||
      loss.tips.some(({ id }) => step.tips.some((tip) => tip.id === id)));
  return step && (isWhole || isOfLoss) ? step : NO_STEP;
}

/** A pin from before steps were recorded says only which commit HEAD was at. */
function headsAfter(
  { heads, head, tips }: Pick<Loss, 'heads' | 'head' | 'tips'>,
  { record }: Copy,
): Step['heads'] {
  const branch = record?.summary.branch;
  const hasMoved = tips.length > 0 && head !== record?.summary.head;
  return heads ?? (hasMoved ? [{ site: '', commit: head, ref: branch ? `refs/heads/${branch}` : null }] : []);
}

async function bringBack(
  look: Look,
  copy: Copy,
  step: Step,
  taken: Loss | undefined,
  { dryRun }: UndoRequest,
): Promise<Done> {
  const { listing, before } = look;
  const { identity, options } = listing.copies;
  const isInScope = isAmong([listing.scope]);
  const ofScope = <T extends { site: string }>(all: readonly T[]) =>
    all.filter(({ site }) => isInScope(site));
  const loss: Omit<Loss, 'at' | 'cause' | 'isMinor'> = taken ?? { ...NOTHING_LOST, head: null };
  const after = { ...loss.files, ...step.files };
  const paths = new Set([...Object.keys(after), ...loss.alsoDeleted, ...loss.undeleted].filter(isInScope));
  const repositories = (loss.repositories ?? []).filter(isInScope);
  const born = new Set(step.cause ? step.born : []);
  const tips = new Map([...step.tips, ...loss.tips].map((tip) => [`${tip.site} ${tip.ref} ${tip.id}`, tip]));
  const use = (opened: OpenedCopy) =>
    takeBack(
      {
        ...{ listing, copy, opened, before, dryRun, repositories, paths: [...paths], isFilesOnly: false },
        tips: ofScope([...tips.values()]),
        heads: ofScope(latestHeads(step.heads, headsAfter(loss, copy))),
        editors: editorsIn(copy, opened).filter(({ name }) => loss.editors.includes(name)),
        mayReplace: (path, sha256) => sha256 === after[path] || sha256 === loss.files[path],
        mayRemove: (path) => born.has(path),
      },
      placeSites(copy, opened, identity.top, options),
    );
  const isInGone = isAmong(repositories);
  const done = await listing.open(copy, use, { wants: (path) => paths.has(path) || isInGone(path) });
  for (const { folder, copy: name } of loss.worktrees ?? []) {
    const theirs = await listing.require(name);
    const restored = await listing.open(theirs, (opened) =>
      restoreWorktree(listing, theirs, opened, { dryRun, options }),
    );
    if (restored.outcome !== 'already-there') done.refs.push(`the worktree ${folder}`);
  }
  return done;
}

/** Ends a loss's alarm. The mirror sends the mark on, but for a series that this machine does not hold. */
export async function markUndone({ listing, series, time, loss }: ListedLoss): Promise<void> {
  const { copies } = listing;
  const id = pinId({ time, loss });
  const isHere = copies.local
    .filesIn(copies.vaultIn(copies.local, series).folder)
    .some((file) => file.startsWith(`${id}-`) && file.endsWith('.pin'));
  if (isHere) await copies.writerIn(copies.local, series).add((change) => change.addMark('undone', id));
  const pins = series.parts.filter((part) => part.kind === 'pin' && part.id === id);
  if (pins.length === 0 || pins.some(({ listed }) => listed.isLocal)) return;
  const vault = copies.vaultIn(copies.destination, series);
  await vault.put([await vault.seal('undone', id, '')]).catch(() => undefined);
}

/** One loss that both a project's own history and that of a folder around it have seen. */
function isTwin(one: ListedLoss, other: ListedLoss): boolean {
  const isOtherFolder = one.listing.copies.identity.top !== other.listing.copies.identity.top;
  const namesOf = (found: ListedLoss) =>
    lostIn(found).map((name) =>
      found.listing.scope && name.startsWith(`${found.listing.scope}/`)
        ? name.slice(found.listing.scope.length + 1)
        : name,
    );
  return (
    isOtherFolder &&
    Math.abs(one.loss.at - other.loss.at) < TWINS_WITHIN_MS &&
    namesOf(one).join() === namesOf(other).join()
  );
}

const openIn = (looks: readonly Look[]) =>
  looks
    .flatMap(({ losses }) => losses.filter(({ isUndone }) => !isUndone))
    .sort((a, b) => (a.listing === b.listing ? 0 : b.loss.at - a.loss.at));

async function findNamed(
  looks: readonly Look[],
  name: string,
): Promise<{ look: Look; copy: Copy } | undefined> {
  for (const look of looks) {
    const copy = await look.listing.find(name.trim());
    if (copy && (look.listing.isOfThisFolder(copy.series) || look === looks.at(-1))) return { look, copy };
  }
  return undefined;
}

/** The local history mostly has all that is needed, and only otherwise is the destination waited for. */
async function lookAround(histories: Histories, request: UndoRequest): Promise<Look[]> {
  const { name, dryRun, unsaved } = request;
  const befores = new Map<CheckoutCopies, Before>();
  for (const { copies } of histories.all)
    befores.set(copies, dryRun || copies.localSeries.length === 0 ? {} : await copyFirst(copies, unsaved));
  const look = (listings: readonly Listing[]) =>
    Promise.all(listings.map((listing) => lookInto(listing, befores.get(listing.copies) ?? {}, request)));
  const here = await look(await histories.listHere());
  const isEnough = name === undefined ? openIn(here).length > 0 : (await findNamed(here, name)) !== undefined;
  return isEnough || !histories.hasMore ? here : look(await histories.list());
}

export async function undo(histories: Histories, request: UndoRequest): Promise<UndoResult> {
  const { name, dryRun, unsaved, isLossAlone } = request;
  const looks = await lookAround(histories, request);
  const open = openIn(looks);
  const first = looks[0] as Look;
  const named =
    name === undefined
      ? undefined
      : ((await findNamed(looks, name)) ?? { look: first, copy: await first.listing.require(name) });
  const ofNamed =
    named &&
    [...named.look.losses, ...(await lossesIn(named.look.listing, [named.copy.series]))].filter(
      (one) => one.name === named.copy.name,
    );
  const taken = ofNamed ? (ofNamed.find(({ isUndone }) => !isUndone) ?? ofNamed[0]) : lossToUndo(open);
  const found = named?.look ?? looks.find(({ listing }) => listing === taken?.listing);
  if (!found) throw new NothingToUndo(await lastStepIn(looks));

  const copy = named?.copy ?? (await found.listing.require(taken?.name ?? ''));
  const step = stepToTakeBack(
    await stepAfter(found, copy),
    taken?.loss,
    named !== undefined && !(isLossAlone && taken),
  );
  if (!taken && !changesAnything(step))
    throw new Error(
      `No change is known that followed ${shortId(copy.name)}. Take files from it with restore --only`,
    );
  const { copies } = found.listing;
  const before = dryRun || found.before.name !== undefined ? found.before : await copyFirst(copies, unsaved);
  // A local copy may have large files only at the destination, and may itself be damaged.
  const bring = async (look: Look) =>
    bringBack({ ...look, before }, await look.listing.require(copy.name), step, taken?.loss, request);
  const lacksFiles = histories.hasMore && !(await found.listing.hasAllOf(copy));
  const wider = lacksFiles
    ? (await histories.list()).find((listing) => listing.copies === copies)
    : undefined;
  const done = await asStep(copies, { cause: 'undo', before, unsaved }, () =>
    bring({ ...found, listing: wider ?? found.listing }),
  );

  const ended = open.filter((one) => isSameLoss(one, taken) || (taken && isTwin(one, taken)));
  const isWhole = ({ listing, loss }: ListedLoss) => Object.keys(loss.files).every(isAmong([listing.scope]));
  for (const one of dryRun
    ? []
    : new Set([...ended, ...(taken && !taken.isUndone && ended.length === 0 ? [taken] : [])]))
    if (isWhole(one)) await markUndone(one);
  const others = open.filter((one) => !ended.includes(one));
  return { ...describeFiles(copy, done, dryRun), before: before.name, otherLosses: others.map(describeLoss) };
}
