// Puts the text of a rescue's unsaved editors where a person or the editor can take it from.
import { mkdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { RestoreResult } from '../../results';
import { toText, toBytes } from '../../system/bytes';
import { isInside } from '../../system/paths';
import { routeWithin } from '../manifest';
import type { OpenedRescue } from './open';
import { FilePlacer } from './place-file';
import type { Target } from './target';

/** The restored file that an editor was editing. */
function editedFile(name: string, targets: readonly Target[]): string | null {
  const [target] = targets
    .filter(({ site }) => isInside(site.entry.path, name, 'win32'))
    .sort((a, b) => b.site.entry.path.length - a.site.entry.path.length);
  const route = target && routeWithin(target.site.entry.path, name);
  return target && route ? target.absolute(route) : null;
}

export async function placeUnsaved(
  { unsaved, manifest }: OpenedRescue,
  targets: readonly Target[],
  folder: string,
  dryRun: boolean,
) {
  const placed: RestoreResult['unsaved'] = [];
  for (const [index, { name, content }] of unsaved.entries()) {
    const wanted = toBytes(
      `${index + 1}-${basename(manifest.unsaved[index]?.entry ?? '').replace(/^\d+-|[\\:\0]/g, '')}`,
    );
    if (!dryRun) await mkdir(folder, { recursive: true, mode: 0o700 });
    const file = dryRun
      ? wanted
      : await new FilePlacer(folder).place(wanted, { ...content, link: undefined });
    placed.push({ name, file: join(folder, toText(file)), target: editedFile(name, targets) });
  }
  return placed;
}
