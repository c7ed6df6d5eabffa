// Taking back a loss or a step, and dismissing a loss.
import { basename } from 'node:path';
import { exactTime, filesSentences, lossSentence } from '../../present/history';
import { causeText, effectText } from '../../present/history-table';
import { withoutCommands } from '../../present/notices';
import { capitalised, listed, someOf } from '../../present/words';
import type { FilesResult, UndoResult } from '../../results';
import { Histories } from '../../safety/history/histories';
import { Listing } from '../../safety/history/listing';
import { lossesIn, type ListedLoss } from '../../safety/history/open-losses';
import { describeStep } from '../../safety/history/rows';
import { markUndone, NothingToUndo, undo } from '../../safety/history/undo';
import { type UndoRequest } from '../../safety/history/undo-search';
import { vscode } from '../vscode';
import type { Source } from '../window/sources';
import { choose, notify, whenTrusted, withProgress } from './dialogs';
import { reopenUnsaved } from './reopen-unsaved';
import { withSettledEditors } from './settle-editors';
import type { Tools } from './tools';

type Target = Pick<UndoRequest, 'name' | 'isLossAlone'>;

export const showHistory = (): Thenable<unknown> =>
  vscode.commands.executeCommand('runContext.history.focus');

function run({ state }: Tools, source: Source, request: UndoRequest): Promise<UndoResult> {
  return withProgress('Undoing', async (signal) => {
    const copies = await state.sources.open(source);
    signal.addEventListener('abort', () => copies.stopWaiting());
    const histories = await Histories.around(copies, { patienceMs: Infinity });
    return undo(histories, { ...request, unsaved: await state.copies.unsavedIn(source.root) });
  });
}

/** The button of a notice, which takes back the step that followed the copy `before` and no other. */
export function undoButton(tools: Tools, source: Source, before: string | undefined) {
  return before !== undefined && (() => whenTrusted('Undo', () => undoNow(tools, source, { name: before })));
}

/** Says what a restore of some files or an undo did. `settled` is what became of unsaved editors. */
export async function announceFiles(
  tools: Tools,
  source: Source,
  result: FilesResult,
  settled: readonly string[],
): Promise<void> {
  const { state, documents } = tools;
  const [summary = '', ...rest] = filesSentences(result);
  const notes = [...settled, ...rest.map(withoutCommands)];
  const hasWritten = [result.restored, result.deleted, result.refs, result.renamed].some(
    ({ length }) => length > 0,
  );
  notify(result.warnings.length > 0 ? 'warning' : 'info', [summary, ...notes.slice(0, 1)].join(' '), {
    Undo: hasWritten && undoButton(tools, source, result.before),
    'Show Details': notes.length > 1 && (() => documents.showLines('Restore notes', notes)),
  });
  await reopenUnsaved(result.unsaved, await state.contexts.ready());
  state.copies.changed();
  await state.history.copiesChanged();
}

export async function undoNow(tools: Tools, source: Source, target: Target): Promise<void> {
  const { result, notes } = await withSettledEditors(tools.state, () => run(tools, source, target));
  await announceFiles(tools, source, result, notes);
  if (tools.state.history.earlierLosses.length > 0) await tools.state.history.refresh();
}

/** The copy stays, so the loss can still be undone from its row among the copies. */
export async function dismissLoss({ state }: Tools, lost: ListedLoss): Promise<void> {
  await markUndone(lost);
  state.copies.changed();
  const isOwn = lost.listing.isOfThisFolder(lost.series);
  await (isOwn ? state.history.copiesChanged() : state.history.refresh());
}

function questionFor(plan: UndoResult): string {
  const back = [
    ...plan.refs,
    ...plan.restored,
    ...plan.renamed.map(({ from }) => from),
    ...plan.unsaved.map(({ name }) => `unsaved ${basename(name)}`),
  ];
  const parts = [
    back.length > 0 && `bring back ${someOf(back, 5)}`,
    plan.deleted.length > 0 && `remove ${someOf(plan.deleted)}`,
  ];
  const whole = listed(parts.filter((part) => part !== false));
  return whole ? `${capitalised(whole)}?` : 'That work is here already.';
}

/** Shows what an undo would do, and does it or dismisses the loss as the user answers. */
export async function askToUndo(tools: Tools, source: Source, target: Target): Promise<void> {
  const plan = await run(tools, source, { ...target, dryRun: true });
  const here = await Listing.ofLocalHistory(await tools.state.sources.open(source));
  const lost = (await lossesIn(here)).find(({ name, isUndone }) => name === plan.copy && !isUndone);
  const others = plan.otherLosses.filter(({ minor }) => !minor).map(lossSentence);
  const detail = [
    `The copy is from ${exactTime(plan.createdAt)}. What you have done since stays as it is.`,
    lost && 'If you dismiss this, History can still bring it back.',
    others.length > 0 && `Also in History: ${someOf(others, 2)}.`,
  ];
  const [back, dismiss] = [plan.deleted.length > 0 ? 'Undo' : 'Bring Back', 'Dismiss'];
  const buttons = [...(plan.outcome === 'already-there' ? [] : [back]), ...(lost ? [dismiss] : [])];
  const choice = await choose(questionFor(plan), detail.filter(Boolean).join(' '), ...buttons);
  if (choice === back) await undoNow(tools, source, { ...target, name: plan.copy });
  else if (choice === dismiss && lost) await dismissLoss(tools, lost);
}

function tellOfLastStep(tools: Tools, source: Source, { lastStep, message }: NothingToUndo): void {
  const step = lastStep?.step.cause ? describeStep(lastStep.step, []) : null;
  const cause = lastStep && step && causeText({ then: lastStep.step.note, step });
  const last = step && cause ? ` The last step was ${cause}, which ${effectText(step)}.` : '';
  const isOn = tools.state.address !== undefined;
  notify(
    'info',
    `${isOn ? withoutCommands(message) : 'No loss is known, as safety copies are off.'}${last}`,
    {
      'Undo That Step…': last !== '' && (() => askToUndo(tools, source, { name: lastStep?.name })),
      'Show History': (isOn || lastStep) && showHistory,
      'Turn On Safety Copies':
        !isOn && !lastStep && (() => vscode.commands.executeCommand('runContext.startSafetyCopies')),
    },
  );
}

/** Takes the loss that the status item shows, if it shows one. */
export async function undoLastLoss(tools: Tools): Promise<void> {
  const { state } = tools;
  const { place, root } = await state.currentScene(false);
  const { loss } = state.history;
  if (!root) return notify('info', 'Open a folder to undo a loss in it.');
  const source = await state.sources.ownOf(loss?.root ?? place.facts.resolve(root));
  await askToUndo(tools, source, { name: loss?.copy, isLossAlone: true }).catch((error: unknown) => {
    if (!(error instanceof NothingToUndo)) throw error;
    tellOfLastStep(tools, source, error);
  });
}
