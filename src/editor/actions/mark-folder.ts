// A person says what becomes of a folder, and the setting is written for them.
import type { Place } from '../../place/place';
import { describeFate } from '../../present/headline';
import { escapeIcons } from '../../system/text';
import { vscode } from '../vscode';
import type { Contexts } from '../window/contexts';
import { settings, updateSetting } from '../window/settings';
import { notify, reportFailure } from './dialogs';

const TITLE = 'Correct What Survives Here';
const FATES = [
  {
    label: '$(check) It is kept',
    description: 'through a stop, a rebuild and a delete',
    setting: 'persistentPaths',
    fate: 'kept',
  },
  {
    label: '$(history) It is temporary',
    description: 'a stop loses it',
    setting: 'temporaryPaths',
    fate: 'lost',
  },
];

export async function pickFolder(title: string): Promise<string | undefined> {
  const [folder] =
    (await vscode.window.showOpenDialog({ title, canSelectFolders: true, canSelectFiles: false })) ?? [];
  return folder?.scheme === 'file' ? folder.fsPath : undefined;
}

async function chooseFolder(place: Place): Promise<string | undefined> {
  const known = [...new Set([...place.roots, place.facts.home.path, place.facts.temp.path])];
  const choices = [
    ...known.map((path) => ({
      path,
      label: `$(folder) ${escapeIcons(path)}`,
      description: describeFate(place.fateOf(path), place),
    })),
    { path: undefined, label: '$(folder-opened) Another Folder…' },
  ];
  const choice = await vscode.window.showQuickPick(choices, {
    title: TITLE,
    placeHolder: 'Which folder do you know to be kept, or temporary?',
  });
  return choice && (choice.path ?? pickFolder(TITLE));
}

/** Puts `folder` into one of the two settings, and takes it out of the other. */
async function listIn(chosen: string, folder: string): Promise<void> {
  for (const { setting } of FATES) {
    const before = [settings().get<unknown>(setting) ?? []].flat();
    const after = [...before.filter((entry) => entry !== folder), ...(setting === chosen ? [folder] : [])];
    if (setting === chosen || after.length < before.length) await updateSetting(setting, after);
  }
}

export async function markFolder(contexts: Contexts): Promise<void> {
  const folder = await chooseFolder(await contexts.ready());
  const chosen =
    folder &&
    (await vscode.window.showQuickPick(FATES, { title: TITLE, placeHolder: `What becomes of ${folder}?` }));
  if (!folder || !chosen) return;
  try {
    await listIn(chosen.setting, folder);
  } catch (error) {
    return reportFailure(`Writing runContext.${chosen.setting}`, error);
  }
  await contexts.probe();
  const { fate, evidence } = (await contexts.ready()).judge(folder);
  if (fate.stop === chosen.fate)
    notify('info', `${folder} is now in runContext.${chosen.setting}, for this machine.`);
  else notify('warning', `${folder} still counts as temporary. ${evidence.stop.sentence} Take it out there.`);
}
