// Takes back a loss or a step, and leaves later work alone.
import type { UndoResult } from '../../results';
import { isAmong, shownPath } from '../checkout/paths';
import { changesAnything, latestHeads, NO_STEP, type Step } from '../steps/step';
import { shortId } from '../store/names';
import { pinId } from '../store/new-copy';
import { NOTHING_LOST, type Loss } from '../store/record';
import { asStep, copyFirst } from './as-step';
import { editorsIn } from './compare';
import type { Histories } from './histories';
import { type Copy, type OpenedCopy } from './listing';
import { describeLoss, isSameLoss, lossesIn, lossToUndo, type ListedLoss } from './open-losses';
import { restoreWorktree } from './restore-worktree';
import { takeBack } from './take-back';
import { describeFiles, type Done } from './take-back-result';
import {
  Findings,
  findNamed,
  isTwin,
  lastStepIn,
  lookAround,
  openIn,
  stepAfter,
  UndoRequest,
  type LastStep,
} from './undo-search';
import { placeSites } from './versions';

/** There is no loss. `lastStep` is the copy from before the last step, if there was one. `unread` tells of copies that need a key. */
export class NothingToUndo extends Error {
  constructor(
    readonly lastStep?: LastStep,
    unread: readonly string[] = [],
  ) {
    super(unread.length > 0 ? `No loss was found. ${unread[0]}` : 'There is no loss to undo');
  }
}

/** The rest of a step goes back with its loss only if a command or a restore is sure to have made both. */
function stepToTakeBack(step: Step | undefined, loss: Loss | undefined, isWhole: boolean): Step {
  const isOfLoss =
    step?.cause &&
    !step.isLate &&
    loss &&
    (Object.keys(loss.files).some((path) => Object.hasOwn(step.files, path)) ||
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
  look: Findings,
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

/** Ends a loss's alarm. The mirror sends the mark on. For a series that is only at the destination, it is written there. */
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

export async function undo(histories: Histories, request: UndoRequest): Promise<UndoResult> {
  const { name, dryRun, unsaved, isLossAlone } = request;
  const looks = await lookAround(histories, request);
  const open = openIn(looks);
  const first = looks[0] as Findings;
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
  if (!found) throw new NothingToUndo(await lastStepIn(looks), first.listing.keySentences());

  const copy = named?.copy ?? (await found.listing.require(taken?.name ?? ''));
  const whole = await stepAfter(found, copy);
  const step = stepToTakeBack(whole, taken?.loss, named !== undefined && !(isLossAlone && taken));
  if (!taken && !changesAnything(step))
    throw new Error(
      `No change is known that followed ${shortId(copy.name)}. Take files from it with restore --only`,
    );
  const { copies } = found.listing;
  const before = dryRun || found.before.name !== undefined ? found.before : await copyFirst(copies, unsaved);
  // A local copy may have large files only at the destination, and may itself be damaged.
  const bring = async (look: Findings) =>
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
  const touched = new Set([...done.restored, ...done.deleted, ...done.renamed.map(({ from }) => from)]);
  const rest = whole?.isLate && step !== whole ? Object.keys(whole.files).map(shownPath) : [];
  const sameStep = rest.filter((path) => !touched.has(path));
  return {
    ...describeFiles(copy, done, dryRun),
    before: before.name,
    otherLosses: others.map(describeLoss),
    ...(sameStep.length > 0 && { sameStep }),
  };
}
