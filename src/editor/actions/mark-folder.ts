// A person says what becomes of a folder, and the setting is written for them.
import type { Place } from '../../place/place';
import { describeFate } from '../../present/headline';
import { escapeIcons } from '../../system/text';
import { vscode } from '../vscode';
import type { Contexts } from '../window/contexts';
import { settings, updateSetting } from '../window/settings';
import { notify, reportFailure } from './dialogs';

const TITLE = 'Correct What Survives Here';
/** The panel that opens these lists takes the focus back when it is redrawn, which must not close them. */
const LIST_OPTIONS = { title: TITLE, ignoreFocusOut: true };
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

const NO_MARK = {
  label: '$(close) Take my mark off',
  description: 'Run Context judges it again',
  setting: '',
  fate: '',
};

const entriesOf = (setting: string) => [settings().get<unknown>(setting) ?? []].flat();

/** The folder that an entry of the settings names. */
function folderOf(entry: unknown, { facts }: Place): string | undefined {
  return typeof entry === 'string'
    ? facts.resolve(entry.replace(/^~(?=$|[\\/])/, () => facts.home.path))
    : undefined;
}

const markedFolders = (place: Place) =>
  FATES.flatMap(({ setting }) => entriesOf(setting).flatMap((entry) => folderOf(entry, place) ?? []));

export async function pickFolder(title: string): Promise<string | undefined> {
  const [folder] =
    (await vscode.window.showOpenDialog({ title, canSelectFolders: true, canSelectFiles: false })) ?? [];
  return folder?.scheme === 'file' ? folder.fsPath : undefined;
}

async function chooseFolder(place: Place): Promise<string | undefined> {
  const known = [
    ...new Set([...place.roots, ...markedFolders(place), place.facts.home.path, place.facts.temp.path]),
  ];
  const choices = [
    ...known.map((path) => ({
      path,
      label: `$(folder) ${escapeIcons(path)}`,
      description: describeFate(place.fateOf(path), place),
    })),
    { path: undefined, label: '$(folder-opened) Another Folder…' },
  ];
  const choice = await vscode.window.showQuickPick(choices, {
    ...LIST_OPTIONS,
    placeHolder: 'Which folder do you know to be kept, or temporary?',
  });
  return choice && (choice.path ?? pickFolder(TITLE));
}

/** Puts `folder` into the `chosen` setting, and takes it out of any other. */
async function listIn(chosen: string, folder: string, place: Place): Promise<void> {
  const isOther = (entry: unknown) => folderOf(entry, place) !== place.facts.resolve(folder);
  for (const { setting } of FATES) {
    const before = entriesOf(setting);
    const after = [...before.filter(isOther), ...(setting === chosen ? [folder] : [])];
    if (setting === chosen || after.length < before.length) await updateSetting(setting, after);
  }
}

export async function markFolder(contexts: Contexts): Promise<void> {
  const place = await contexts.ready();
  const folder = await chooseFolder(place);
  const fates =
    folder && markedFolders(place).includes(place.facts.resolve(folder)) ? [...FATES, NO_MARK] : FATES;
  const chosen =
    folder &&
    (await vscode.window.showQuickPick(fates, {
      ...LIST_OPTIONS,
      placeHolder: `What becomes of ${folder}?`,
    }));
  if (!folder || !chosen) return;
  try {
    await listIn(chosen.setting, folder, place);
  } catch (error) {
    return reportFailure(
      chosen.setting ? `Writing runContext.${chosen.setting}` : 'Taking the mark off',
      error,
    );
  }
  await contexts.probe();
  const { fate, evidence } = (await contexts.ready()).judge(folder);
  if (chosen === NO_MARK) notify('info', `${folder} is no longer marked. ${evidence.stop.sentence}`);
  else if (fate.stop === chosen.fate)
    notify('info', `${folder} is now in runContext.${chosen.setting}, for this machine.`);
  else notify('warning', `${folder} still counts as temporary. ${evidence.stop.sentence} Take it out there.`);
}
