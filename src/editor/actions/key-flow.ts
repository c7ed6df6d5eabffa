// Gets a key for safety copies onto this machine, and makes sure that the user has it somewhere else too.
import { secretStoreOf } from '../../present/notices';
import { DestinationMissing } from '../../safety/destinations/destination';
import { nameOf } from '../../safety/destinations/own-remote';
import { Listing } from '../../safety/history/listing';
import { Key, readKey } from '../../safety/store/key';
import { keysFor, opensAny, parsedKey, putKeyFirst } from '../../safety/store/key-file';
import { isEncrypted, type SeriesName } from '../../safety/store/names';
import { KEY_VARIABLE } from '../../system/variables';
import { vscode } from '../vscode';
import { placeOf, type Listed, type Source } from '../window/sources';
import type { WindowState } from '../window/window-state';
import { choose, withProgress } from './dialogs';

const HOW_IT_STARTS = 'A key starts with AGE-SECRET-KEY-1.';

/** A destination, and the encrypted copies that are there already. */
interface Lock {
  place: string;
  series: readonly SeriesName[];
}

const encryptedIn = ({ series }: Listing) => series.filter((one) => one.time > 0 && isEncrypted(one));

const keyHere = async ({ contexts }: WindowState) => readKey(await contexts.ready()).catch(() => null);

/** The variable counts before the key file, so a key that is pasted beside it would change nothing. */
async function requireNoVariable({ contexts }: WindowState): Promise<void> {
  const place = await contexts.ready();
  if (place.facts.variable(KEY_VARIABLE)?.trim())
    throw new Error(
      `This machine takes its key from ${KEY_VARIABLE}. Change that in ${secretStoreOf(place)}, and start the machine again`,
    );
}

async function useKey(state: WindowState, key: string): Promise<true> {
  await putKeyFirst(await state.contexts.ready(), key);
  await state.consent.rememberKey(key);
  state.copies.configure(true);
  return true;
}

/** `objection` says why a whole key is not taken. Undefined when the user backs out. */
async function paste(
  prompt: string,
  objection: (key: Key, text: string) => string | false = () => false,
): Promise<string | undefined> {
  const validateInput = async (text: string) => {
    const key = await parsedKey(text);
    return key
      ? objection(key, text) || undefined
      : `That is not a whole key: some of it is missing or mistyped. ${HOW_IT_STARTS}`;
  };
  const options = { title: 'Paste Your Key', prompt, password: true, ignoreFocusOut: true, validateInput };
  return (await vscode.window.showInputBox(options))?.match(/AGE-SECRET-KEY-[0-9A-Z-]+/gi)?.join('\n');
}

/** A key that dies with the machine protects nothing, so a new one must be pasted back. */
async function makeKey(state: WindowState, isSecond: boolean, place?: string): Promise<boolean> {
  const key = await Key.generate();
  await vscode.env.clipboard.writeText(key);
  const where = isSecond
    ? 'beside the old one, which alone opens the older copies'
    : `in your password manager, and as ${KEY_VARIABLE} in ${secretStoreOf(await state.contexts.ready())}`;
  const address = place ? ` Another machine needs it, and where the copies are: ${place}.` : '';
  const prompt = `The new key is on your clipboard. Save it ${where}.${address} Then paste it here.`;
  const pasted = await paste(
    prompt,
    (_, text) => !text.includes(key) && 'That is not the key that was just copied.',
  );
  return pasted !== undefined && useKey(state, key);
}

/** Puts a key that the editor remembers on this machine, if the machine's own opens none of `series`. */
async function recall(state: WindowState, series: readonly SeriesName[]): Promise<boolean> {
  const own = await keyHere(state);
  if (own && (series.length === 0 || opensAny(own, series))) return true;
  if ((await state.contexts.ready()).facts.variable(KEY_VARIABLE)?.trim()) return false;
  const remembered = await keysFor(await state.consent.readKeys(), series);
  return remembered !== undefined && useKey(state, remembered);
}

