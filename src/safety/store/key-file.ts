// Puts a key that a person has pasted into the key file, where hooks and commands read it too.
import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Place } from '../../place/place';
import { draftPath } from '../../system/drafts';
import { whenAbsent } from '../../system/fault';
import { isInside, nearestRealPath } from '../../system/paths';
import { canOpen, Key } from './key';
import type { SeriesName } from './names';

export const parsedKey = (text: string): Promise<Key | undefined> =>
  Key.parse(text, 'That').catch(() => undefined);

/** Whether the key opens any of some encrypted series. */
export const opensAny = (key: Key | null | undefined, series: readonly SeriesName[]): boolean =>
  series.some((one) => canOpen(key ?? null, one));

/** Those lines of `kept` that open any of the series. With no series, that is its first key. */
export async function keysFor(kept: string, series: readonly SeriesName[]): Promise<string | undefined> {
  const lines = kept.split('\n');
  const keys = await Promise.all(lines.map(parsedKey));
  const whole = lines.filter((_, at) => keys[at]);
  const fitting =
    series.length === 0 ? whole.slice(0, 1) : lines.filter((_, at) => opensAny(keys[at], series));
  return fitting.join('\n') || undefined;
}

/** `key` writes from now on. The file's other keys stay, since one may be all that opens older copies. */
export async function putKeyFirst({ facts, roots }: Place, key: string): Promise<void> {
  const { keyFile, defaultKeyFile } = facts.declared.safetyCopies;
  const path = nearestRealPath(keyFile ?? defaultKeyFile);
  if (roots.some((root) => isInside(root, path)))
    throw new Error(
      `The key file ${path} would be inside the workspace. Name another in runContext.safetyCopies.keyFile`,
    );
  const fresh = key.trim().split('\n');
  const earlier = (await readFile(path, 'utf8').catch(whenAbsent('')))
    .split('\n')
    .filter((line) => line.trim() && !fresh.includes(line.trim()));
  // One key that is cut short would make the whole file unusable.
  const kept = earlier.map(async (line) =>
    line.startsWith('#') || (await parsedKey(line)) ? line : `# ${line}`,
  );
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = draftPath(dirname(path));
  await writeFile(draft, `${[...fresh, ...(await Promise.all(kept))].join('\n')}\n`, { mode: 0o600 });
  await rename(draft, path);
}
