// Lets the user choose what to restore: a safety copy, a file on this machine, or one from their computer.
import { open } from 'node:fs/promises';
import {
  changeText,
  contentsText,
  exactTime,
  forgetSentences,
  originText,
  rowNotes,
} from '../../present/history';
import { REPLACES_NOTHING } from '../../present/notices';
import { capitalised } from '../../present/words';
import { writeAsRescue } from '../../safety/history/export-copy';
import { forget, OthersCopies } from '../../safety/history/forget';
import { madeAt } from '../../safety/history/listing';
import { describeRow, rowsOf } from '../../safety/history/rows';
import { escapeIcons, visible } from '../../system/text';
import { vscode } from '../vscode';
import { isRemoteWindow } from '../window/settings';
import { placeOf, type Found, type Listed, type Problem, type Source } from '../window/sources';
import { answerOf, destinationChoices } from './choose-destination';
import { choose, notify, withProgress } from './dialogs';
import { unlock } from './key-flow';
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
  const address = choice && (await answerOf(choice, options.place));
  return address && chooseSource(tools, root, [{ root, address }]);
}

/** This workspace's copies come first. The others may be its own too, since a sandbox's id can differ. */
async function copyChoices(listed: readonly Listed[]): Promise<Choice[]> {
  const opened = ({ listing }: Listed) => listing.series.filter((series) => !listing.isLocked(series));
  const rowsIn = async (source: Listed) =>
    (await rowsOf(source.listing, opened(source))).map((row) => ({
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
        description: escapeIcons(
          [...(row.changedCount > 0 ? [changeText(row)] : []), contentsText(row), ...rowNotes(row)].join(
            ' · ',
          ),
        ),
        detail: escapeIcons([originText(row), row.owner, `in ${placeOf(found)}`].filter(Boolean).join(' · ')),
        buttons: [SAVE, DELETE],
        found,
      }));
    return choices.length > 0 ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...choices] : [];
  };
  return [...section('This project', true), ...section('Other projects', false)];
}

async function saveCopy({ state, delivery }: Tools, { listing, copy }: Found): Promise<void> {
  const name = rescueFileName('safety-copy', copy.time);
  const target = await chooseTarget(await state.contexts.ready(), name);
  if (!target) return;
  const path = await delivery.stagingPath(name);
  const file = await open(path, 'wx', 0o600);
  await withProgress(TITLE, () =>
    listing.open(copy, (opened) => writeAsRescue(opened, file), { isForExport: true }),
  ).finally(() => file.close());
  if (target === 'download') return void (await delivery.download(path, 'It is a safety copy.'));
  await delivery.copyTo(path, target);
  notify('info', `The copy is saved as ${target.fsPath}.`);
}

export async function deleteCopy({ state }: Tools, found: Found): Promise<void> {
  const [one, all] = ['Delete', 'Delete All Copies'];
  const folder = found.copy.record?.summary.folder ?? 'its folder';
  const choice = await vscode.window.showWarningMessage(
    `Delete the copy from ${exactTime(madeAt(found.copy))}?`,
    {
      modal: true,
      detail: visible(
        `This can't be undone. You can also delete all copies that its machine made of ${folder}.`,
      ),
    },
    one,
    all,
  );
  if (!choice) return;
  // A row may come from the local history alone, and the copy has to go in both places.
  const listing = await withProgress(TITLE, () => state.sources.listingOf(found));
  const copy = await listing.require(found.copy.name);
  const remove = (isForced: boolean) =>
    withProgress(TITLE, () => forget(listing, [copy], { isWholeSeries: choice === all, isForced }));
  const result = await remove(false).catch(async (error: unknown) => {
    if (!(error instanceof OthersCopies)) throw error;
    const detail = 'It has another owner or another key, and may be the only copy of their work.';
    return (await choose('That copy may be someone else’s.', detail, 'Delete Anyway'))
      ? remove(true)
      : undefined;
  });
  if (!result) return;
  const sentences = forgetSentences(result, listing.label);
  if (listing.failure) sentences.push(`It may still be in ${placeOf(found)}, which can’t be reached.`);
  if (sentences.length > 1) notify('info', sentences.join(' '));
  state.copies.changed();
  await state.history.refresh();
}

/** What could not be read has a row too, so that it never looks like no copies. */
function problemChoice(
  { state }: Tools,
  { sentence, locked }: Problem,
  again: () => Promise<Chosen>,
): Choice {
  const detail = escapeIcons(sentence);
  if (!locked) return { label: '$(warning) Try Again', detail, open: again };
  const open = async () => {
    if (!(await unlock(state, locked))) return undefined;
    return again();
  };
  return { label: '$(key) Enter the Key…', detail, open };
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
  Object.assign(picker, {
    title: TITLE,
    placeholder: `What should come back? ${REPLACES_NOTHING}`,
    ignoreFocusOut: true,
    matchOnDescription: true,
    matchOnDetail: true,
    busy: true,
    items: sources ? [] : files,
  });
  picker.show();
  const listCopies = async () => {
    const { listed, problems } = await tools.state.sources.list(
      sources ?? (await tools.state.sources.of(root)),
    );
    const again = () => chooseSource(tools, root, sources);
    const found = [
      ...problems.map((one) => problemChoice(tools, one, again)),
      ...(await copyChoices(listed)),
    ];
    Object.assign(picker, {
      busy: false,
      items: sources && found.length > 0 ? found : [...files, ...found],
      ...(sources && found.length === 0 && { placeholder: 'There are no copies there.' }),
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