/** To be called before a restore. The copies of the restored work need the key that it was read with. */
export async function keepLentKey(state: WindowState, { listing }: Listed): Promise<void> {
  if (listing.copies.key && !(await keyHere(state))) await recall(state, encryptedIn(listing));
}

async function pasteOwnKey(state: WindowState, { place, series }: Lock): Promise<boolean> {
  await requireNoVariable(state);
  for (;;) {
    const text = await paste(HOW_IT_STARTS);
    if (text === undefined) return false;
    if (series.length === 0 || opensAny(await parsedKey(text), series)) return useKey(state, text);
    const detail = 'If those copies are yours, you need the key that they were made with.';
    const [again, isNew] = ['Try Another Key', 'It Is a New Key'];
    const choice = await choose(`That key opens none of the copies in ${place}.`, detail, again, isNew);
    if (choice !== again) return choice === isNew && useKey(state, text);
  }
}

async function askForKey(state: WindowState, lock: Lock): Promise<boolean> {
  const [create, have, theirs, keep] = [
    'Make a New Key',
    'I Have a Key',
    'Paste My Saved Key',
    'My Key Is New',
  ];
  const isFirst = lock.series.length === 0;
  const hasOwn = await hasKey(state);
  const choice = isFirst
    ? await choose(
        `Copies in ${lock.place} need a key.`,
        'They are encrypted before they leave this machine, and without the key nobody can read them, not even you. They include secret files that git does not ignore.',
        create,
        have,
      )
    : await choose(
        `There are encrypted copies in ${lock.place} already.`,
        `${hasOwn ? 'The key on this machine opens none of them. ' : ''}If they are yours, paste the key that you saved for them. A new key can’t open them.`,
        theirs,
        hasOwn ? keep : create,
      );
  if (choice === create) return requireNoVariable(state).then(() => makeKey(state, !isFirst, lock.place));
  return choice === keep || (choice !== undefined && pasteOwnKey(state, lock));
}

async function lockOf(state: WindowState, source: Source): Promise<Lock> {
  const copies = await state.sources.open(source);
  const place = nameOf(source.address, copies.destination.label);
  const series = await withProgress(`Looking at ${place}`, (signal) => {
    signal.addEventListener('abort', () => copies.stopWaiting());
    return Listing.ofDestination(copies).then(encryptedIn, (error: Error) =>
      error instanceof DestinationMissing ? [] : Promise.reject(error),
    );
  });
  return { place, series };
}

/** Makes sure that this machine has a key for copies to a destination. Resolves to false when the user backs out. */
export async function requireKey(state: WindowState, source: Source): Promise<boolean> {
  const lock = await lockOf(state, source);
  return (await recall(state, lock.series)) || askForKey(state, lock);
}

/** Takes the key of copies that are there, and no other. Resolves to false when the user backs out. */
export async function unlock(state: WindowState, source: Listed): Promise<boolean> {
  await requireNoVariable(state);
  const { lockedSeries } = source.listing;
  const text =
    (await keysFor(await state.consent.readKeys(), lockedSeries)) ??
    (await paste(
      `Paste the key that you saved for the copies in ${placeOf(source)}.`,
      (key) =>
        !opensAny(key, lockedSeries) && 'That key opens none of these copies. Try another that you saved.',
    ));
  return text !== undefined && useKey(state, text);
}

/** Later copies get another key. The old one stays on this machine, so that older copies still open. */
export async function replaceKey(state: WindowState): Promise<boolean> {
  await requireNoVariable(state);
  const [root = ''] = (await state.contexts.ready()).roots;
  const [have, create] = ['Paste a Key', 'Make a New Key'];
  const detail =
    'Later copies are encrypted with the new key. Keep the old one: only it opens the older copies.';
  const choice = await choose('Replace the key for safety copies?', detail, have, create);
  if (choice !== have) return choice === create && makeKey(state, true);
  const { address } = state;
  return pasteOwnKey(state, address ? await lockOf(state, { root, address }) : { place: '', series: [] });
}

export const hasKey = async (state: WindowState): Promise<boolean> => (await keyHere(state)) !== null;
