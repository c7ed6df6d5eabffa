// Looking into a copy, taking one file back from it, and undoing a loss.
import { basename } from 'node:path';
import { changeText, exactTime, filesSentences, originText } from '../../present/history';
import { capitalised, clockTime, someOf } from '../../present/words';
import type { FilesResult } from '../../results';
import { pathInCopy, shownPath } from '../../safety/checkout/paths';
import { Histories } from '../../safety/history/histories';
import { restoreOnly } from '../../safety/history/restore-only';
import { describeRow, rowsOf } from '../../safety/history/rows';
import { undo } from '../../safety/history/undo';
import { rootOfEditor } from '../../safety/copying/coverage';
import { escapeIcons, visible } from '../../system/text';
import { COPY_SCHEME, versionNamedBy, type VersionName } from '../views/copy-files';
import { vscode } from '../vscode';
import { uriOfTab } from '../window/tabs';
import type { Found } from '../window/window-history';
import { confirm, notify, withProgress } from './dialogs';
import { reopenUnsaved } from './reopen-unsaved';
import type { Tools } from './tools';

/** A tab that compares binary files does not say what it shows, so versions are remembered by their tabs' titles too. */
const versionsByTitle = new Map<string, VersionName>();

export function versionInActiveTab(): VersionName | undefined {
  const tab = vscode.window.tabGroups.activeTabGroup.activeTab;
  const { original } = (tab?.input ?? {}) as { original?: vscode.Uri };
  const name = versionNamedBy(original) ?? versionsByTitle.get(tab?.label ?? '');
  return name?.path === null ? undefined : name;
}

/** Compares a copy, or one file or folder of it, with the files now. */
export async function openCopy({ copyFiles }: Tools, found: Found, path?: string): Promise<unknown> {
  const { executeCommand } = vscode.commands;
  const changes = await withProgress('Opening the copy', () =>
    copyFiles.changesIn(found, path === undefined ? undefined : [path]),
  );
  const time = clockTime(found.copy.time, true);
  const single = changes.find((change) => change.path === path);
  if (changes.length === 0)
    return void vscode.window.setStatusBarMessage(
      `${path ? 'The file is' : 'The files are'} just as in the copy from ${time}`,
      4000,
    );
  if (single) {
    const title = visible(`${basename(single.label)} (${time} ↔ now)`);
    versionsByTitle.set(title, single);
    return executeCommand('vscode.diff', single.then, single.now ?? single.then.with({ query: '' }), title);
  }
  const rows = changes.map(({ then, now, wasThere }) => [now ?? then, wasThere ? then : undefined, now]);
  return executeCommand('vscode.changes', `Copy from ${exactTime(found.copy.time)} ↔ now`, rows);
}

async function announce(
  { state, documents }: Tools,
  result: FilesResult,
  takeBack?: () => unknown,
): Promise<void> {
  const [summary = '', ...notes] = filesSentences(result);
  notify(notes.length > 0 ? 'warning' : 'info', [summary, ...notes.slice(0, 1)].join(' '), {
    Undo: takeBack,
    'Show Details': notes.length > 1 && (() => documents.showLines('Restore notes', notes)),
  });
  await reopenUnsaved(result.unsaved, await state.contexts.ready());
  await state.history.copiesChanged();
}

export async function restoreVersion(tools: Tools, found: Found, path: string): Promise<void> {
  const result = await withProgress(`Restoring ${basename(shownPath(path))}`, () =>
    restoreOnly(found.listing, found.copy, { only: [path] }),
  );
  await announce(
    tools,
    result,
    result.replaced.length > 0 && result.before ? () => undoIn(tools, found, result.before, true) : undefined,
  );
}

export async function restoreVersionInTab(tools: Tools): Promise<void> {
  const name = versionInActiveTab();
  if (name?.path) await restoreVersion(tools, await tools.copyFiles.find(name), name.path);
}

export async function undoIn(
  tools: Tools,
  source: Pick<Found, 'root' | 'address'>,
  name: string | undefined,
  isConfirmed: boolean,
): Promise<void> {
  const { history, copies } = tools.state;
  const run = async (dryRun: boolean, copy = name) =>
    withProgress('Undo Last Loss', async () =>
      undo(await Histories.around(await history.open(source)), {
        name: copy,
        isLossAlone: !isConfirmed,
        dryRun,
        unsaved: await copies.unsavedIn(source.root),
      }),
    );
  const plan = isConfirmed ? undefined : await run(true);
  if (plan && plan.outcome !== 'already-there') {
    const back = [
      ...plan.refs,
      ...plan.restored,
      ...plan.renamed.map(({ from }) => from),
      ...plan.deleted.map((path) => `the deletion of ${path}`),
      ...plan.unsaved.map((editor) => basename(editor.name)),
    ];
    const detail = `They come from the copy of ${exactTime(plan.createdAt)}. What you have done since stays as it is.`;
    if (!(await confirm(`Bring back ${someOf(back)}?`, detail, 'Bring Back'))) return;
  }
  await announce(tools, await run(false, plan?.copy));
}

export async function undoLastLoss(tools: Tools): Promise<void> {
  const { state } = tools;
  const { place, root } = await state.currentScene(false);
  const own = state.history.lossRoot ?? place.facts.resolve(root);
  const address = state.address ?? (root ? (await state.history.sourcesOf(own))[0]?.address : undefined);
  if (address) return undoIn(tools, { root: own, address }, undefined, false);
  notify('info', 'There is nothing to undo from, as safety copies are off.', {
    'Turn On Safety Copies': () => vscode.commands.executeCommand('runContext.startSafetyCopies'),
  });
}

export async function showFileHistory(tools: Tools, given: unknown): Promise<void> {
  const { history, contexts } = tools.state;
  const { activeTab } = vscode.window.tabGroups.activeTabGroup;
  const uri = given instanceof vscode.Uri ? given : activeTab && uriOfTab(activeTab);
  if (uri?.scheme !== 'file' && uri?.scheme !== COPY_SCHEME)
    return notify('info', 'Open a file to see its history.');
  const place = await contexts.ready();
  const file = place.facts.resolve(uri.with({ scheme: 'file' }).fsPath);
  const root = rootOfEditor(file, place.roots);
  const { listed, problems } = await history.list(root ? await history.sourcesOf(root) : []);
  const versionsIn = async (source: (typeof listed)[number]) => {
    const { listing } = source;
    const path = pathInCopy(listing.copies.identity.top, file);
    return (await rowsOf(listing, listing.ownSeries, { path })).map((row) => {
      const described = describeRow(listing, row);
      const description = escapeIcons([changeText(described), originText(described)].join(' · '));
      return {
        label: capitalised(exactTime(row.copy.time)),
        description,
        path,
        found: { ...source, copy: row.copy },
      };
    });
  };
  const versions = (await Promise.all(listed.map(versionsIn)))
    .flat()
    .sort((a, b) => b.found.copy.time - a.found.copy.time);
  if (versions.length === 0)
    return notify(
      'info',
      problems[0] ?? `No safety copy holds a change to ${basename(file)}. Its committed versions are in git.`,
    );
  const placeHolder = 'Choose a version to compare with the file now';
  const choice = await vscode.window.showQuickPick(versions, {
    title: escapeIcons(`History of ${basename(file)}`),
    placeHolder,
    matchOnDescription: true,
  });
  if (choice) await openCopy(tools, choice.found, choice.path);
}
