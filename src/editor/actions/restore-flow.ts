// Restores a whole copy or a rescue file, and says what came of it.
import { createReadStream } from 'node:fs';
import {
  forecastSentence,
  otherBranchSentence,
  REPLACES_NOTHING,
  withoutCommands,
} from '../../present/notices';
import { describeContents, restoreNotes, restoreSummary } from '../../present/rescue';
import { asSentence, localTime } from '../../present/words';
import { withRescue, type OpenedRescue } from '../../rescue/restore/open';
import { summarize } from '../../rescue/restore/restore';
import {
  canGoBeside,
  foresee,
  joinBranches,
  restoreAndExplain,
  type OtherBranch,
  type Restore,
} from '../../safety/history/forecast';
import type { OpenedCopy } from '../../safety/history/listing';
import { wayBackOf, withWayBack } from '../../safety/history/offers';
import { restoreCopy, restoreRescueAsStep } from '../../safety/history/restore-copy';
import { isInside } from '../../system/paths';
import { shorten, visible } from '../../system/text';
import { isLocal, localSource, placeOf, type Found } from '../window/sources';
import type { WindowState } from '../window/window-state';
import { choose, notify, whenTrusted, withProgress } from './dialogs';
import { keepLentKey } from './key-flow';
import { pickFolder } from './mark-folder';
import { openRestored, reopenUnsaved } from './reopen-unsaved';
import { chooseSource } from './restore-source';
import { turnOn, TURNING_ON } from './safety-copies';
import { withSettledEditors } from './settle-editors';
import type { Tools } from './tools';
import { showHistory, undoButton } from './undo-flow';

const TITLE = 'Restore Work';
const ANSWERS = { plain: 'Restore', copying: 'Restore and Keep Copying', only: 'Restore Only' };

interface Job {
  rescue: OpenedRescue;
  restore: Restore;
  into: readonly string[];
  /** Unset for a rescue file. */
  found?: Found;
  /** Why a later copy was passed over. */
  reasons?: readonly string[];
  /** One of `ANSWERS`, where the user has been asked already. */
  answer?: string;
}

/** The question of whether copies go on to where the work comes from, with the buttons that a restore then has. */
export function copyingQuestion(state: WindowState, found?: Found): { sentence?: string; answers: string[] } {
  const place = found?.listing.copies.options.place;
  const isOpen =
    found &&
    !state.address &&
    place?.facts.declared.safetyCopies.allow.includes(found.address.kind) &&
    place.roots.includes(found.root) &&
    !(place.losesWork && isLocal(found));
  return isOpen
    ? {
        sentence: `Safety copies can keep going to ${placeOf(found)}.`,
        answers: [ANSWERS.copying, ANSWERS.only],
      }
    : { answers: [ANSWERS.plain] };
}

async function ask({ state }: Tools, { rescue, restore, into, found }: Job): Promise<string | undefined> {
  const forecast = await withProgress(TITLE, async (signal) =>
    foresee(restore, { into, options: await state.options(signal) }),
  );
  const contents = summarize(rescue);
  const { workspace, warnings } = rescue.manifest;
  const { sentence, answers } = copyingQuestion(state, found);
  const detail = [
    `It was saved ${localTime(Date.parse(contents.createdAt))}${workspace ? `, in the project ${workspace.name}` : ''}.`,
    forecastSentence(forecast) ?? REPLACES_NOTHING,
    ...warnings.slice(0, 2).map(withoutCommands),
    sentence,
  ];
  return choose(`Restore ${describeContents(contents)}?`, detail.filter(Boolean).join(' '), ...answers);
}

/** Undefined when the user backs out. */
async function restoreOrBeside({ state }: Tools, { restore, into }: Job) {
  const run = (beside: boolean) =>
    withProgress(TITLE, async (signal, onProgress) =>
      restoreAndExplain(restore, { into, beside, onProgress, options: await state.options(signal) }),
    );
  try {
    return await run(false);
  } catch (error) {
    if (!canGoBeside(error)) throw error;
    const detail = `${withoutCommands(error.message)} Your work can go into a new folder next to it, which leaves this one as it is.`;
    return (await choose('Restore beside this folder?', detail, 'Restore Beside')) ? run(true) : undefined;
  }
}

