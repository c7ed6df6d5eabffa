// The questions, progress and result of one rescue.
import { mkdir } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { assessExposure, type Exposure } from '../../at-risk/exposure';
import { scanAtRisk } from '../../at-risk/scan';
import { atRiskSummary } from '../../present/at-risk';
import { rescueSummary } from '../../present/rescue';
import { formatSize, plural, someOf } from '../../present/words';
import { pathOf, select } from '../../rescue/pack/selection';
import { findWork, writeRescue } from '../../rescue/rescue';
import type { RescueResult } from '../../results';
import { escapeIcons } from '../../system/text';
import { vscode } from '../vscode';
import { isRemoteWindow } from '../window/settings';
import { readUnsaved, unsavedEditors } from '../window/unsaved-editors';
import type { WindowState } from '../window/window-state';
import type { Tools } from './tools';
import { notify, withProgress } from './dialogs';
import { chooseTarget, DOWNLOAD, rescueFileName } from './rescue-destination';

const TITLE = 'Rescue Work at Risk';
/** A scan that is older than this is made again, since the user may have gone on working meanwhile. */
const FRESH_MS = 3000;

/** Undefined when the user backs out. Nothing is ticked to begin with: these files often hold secrets. */
async function chooseIgnored({ scan, groups }: Exposure): Promise<string[] | undefined> {
  const sizes = new Map<string, number | undefined>(
    scan.sites.flatMap((site) => site.ignored.map((name) => [pathOf(site, name), undefined])),
  );
  for (const item of groups.flatMap(({ items }) => items))
    if ('data' in item) sizes.set(pathOf(item.site, item.data.path), item.data.bytes);
  const items = Array.from(sizes, ([path, size]) => ({
    path,
    label: escapeIcons(vscode.workspace.asRelativePath(path)),
    description: size ? formatSize(size) : undefined,
  }));
  if (items.length === 0) return [];
  const placeHolder = 'Tick the ignored files to take too, then OK. They may hold secrets.';
  const chosen = await vscode.window.showQuickPick(items, {
    title: TITLE,
    placeHolder,
    canPickMany: true,
    ignoreFocusOut: true,
  });
  return chosen?.map(({ path }) => path);
}

function look(state: WindowState): Promise<Exposure> {
  return withProgress(TITLE, async (signal) => {
    const options = await state.options(signal);
    return assessExposure(
      await scanAtRisk(options.place.roots, { ...options, filters: false }),
      options.place,
    );
  });
}

function announce({ documents }: Tools, result: RescueResult, where: string, download?: () => unknown): void {
  const { warnings, ignoredLeftOut, otherLeftOut } = result;
  const leftOut = [...ignoredLeftOut, ...otherLeftOut];
  const sentences = [
    `${rescueSummary(result)}. ${where}`,
    leftOut.length > 0 && `Left behind: ${someOf(leftOut.map((path) => basename(path)))}.`,
    warnings.length > 0 && `${plural(warnings.length, 'warning')}: ${String(warnings[0])}`,
  ];
  const details = [...warnings, ...leftOut.map((path) => `${path} is ignored by git, and was left behind`)];
  notify(details.length > 0 ? 'warning' : 'info', sentences.filter(Boolean).join(' '), {
    'Show Warnings': details.length > 0 && (() => documents.showLines('Rescue warnings', details)),
    [DOWNLOAD]: download,
  });
}

export async function rescueWork(tools: Tools): Promise<void> {
  const { state, delivery } = tools;
  const { place, snapshot } = await state.currentScene(false);
  const lookedAt = performance.now();
  const exposure = await look(state);
  const isClean = exposure.groups.length === 0 && exposure.scan.problems.length === 0;
  if (isClean && unsavedEditors(place).length === 0)
    return notify('info', `${atRiskSummary(exposure, place)} There is nothing to rescue.`);
  const include = await chooseIgnored(exposure);
  const name = rescueFileName(snapshot.workspace.name);
  const target = include && (await chooseTarget(place, name));
  if (!target) return;

  const isDirect = target !== 'download' && target.scheme === 'file';
  const output = isDirect ? target.fsPath : await delivery.stagingPath(name);
  // The save dialog offers to create a folder, and leaves the creating to us.
  await mkdir(dirname(output), { recursive: true });
  const { result } = await withProgress(TITLE, async (signal, onProgress) => {
    const options = await state.options(signal);
    const isFresh = performance.now() - lookedAt < FRESH_MS;
    const choose = () =>
      isFresh ? select(exposure.scan, { include }, options) : findWork(place.roots, { include }, options);
    return writeRescue(choose, {
      output,
      overwrite: isDirect,
      options,
      unsaved: await readUnsaved(place),
      onProgress,
    });
  });

  const download = () => delivery.download(output, `${rescueSummary(result, 'It holds')}.`);
  if (target !== 'download') {
    if (!isDirect) await delivery.copyTo(output, target);
    announce(
      tools,
      result,
      `Saved as ${target.fsPath}.`,
      isDirect && isRemoteWindow() ? download : undefined,
    );
  } else if (await download()) {
    announce(tools, result, 'It is safe once the download has finished.', download);
  } else {
    notify('warning', 'The rescue file was not downloaded, so your work is still only on this machine.', {
      [DOWNLOAD]: download,
    });
  }
}
