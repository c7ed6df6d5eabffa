// Restore Work…, and the offer of waiting work when a window opens.
import { createReadStream } from 'node:fs';
import { contentsText } from '../../present/history';
import { describeContents, restoreNotes, restoreSummary } from '../../present/rescue';
import { asSentence, localTime } from '../../present/words';
import { withRescue } from '../../rescue/restore/open';
import { summarize, type RestoreRequest } from '../../rescue/restore/restore';
import { Refusal } from '../../rescue/restore/refusal';
import type { RestoreResult } from '../../results';
import { dismiss } from '../../safety/history/forget';
import type { OpenedCopy } from '../../safety/history/listing';
import { wayBackOf, withWayBack } from '../../safety/history/offers';
import { restoreCopy, restoreRescueAsStep } from '../../safety/history/restore-copy';
import { describeRow } from '../../safety/history/rows';
import { isInside } from '../../system/paths';
import { vscode } from '../vscode';
import type { Found } from '../window/window-history';
import { confirm, notify, whenTrusted, withProgress } from './dialogs';
import { askForKey, recallKey } from './key-flow';
import { pickFolder } from './mark-folder';
import { openRestored, reopenUnsaved } from './reopen-unsaved';
import { chooseSource } from './restore-source';
import { turnOn } from './safety-copies';
import type { Tools } from './tools';

const TITLE = 'Restore Work';
const MAX_REMEMBERED = 100;

/** Undefined when the user backs out. */
async function restoreOrBeside(
  { state }: Tools,
  into: readonly string[],
  restore: (request: RestoreRequest) => Promise<RestoreResult>,
): Promise<RestoreResult | undefined> {
  const run = (beside: boolean) =>
    withProgress(TITLE, async (signal, onProgress) =>
      restore({ into, beside, onProgress, options: await state.options(signal) }),
    );
  try {
    return await run(false);
  } catch (error) {
    if (!(error instanceof Refusal) || !['OWN_WORK', 'IN_THE_WAY'].includes(error.code)) throw error;
    const detail = `${error.message}. Your work can go into a new folder next to it, which leaves this one as it is.`;
    return (await confirm('Restore beside this folder?', detail, 'Restore Beside')) ? run(true) : undefined;
  }
}

function confirmRestore(rescue: Parameters<typeof summarize>[0]): Promise<boolean> {
  const contents = summarize(rescue);
  const { workspace, warnings } = rescue.manifest;
  const origin = `It is the work${workspace ? ` of ${workspace.name}` : ''} from ${localTime(Date.parse(contents.createdAt))}.`;
  const detail = [
    origin,
    'Nothing that is only here is overwritten.',
    ...warnings.slice(0, 2).map(asSentence),
  ].join(' ');
  return confirm(`Restore ${describeContents(contents)}?`, detail, 'Restore');
}

async function announce(
  { state, documents }: Tools,
  result: RestoreResult,
  reasons: readonly string[],
  found?: Found,
): Promise<void> {
  const place = await state.contexts.ready();
  const isHere = result.folders.every((folder) =>
    place.roots.some((root) => isInside(folder, root) || isInside(root, folder)),
  );
  const notes = [...reasons.map(asSentence), ...restoreNotes(result)];
  const isOnlyEditors = result.outcome === 'already-there' && result.unsaved.length > 0;
  const summary = restoreSummary(isOnlyEditors ? { ...result, outcome: 'restored' } : result);
  const address = isHere && !state.address && found?.listing.copies.destination.address;
  notify(notes.length > 0 ? 'warning' : 'info', [summary, ...notes.slice(0, 1)].join(' '), {
    'Keep Copying There': address ? () => turnOn(state, address) : undefined,
    'Open Folder': !isHere && (() => openRestored(state, result)),
    'Show Details': notes.length > 1 && (() => documents.showLines('Restore notes', notes)),
  });
  if (isHere) await reopenUnsaved(result.unsaved, place);
  await state.history.refresh();
}

