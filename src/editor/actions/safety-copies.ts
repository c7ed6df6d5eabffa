// Turning safety copies on and off, their offer, and the notice that they fail.
import { headline } from '../../present/headline';
import type { Scene } from '../../present/scene';
import { asSentence } from '../../present/words';
import { offerKey, shouldOffer } from '../../safety/copying/consent';
import { Copier } from '../../safety/copying/copier';
import { vscode } from '../vscode';
import { isRemoteWindow, updateSetting } from '../window/settings';
import type { WindowState } from '../window/window-state';
import { addressOf, answerOf, destinationChoices } from './choose-destination';
import { notify, withProgress } from './dialogs';
import { requireKey } from './key-flow';

const TITLE = 'Turn On Safety Copies';
const MAX_CHOSEN = 5;

/** `to` is the setting's value. The destination is tried first, so that a wrong one is never turned on. */
export async function turnOn(state: WindowState, to: string | undefined): Promise<void> {
  if (!to) return;
  const place = await state.contexts.ready();
  const address = addressOf(to, place);
  const open = (root: string) => state.history.open({ root, address });
  const { destination } = await open(place.roots[0] as string);
  const needsKey = destination.needsKey === true || place.facts.declared.safetyCopies.requireKey;
  if (needsKey && !(await requireKey(state))) return;
  await withProgress(TITLE, async () => {
    for (const root of place.roots) await new Copier(await open(root)).tryDestination();
  });

  await updateSetting('safetyCopies.to', to);
  const { declined, toComputer, chosen } = state.consent.read();
  await state.consent.update({
    isOff: false,
    toComputer: toComputer || to === 'computer',
    // A machine that is made anew has lost the setting, and is then offered copies again.
    declined: declined.filter((other) => other !== offerKey(place)),
    chosen: [address, ...chosen.filter(({ where }) => where !== address.where)].slice(0, MAX_CHOSEN),
  });
  await state.contexts.probe();
  state.copies.configure(true);
  vscode.window.setStatusBarMessage('$(check) Safety copies are on', 3000);
  await state.history.refresh();
}

export async function startCopies(state: WindowState): Promise<void> {
  const options = await state.options();
  const choices = await destinationChoices(TITLE, options);
  if (options.place.roots.length === 0) throw new Error('Open a folder first');
  if (choices.length === 0) throw new Error("This machine's config file allows no destination");
  if (state.consent.read().isOff && options.place.facts.declared.safetyCopies.to) {
    await state.consent.update({ isOff: false });
    return state.configure();
  }
  const placeHolder = 'Where should copies of your unpushed work go? Ignored files stay out.';
  const choice = await vscode.window.showQuickPick(choices, {
    title: TITLE,
    placeHolder,
    ignoreFocusOut: true,
  });
  if (choice) await turnOn(state, await answerOf(choice));
}

export async function stopCopies(state: WindowState): Promise<void> {
  await state.consent.update({ isOff: true, toComputer: false });
  state.configure();
  await updateSetting('safetyCopies.to', undefined);
  await state.contexts.probe();
  notify('info', 'Safety copies are off. Those that were made stay in History, which can delete them.');
}

async function offer(state: WindowState, scene: Scene): Promise<void> {
  const [best] = await destinationChoices(TITLE, await state.options());
  const decline = () =>
    state.consent.update({ declined: [...state.consent.read().declined, offerKey(scene.place)] });
  notify('warning', `${headline(scene).sentence} Keep safety copies of your unpushed work?`, {
    ...(best?.short && { [`Copy to ${best.short}`]: async () => turnOn(state, await answerOf(best)) }),
    'Choose Where…': () => startCopies(state),
    'Not Here': decline,
  });
}

/** Only a button declines the offer, so one that timed out comes back with the next window. */
export function registerOffer(state: WindowState): vscode.Disposable {
  let wasOffered = false;
  return state.onDidChange(async (scene) => {
    const { isKnown, waiting } = state.history;
    // Where work waits, its own offer stands in, and its restore offers to go on copying.
    wasOffered ||= waiting.length > 0;
    if (
      wasOffered ||
      !isKnown ||
      !shouldOffer(scene.place, state.consent.read(), isRemoteWindow(), scene.alarm?.count ?? 0)
    )
      return;
    wasOffered = true;
    await offer(state, scene);
  });
}

/** One notification for each time that copies begin to fail. */
export function registerFailureNotice(state: WindowState): vscode.Disposable {
  let isTold = false;
  return state.onDidChange(({ copies }) => {
    if (copies?.state === 'failed' && !isTold)
      notify('warning', `Safety copies are failing. ${asSentence(copies.problem ?? '')}`, {
        'Choose Where…': () => startCopies(state),
      });
    isTold = copies?.state === 'failed' || (isTold && copies !== undefined && copies.state !== 'current');
  });
}