async function merge(state: WindowState, folder: string, branch: OtherBranch): Promise<void> {
  const join = async () => joinBranches(folder, branch, await state.options());
  const { result, notes } = await withSettledEditors(state, join);
  notify('info', [`${result} now has your work and the newer commits.`, ...notes].join(' '));
}

async function carryOut(tools: Tools, job: Job): Promise<void> {
  const { state, documents } = tools;
  const { found, reasons = [] } = job;
  const answer = job.answer ?? (await ask(tools, job));
  if (!answer) return;
  // The restored work would raise the offer of copies, which this answer has just dealt with.
  if (answer !== ANSWERS.plain) state.withdrawOffer();
  if (found) await keepLentKey(state, found);
  const { result, notes: settled } = await withSettledEditors(state, () => restoreOrBeside(tools, job));
  if (!result) return;

  const place = await state.contexts.ready();
  const isHere = result.folders.every((folder) =>
    place.roots.some((root) => isInside(folder, root) || isInside(root, folder)),
  );
  const { otherBranch, outcome, unsaved, before } = result;
  const notes = [
    ...(otherBranch ? [otherBranchSentence(otherBranch)] : []),
    ...[...settled, ...reasons.map(asSentence), ...restoreNotes(result).map(withoutCommands)],
  ];
  const isOnlyEditors = outcome === 'already-there' && unsaved.length > 0;
  const summary = restoreSummary(isOnlyEditors ? { ...result, outcome: 'restored' } : result);
  const root = job.into[0] as string;
  const hasLosses = state.history.earlierLosses.some(({ copy }) => copy.series.id === found?.copy.series.id);
  notify(
    result.complete && result.warnings.length === 0 ? 'info' : 'warning',
    [summary, ...notes.slice(0, 1)].join(' '),
    {
      'Open Folder': !isHere && (() => openRestored(state, result)),
      [`Merge ${shorten(visible(otherBranch?.from ?? ''), 16)}`]:
        otherBranch &&
        isHere &&
        (() => whenTrusted('Merging', () => merge(state, result.folders[0] ?? root, otherBranch))),
      'Show Lost Work': hasLosses && showHistory,
      Undo: isHere && undoButton(tools, localSource(root), before),
      'Show Details': notes.length > 1 && (() => documents.showLines('Restore notes', notes)),
    },
  );
  if (isHere) await reopenUnsaved(unsaved, place);
  if (found && !isLocal(found)) await state.consent.noteChosen(found.address);
  if (found && answer === ANSWERS.copying && !state.address)
    await whenTrusted(TURNING_ON, () => turnOn(state, found.address));
  await state.history.refresh();
}

export interface FoundRequest extends Pick<Job, 'answer'> {
  /** It is waiting work, so its checkout's last good copy is taken. */
  isWaiting?: boolean;
  into?: readonly string[];
}

export async function restoreFound(tools: Tools, found: Found, request: FoundRequest): Promise<void> {
  const { isWaiting, answer, into = [found.root] } = request;
  // An offer can be answered long after it was made, when its checkout has newer copies and has pruned older ones.
  const listing = isWaiting ? await tools.state.sources.listingOf(found) : found.listing;
  const series = listing.series.find(
    ({ id, owner }) => id === found.copy.series.id && owner === found.copy.series.owner,
  );
  const use = (opened: OpenedCopy, { copy, reasons } = { copy: found.copy, reasons: [] as string[] }) =>
    carryOut(tools, {
      ...{ rescue: opened, into, answer, reasons, found: { ...found, listing, copy } },
      restore: (asked) => restoreCopy(listing, copy, opened, asked),
    });
  const hasWayBack = isWaiting && series && (await wayBackOf(listing, series)) !== undefined;
  await (hasWayBack ? withWayBack(listing, series, use) : listing.open(found.copy, use, { near: into[0] }));
}

export async function restoreWork(tools: Tools): Promise<void> {
  const { place, root } = await tools.state.currentScene(false);
  const active = root ? place.facts.resolve(root) : place.facts.home.path;
  const source = await chooseSource(tools, active);
  const folder = source && (root ? active : await pickFolder('Restore into Which Folder?'));
  if (!source || !folder) return;
  const into = [...new Set([folder, ...place.roots])];
  if (typeof source !== 'string') return restoreFound(tools, source, { into });
  await withRescue({ read: () => createReadStream(source), near: folder }, (rescue) =>
    carryOut(tools, { rescue, into, restore: (asked) => restoreRescueAsStep(rescue, asked) }),
  );
}
