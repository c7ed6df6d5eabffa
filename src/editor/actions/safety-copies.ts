// Turning safety copies on and off.
import { isDeepStrictEqual } from 'node:util';
import type { DestinationAddress } from '../../place/config/values';
import { offerKey } from '../../safety/copying/consent';
import { Copier } from '../../safety/copying/copier';
import { isOrigin, setUsesOwnRemote } from '../../safety/destinations/own-remote';
import { vscode } from '../vscode';
import { updateSetting } from '../window/settings';
import type { Listed } from '../window/sources';
import type { WindowState } from '../window/window-state';
import { answerOf, destinationChoices, settingFor, type DestinationChoice } from './choose-destination';
import { notify, whenTrusted, withProgress } from './dialogs';
import { hasKey, replaceKey, requireKey, unlock } from './key-flow';

export const TITLE = 'Turn On Safety Copies';
export const TURNING_ON = 'Turning on safety copies';

/** The key is asked for and the destination is tried first, so that a wrong one is never turned on. */
export async function turnOn(state: WindowState, address: DestinationAddress | undefined): Promise<void> {
  if (!address) return;
  state.withdrawOffer();
  const place = await state.contexts.ready();
  const { requireKey: isKeyRequired, to } = place.facts.declared.safetyCopies;
  const sources = place.roots.map((root) => ({ root, address }));
  for (const source of sources.slice(0, 1)) {
    const { destination } = await state.sources.open(source);
    if ((destination.needsKey || isKeyRequired) && !(await requireKey(state, source))) return;
  }
  await withProgress(TURNING_ON, async (signal) => {
    for (const source of sources) {
      const copies = await state.sources.open(source);
      signal.addEventListener('abort', () => copies.stopWaiting());
      await new Copier(copies).tryDestination();
    }
  });

  // The setting starts the first copy, and the next machine must know of every place that has one.
  await state.consent.noteChosen(address);
  if (!isOrigin(address) && !isDeepStrictEqual(address, to))
    await updateSetting('safetyCopies.to', settingFor(address));
  setUsesOwnRemote(place.roots, process.env, isOrigin(address));
  const { declined, toComputer } = state.consent.read();
  await state.consent.update({
    isOff: false,
    toComputer: toComputer || address.kind === 'computer',
    // A machine that is made anew has lost the setting, and is then offered copies again.
    declined: declined.filter((other) => other !== offerKey(place)),
  });
  await state.contexts.probe();
  state.copies.configure(true);
  vscode.window.setStatusBarMessage('$(check) Safety copies are on', 3000);
  await state.history.refresh();
}

export async function startCopies(state: WindowState): Promise<void> {
  state.withdrawOffer();
  const options = await state.options();
  const choices = await destinationChoices(TITLE, options);
  if (options.place.roots.length === 0) throw new Error('Open a folder first');
  if (choices.length === 0) throw new Error("This machine's config file allows no destination");
  const replace = { label: '$(key) Replace the Key…', detail: 'Paste another key, or make a new one.' };
  const choice = await vscode.window.showQuickPick<DestinationChoice | typeof replace>(
    [...choices, ...((await hasKey(state)) ? [replace] : [])],
    {
      title: TITLE,
      placeHolder: 'Where should copies of your unpushed work go? Ignored files stay on this machine.',
      ignoreFocusOut: true,
    },
  );
  if (choice && 'to' in choice) await turnOn(state, await answerOf(choice, options.place));
  else if (choice)
    await whenTrusted('Replacing the key', async () => (await replaceKey(state)) && state.history.refresh());
}

export async function stopCopies(state: WindowState): Promise<void> {
  const { roots } = await state.contexts.ready();
  const isOwnChoice = state.usesOwnRemote;
  await state.consent.update({ isOff: true, ...(!isOwnChoice && { toComputer: false }) });
  setUsesOwnRemote(roots, process.env, false);
  state.configure();
  // The setting is then other projects' destination.
  if (!isOwnChoice) await updateSetting('safetyCopies.to', undefined);
  await state.contexts.probe();
  notify('info', 'Safety copies are off. Those that were made stay in History, which can delete them.');
}

/** Takes the key that `locked` copies need, or else the one that this window's copies fail without. */
export async function enterKey(state: WindowState, locked?: Listed): Promise<void> {
  const [{ address }, [root]] = [state, (await state.contexts.ready()).roots];
  const source = locked ?? state.history.problems.find((problem) => problem.locked?.isMirror)?.locked;
  if (source) await unlock(state, source);
  else if (address && root) await requireKey(state, { root, address });
  await state.history.refresh();
}
