// Lets the user choose what to restore: a safety copy, a file on this machine, or one from their computer.
import { open } from 'node:fs/promises';
import { changeText, exactTime, forgetSentences, originText, rowNotes } from '../../present/history';
import { asSentence, capitalised } from '../../present/words';
import { writeAsRescue } from '../../safety/history/export-copy';
import { forget } from '../../safety/history/forget';
import { describeRow, rowsOf } from '../../safety/history/rows';
import { escapeIcons } from '../../system/text';
import { vscode } from '../vscode';
import { isRemoteWindow } from '../window/settings';
import type { Found, Source } from '../window/window-history';
import { addressOf, answerOf, destinationChoices } from './choose-destination';
import { notify, withProgress } from './dialogs';
import { chooseTarget, rescueFileName } from './rescue-destination';
import type { Tools } from './tools';
import { uploadTo } from './upload';

const TITLE = 'Restore Work';
const SAVE = { iconPath: new vscode.ThemeIcon('save'), tooltip: 'Save as a File' };
const DELETE = { iconPath: new vscode.ThemeIcon('trash'), tooltip: 'Delete This Copy' };

/** A safety copy, or the path of a rescue file. */
type Chosen = Found | string | undefined;
type Choice = vscode.QuickPickItem & { found?: Found; open?: () => Promise<Chosen> };

async function openFile(): Promise<Chosen> {
  return (await vscode.window.showOpenDialog({ title: 'Open Rescue File', openLabel: 'Open' }))?.[0]?.fsPath;
}

async function upload({ delivery }: Tools): Promise<Chosen> {
  const file = await delivery.stagingPath('upload.tar.gz');
  return (await uploadTo(file)) ? file : undefined;
}

async function lookElsewhere(tools: Tools, root: string): Promise<Chosen> {
  const options = await tools.state.options();
  const choices = (await destinationChoices(TITLE, options)).map((choice) => ({
    ...choice,
    detail: undefined,
  }));
  const choice = await vscode.window.showQuickPick(choices, {
    title: TITLE,
    placeHolder: 'Where are the copies?',
    ignoreFocusOut: true,
  });
  const to = choice && (await answerOf(choice));
  return to && chooseSource(tools, root, [{ root, address: addressOf(to, options.place) }]);
}

/** This workspace's copies come first. The others may be its own too, since a sandbox's id can differ. */
async function copyChoices({ state: { history } }: Tools, sources: readonly Source[]): Promise<Choice[]> {
  const { listed, problems } = await history.list(sources, Infinity);
  if (problems[0]) notify('warning', asSentence(problems[0]));
  const rowsIn = async (source: (typeof listed)[number]) =>
    (await rowsOf(source.listing, source.listing.series)).map((row) => ({
      found: { ...source, copy: row.copy },
      row: describeRow(source.listing, row),
    }));
  const copies = (await Promise.all(listed.map(rowsIn)))
    .flat()
    .sort((a, b) => b.found.copy.time - a.found.copy.time);
  const section = (label: string, isOwn: boolean): Choice[] => {
    const choices = copies
      .filter(({ row }) => row.thisWorkspace === isOwn)
      .map(({ found, row }) => ({
        label: `$(history) ${capitalised(exactTime(row.createdAt))}`,
        description: escapeIcons([changeText(row), ...rowNotes(row)].join(' · ')),
        detail: escapeIcons(
          [originText(row), row.owner, `in ${found.listing.copies.destination.label}`]
            .filter(Boolean)
            .join(' · '),
        ),
        buttons: [SAVE, DELETE],
        found,
      }));
    return choices.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...choices] : [];
  };
  return [...section('This workspace', true), ...section('Other workspaces', false)];
}

async function saveCopy({ state, delivery }: Tools, { listing, copy }: Found): Promise<void> {
  const name = rescueFileName('safety-copy', copy.time);
  const target = await chooseTarget(await state.contexts.ready(), name);
  if (!target) return;
  const path = await delivery.stagingPath(name);
  const file = await open(path, 'wx', 0o600);
  await withProgress(TITLE, () => listing.open(copy, (opened) => writeAsRescue(opened, file))).finally(() =>
    file.close(),
  );
  if (target === 'download') return void (await delivery.download(path, 'It is a safety copy.'));
  await delivery.copyTo(path, target);
  notify('info', `The copy is saved as ${target.fsPath}.`);
}

export async function deleteCopy({ state }: Tools, { listing, copy }: Found): Promise<void> {
  const [one, all] = ['Delete', 'Delete All of That Checkout'];
  const question = `Delete the copy from ${exactTime(copy.time)}?`;
  const choice = await vscode.window.showWarningMessage(
    question,
    { modal: true, detail: "This can't be undone." },
    one,
    all,
  );
  if (!choice) return;
  const result = await withProgress(TITLE, () => forget(listing, [copy], { isWholeSeries: choice === all }));
  const sentences = forgetSentences(result, listing.label);
  if (sentences.length > 1) notify('info', sentences.join(' '));
  state.copies.changed();
  await state.history.refresh();
}

export async function chooseSource(tools: Tools, root: string, sources?: readonly Source[]): Promise<Chosen> {
  const files: Choice[] = [
    { label: '$(file-zip) Open a Rescue File…', description: 'on this machine', open: openFile },
    ...(isRemoteWindow()
      ? [
          {
            label: '$(cloud-upload) Upload a Rescue File…',
            description: 'from your computer',
            open: () => upload(tools),
          },
        ]
      : []),
    {
      label: '$(search) Look for Copies Somewhere Else…',
      description: 'a folder, a bucket or a repository',
      open: () => lookElsewhere(tools, root),
    },
  ];
  const picker = vscode.window.createQuickPick<Choice>();
  const placeholder = 'What should come back? Nothing that is only here is overwritten.';
  Object.assign(picker, {
    title: TITLE,
    placeholder,
    ignoreFocusOut: true,
    matchOnDescription: true,
    matchOnDetail: true,
    busy: true,
    items: files,
  });
  picker.show();
  const listCopies = async () => {
    const copies = await copyChoices(tools, sources ?? (await tools.state.history.sourcesOf(root)));
    Object.assign(picker, {
      busy: false,
      items: [...files, ...copies],
      ...(sources && copies.length === 0 && { placeholder: 'There are no copies there.' }),
    });
  };
  const { item, button } = await new Promise<{ item?: Choice; button?: vscode.QuickInputButton }>(
    (resolve, reject) => {
      listCopies().catch(reject);
      picker.onDidAccept(() => resolve({ item: picker.selectedItems[0] }));
      picker.onDidTriggerItemButton(resolve);
      picker.onDidHide(() => resolve({}));
    },
  ).finally(() => picker.dispose());

  if (!button || !item?.found) return item?.found ?? item?.open?.();
  if (button === SAVE) return void (await saveCopy(tools, item.found));
  await deleteCopy(tools, item.found);
  return chooseSource(tools, root, sources);
}
