// Gets a key for safety copies onto this machine, and makes sure that the user has it somewhere else too.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Place } from '../../place/place';
import { Key, readKey } from '../../safety/store/key';
import { isInside } from '../../system/paths';
import { vscode } from '../vscode';
import type { WindowState } from '../window/window-state';

const SECRET_NAME = 'safetyCopies.key';
/** By a venue's id, where it takes the secrets that each new machine gets. */
const SECRET_STORES: Record<string, string> = {
  codespaces: 'GitHub Settings > Codespaces > Secrets',
  'gitpod-classic': 'your Gitpod user settings, under Variables',
  runpod: 'RunPod’s Secrets, and your pod’s environment variables',
};

function secretStoreOf({ layers }: Place): string {
  return (
    layers.map(({ venue }) => SECRET_STORES[venue.id]).find(Boolean) ??
    'the secrets or variables of this place'
  );
}

/** Hooks and commands have no access to the editor's storage, so the key goes into a file that they read too. */
async function writeKeyFile(place: Place, key: string): Promise<void> {
  const { keyFile, defaultKeyFile } = place.facts.declared.safetyCopies;
  const path = keyFile ?? defaultKeyFile;
  if (place.roots.some((root) => isInside(root, path)))
    throw new Error(
      `The key file ${path} would be inside the workspace. Name another in runContext.safetyCopies.keyFile`,
    );
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  // The file is added to, since a key that is in it already may be the only one that opens older copies.
  await writeFile(path, `\n${key.trim()}\n`, { mode: 0o600, flag: 'a' });
}

const hasKey = async (place: Place) => (await readKey(place).catch(() => null)) !== null;

/** Gives a new machine the key that the editor has kept. Resolves to whether there is a key now. */
export async function recallKey({ contexts, extension }: WindowState): Promise<boolean> {
  const place = await contexts.ready();
  if (await hasKey(place)) return true;
  const kept = await extension.secrets.get(SECRET_NAME);
  if (kept) await writeKeyFile(place, kept);
  return Boolean(kept);
}

/** Resolves to false when the user backs out. `expected` is a key that was just made. */
export async function askForKey(state: WindowState, prompt: string, expected?: string): Promise<boolean> {
  const validateInput = async (text: string) => {
    const isKey = await Key.parse(text, 'That').then(Boolean, () => false);
    if (!isKey) return 'A key starts with AGE-SECRET-KEY-1';
    return expected && !text.includes(expected) ? 'That is not the key that was just copied' : undefined;
  };
  const key = await vscode.window.showInputBox({
    title: 'Paste Your Key',
    prompt,
    password: true,
    ignoreFocusOut: true,
    validateInput,
  });
  if (!key) return false;
  await writeKeyFile(await state.contexts.ready(), key);
  await state.extension.secrets.store(SECRET_NAME, key.trim());
  return true;
}

/** Resolves to false when the user backs out. A key that dies with the machine protects nothing, so a new one must be pasted back. */
export async function requireKey(state: WindowState): Promise<boolean> {
  if (await recallKey(state)) return true;
  const store = secretStoreOf(await state.contexts.ready());
  const [create, paste] = ['Copy a New Key', 'I Have a Key'];
  const detail = `Copies there are encrypted. Save the key in ${store} under the name RUN_CONTEXT_KEY, and in your password manager. Without it, nobody can read them.`;
  const choice = await vscode.window.showInformationMessage(
    'These copies need a key.',
    { modal: true, detail },
    create,
    paste,
  );
  if (choice !== create) return choice === paste && askForKey(state, 'It starts with AGE-SECRET-KEY-1.');
  const key = await Key.generate();
  await vscode.env.clipboard.writeText(key);
  return askForKey(
    state,
    `The new key is on your clipboard. Save it as RUN_CONTEXT_KEY in ${store}, then paste it here.`,
    key,
  );
}
