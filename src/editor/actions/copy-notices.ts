// What is said unasked about safety copies: their offer, and that they fail.
import { copiesText, headline } from '../../present/headline';
import { PANEL_COMMANDS } from '../../present/panel';
import type { Scene } from '../../present/scene';
import { offerKey } from '../../safety/copying/consent';
import { withoutLinks } from '../../system/text';
import { vscode } from '../vscode';
import type { WindowState } from '../window/window-state';
import { answerOf, destinationChoices } from './choose-destination';
import { notify, whenTrusted } from './dialogs';
import { startCopies, TITLE, turnOn, TURNING_ON } from './safety-copies';

async function offer(state: WindowState, scene: Scene): Promise<void> {
  const [best] = await destinationChoices(TITLE, await state.options());
  const decline = () =>
    state.consent.update({ declined: [...state.consent.read().declined, offerKey(scene.place)] });
  // The offer stays in the editor's list after another destination has been chosen, which it must not replace.
  const accept = async () => best && !state.address && turnOn(state, await answerOf(best, scene.place));
  const question = `Keep safety copies of your unpushed work${best?.short ? ` ${best.short}` : ''}?`;
  notify('warning', `${headline(scene).sentence} ${question}`, {
    'Turn On': best?.short !== undefined && (() => whenTrusted(TURNING_ON, accept)),
    'Choose Where…': () => whenTrusted(TURNING_ON, () => startCopies(state)),
    "Don't Ask Again": decline,
  });
}

/** Only a button declines the offer, so one that timed out comes back with the next window. */
export function registerOffer(state: WindowState): vscode.Disposable {
  return state.onDidChange(async (scene) => {
    const { isKnown, waiting } = state.history;
    // Where work waits, its own offer stands in, and asks whether to go on copying.
    if (waiting.length > 0) state.withdrawOffer();
    if (!isKnown || !scene.alarm?.count || !state.mayOffer) return;
    state.offer = 'made';
    await offer(state, scene);
  });
}

/** One notice for as long as copies fail. Only a notice of progress can be taken down again, so its actions are links. */
export function registerFailureNotice(state: WindowState): vscode.Disposable {
  let shown: { progress: PromiseLike<vscode.Progress<{ message: string }>>; close: () => void } | undefined;
  let message = '';
  const open = () => {
    let close = () => {};
    const closed = new Promise<void>((resolve) => (close = resolve));
    const progress = new Promise<vscode.Progress<{ message: string }>>((resolve) => {
      const options = { location: vscode.ProgressLocation.Notification, cancellable: true };
      void vscode.window.withProgress(options, (reporter) => (resolve(reporter), closed));
    });
    return { progress, close };
  };
  const follow = ({ copies }: Scene) => {
    const isFailing = copies?.state === 'failed';
    // History says what can't be read, and learns here that this has changed.
    if (isFailing !== (shown !== undefined)) state.history.refreshSoon();
    if (!isFailing) {
      shown?.close();
      [shown, message] = [undefined, ''];
      return;
    }
    const link = copies.needsKey
      ? `[Enter Key…](command:${PANEL_COMMANDS.enterKey})`
      : `[Copy Elsewhere…](command:${PANEL_COMMANDS.startCopies})`;
    const text = `${withoutLinks(copiesText({ copies }) ?? '')} ${link}`;
    if (text !== message) void (shown ??= open()).progress.then((one) => one.report({ message: text }));
    message = text;
  };
  return vscode.Disposable.from(state.onDidChange(follow), { dispose: () => shown?.close() });
}