/** Waiting work has been described before the click, and its series' way back is taken. Any other copy is confirmed first. */
export async function restoreFound(
  tools: Tools,
  found: Found,
  isWaiting: boolean,
  into = [found.root],
): Promise<void> {
  const { listing } = found;
  const restore = async (
    opened: OpenedCopy,
    { copy, reasons } = { copy: found.copy, reasons: [] as string[] },
  ) => {
    const isWanted = isWaiting || (await confirmRestore(opened));
    const result =
      isWanted &&
      (await restoreOrBeside(tools, into, (request) => restoreCopy(listing, copy, opened, request)));
    if (result) await announce(tools, result, reasons, found);
  };
  const hasWayBack = isWaiting && (await wayBackOf(listing, found.copy.series)) !== undefined;
  await (hasWayBack
    ? withWayBack(listing, found.copy.series, restore)
    : listing.open(found.copy, restore, { near: into[0] }));
}

export async function restoreWork(tools: Tools): Promise<void> {
  const { place, root } = await tools.state.currentScene(false);
  const active = root ? place.facts.resolve(root) : place.facts.home.path;
  const source = await chooseSource(tools, active);
  const folder = source && (root ? active : await pickFolder('Restore into Which Folder?'));
  if (!source || !folder) return;
  const into = [...new Set([folder, ...place.roots])];
  if (typeof source !== 'string') return restoreFound(tools, source, false, into);
  await withRescue({ read: () => createReadStream(source), near: folder }, async (rescue) => {
    const result =
      (await confirmRestore(rescue)) &&
      (await restoreOrBeside(tools, into, (request) => restoreRescueAsStep(rescue, request)));
    if (result) await announce(tools, result, []);
  });
}

/** The answer is kept here too, since the destination may be one that this user can only read. */
export async function dismissWaiting({ state }: Tools, { listing, copy }: Found): Promise<void> {
  await state.consent.update({
    notRestored: [...state.consent.read().notRestored.slice(-MAX_REMEMBERED), copy.name],
  });
  await dismiss(listing, copy.series).catch(() => undefined);
  await state.history.refresh();
}

async function questionFor({ listing, copy }: Found, others: number): Promise<string> {
  const row = describeRow(listing, { copy, pins: [] });
  const contents = row.counts
    ? contentsText(row)
    : await listing
        .open(copy, (opened) => describeContents(summarize(opened)))
        .catch(() => contentsText(row));
  const sentences = [
    `Restore your work from ${localTime(copy.time)}? ${contents}.`,
    !row.thisWorkspace &&
      `It is from ${row.project} in ${row.folder} (${row.place}), which shares commits with this one.`,
    ...((await wayBackOf(listing, copy.series))?.reasons.slice(0, 1) ?? []),
    row.gaps[0] && `Not all is in it: ${row.gaps[0]}`,
    others > 0 && `${others} more ${others === 1 ? 'is' : 'are'} waiting in History.`,
  ];
  return sentences.flatMap((sentence) => (sentence ? [asSentence(sentence)] : [])).join(' ');
}

/** One notification, for the newest work. All of it stays in reach in History. */
export async function offerWaitingWork(tools: Tools): Promise<void> {
  const { state } = tools;
  const { history } = state;
  if ((await state.contexts.ready()).losesWork) await recallKey(state).catch(() => false);
  await history.refresh();
  const [newest, ...others] = history.waiting;
  const locked = history.problems.find((problem) => problem.includes('no key is set'));
  if (newest) {
    notify('info', await questionFor(newest, others.length), {
      Restore: () => whenTrusted('Restore', () => restoreFound(tools, newest, true)),
      'Show History': others.length > 0 && (() => vscode.commands.executeCommand('runContext.history.focus')),
      "Don't Ask Again": () => dismissWaiting(tools, newest),
    });
  } else if (locked && !state.address && (await state.contexts.ready()).losesWork) {
    const enterKey = async () =>
      (await askForKey(state, 'It starts with AGE-SECRET-KEY-1.')) && offerWaitingWork(tools);
    notify('info', asSentence(locked), { 'Enter Key…': enterKey });
  }
}
