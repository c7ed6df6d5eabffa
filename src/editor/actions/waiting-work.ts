// The offer of work that another machine or clone left.
import { contentsText } from '../../present/history';
import { lossCounts } from '../../present/history-rows';
import { forecastSentence, withoutCommands } from '../../present/notices';
import { describeContents } from '../../present/rescue';
import { asSentence, clockTime, localTime } from '../../present/words';
import { summarize } from '../../rescue/restore/restore';
import { foresee, type Forecast } from '../../safety/history/forecast';
import { dismiss } from '../../safety/history/forget';
import { madeAt } from '../../safety/history/listing';
import { wayBackOf } from '../../safety/history/offers';
import { restoreCopy } from '../../safety/history/restore-copy';
import { describeRow } from '../../safety/history/rows';
import { isEncrypted } from '../../safety/store/names';
import { bytesIn } from '../../safety/store/room';
import type { vscode } from '../vscode';
import type { Found, Listed } from '../window/sources';
import type { WindowState } from '../window/window-state';
import { notify, whenTrusted } from './dialogs';
import { copyingQuestion, restoreFound } from './restore-flow';
import { enterKey } from './safety-copies';
import type { Tools } from './tools';
import { showHistory } from './undo-flow';

const MAX_REMEMBERED = 100;
/** Larger or slower work is offered as it is, and the click then asks again with all that there is to say. */
const FORESEEN = { bytes: 50e6, withinMs: 15_000 };

/** The answer is kept here too, since the destination may be one that this user can only read. */
export async function dismissWaiting({ state }: Tools, { listing, copy }: Found): Promise<void> {
  await state.consent.update({
    notRestored: [...state.consent.read().notRestored.slice(-MAX_REMEMBERED), copy.name],
  });
  await dismiss(listing, copy.series).catch(() => undefined);
  await state.history.refresh();
}

async function lookAhead(
  state: WindowState,
  { listing, copy, root }: Found,
): Promise<(Forecast & { contents: string }) | undefined> {
  if (bytesIn(copy.series.parts) > FORESEEN.bytes) return undefined;
  const request = { into: [root], options: await state.options(AbortSignal.timeout(FORESEEN.withinMs)) };
  return listing.open(copy, async (opened) => ({
    ...(await foresee((asked) => restoreCopy(listing, copy, opened, asked), request)),
    contents: describeContents(summarize(opened)),
  }));
}

async function offer(tools: Tools, found: Found, others: number): Promise<void> {
  const { state } = tools;
  const { listing, copy } = found;
  const row = describeRow(listing, { copy, pins: [] });
  const forecast = await lookAhead(state, found).catch(() => undefined);
  const { sentence, answers } = copyingQuestion(state, found);
  const loss = state.history.earlierLosses.find(({ lost }) => lost.series.id === copy.series.id)?.lost.loss;
  const sentences = [
    `Restore your work from ${localTime(madeAt(copy))}? ${(!row.counts && forecast?.contents) || contentsText(row)}.`,
    forecast && forecastSentence(forecast),
    !row.thisWorkspace &&
      `It is from ${row.project} in ${row.folder} (${row.place}), which shares commits with this one.`,
    ...((await wayBackOf(listing, copy.series))?.reasons.slice(0, 1) ?? []),
    loss &&
      `That machine also lost ${lossCounts(loss)} at ${clockTime(loss.at)}, which History can bring back.`,
    row.gaps[0] && withoutCommands(`Not all is in it: ${row.gaps[0]}`),
    others > 0 && `${others} more ${others === 1 ? 'is' : 'are'} waiting in History.`,
    sentence,
  ];
  const restore = (answer: string) => () =>
    whenTrusted('Restore', () => {
      // The editor can't take this notice down, so it may be answered after the work was restored or dismissed.
      const isOpen = state.history.waiting.some((other) => other.copy.series.id === copy.series.id);
      return restoreFound(tools, found, { isWaiting: true, answer: forecast && isOpen ? answer : undefined });
    });
  notify('info', sentences.flatMap((one) => (one ? [asSentence(one)] : [])).join(' '), {
    ...Object.fromEntries(answers.map((answer) => [answer, restore(answer)])),
    'Show History': answers.length === 1 && showHistory,
    "Don't Offer": () => dismissWaiting(tools, found),
  });
}

/** No key here opens anything there. Where one does, the rest are most likely other people's. */
const isLockedOut = ({ listing }: Listed) =>
  listing.series.every((series) => !isEncrypted(series) || listing.isLocked(series));

/** One notice for the newest work, whenever a checkout is found that has not been offered. All of it stays in History. */
export function registerWaitingOffer(tools: Tools): vscode.Disposable {
  const { state } = tools;
  const told = new Set<string>();
  const isNews = (id: string) => !told.has(id) && Boolean(told.add(id));
  const tell = async () => {
    const { waiting, problems } = state.history;
    const [newest] = waiting.filter(({ copy }) => isNews(copy.series.id));
    if (newest) return offer(tools, newest, waiting.length - 1);
    const problem = problems.find(({ locked }) => locked && isLockedOut(locked));
    // Copies that are on and have no key say so themselves.
    const isSaid = problem?.locked?.isMirror && state.address && !problem.locked.listing.copies.key;
    if (!problem || isSaid || !(await state.contexts.ready()).losesWork || !isNews(problem.sentence)) return;
    notify('info', problem.sentence, {
      'Enter Key…': () => whenTrusted('Entering the key', () => enterKey(state, problem.locked)),
    });
  };
  return state.history.onDidLook(() => whenTrusted('Looking for safety copies', tell));
}
