// Keeps a SQLite database and its log together in a rescue, or names the one that is missing.
import { companionsOf, databaseOf, isDatabase } from '../../at-risk/databases';
import type { Look } from '../../at-risk/look';
import { untrackedFile, type ChangedFile, type Site } from '../../at-risk/model';
import { join } from 'node:path';
import { isAtOrBelow, pathIn, toText, type Bytes } from '../../system/bytes';
import { warningAbout, type Warning } from '../../system/warning';

/**
 * The ignored logs that must go with the `chosen` files of a site. A committed database counts as chosen, since a
 * restore brings it too. `asked` are the ignored files among them.
 */
export async function databaseLogs(
  look: Look,
  site: Site,
  chosen: readonly ChangedFile[],
  asked: Iterable<Bytes>,
  refuses: (path: string) => boolean,
): Promise<{ logs: ChangedFile[]; gaps: Warning[] }> {
  const ignored = new Set([...site.ignored, ...site.passedOver, ...site.data.map(({ path }) => path)]);
  const seen = [...ignored, ...site.files.map(({ path }) => path), ...[...asked].flatMap(companionsOf)];
  const candidates = new Set(seen.filter((path) => databaseOf(path) !== path));
  const taken = new Set(candidates.size > 0 ? chosen.map(({ path }) => path) : []);
  const absolute = (path: Bytes) => join(site.path, toText(path));
  const [logs, gaps]: [ChangedFile[], Warning[]] = [[], []];
  for (const log of candidates) {
    const database = databaseOf(log);
    if (!(await look.sizeOf(site.path, log)) || !isDatabase(pathIn(site.path, database))) continue;
    const hasDatabase =
      taken.has(database) || !(isAtOrBelow(ignored, database) || refuses(absolute(database)));
    if (hasDatabase === taken.has(log)) continue;
    if (hasDatabase && !refuses(absolute(log))) {
      logs.push({ ...untrackedFile(log), isCompanion: true });
    } else {
      const [missing, present] = hasDatabase ? [log, database] : [database, log];
      const predicate = `is not in the rescue, and ${toText(present)} is incomplete without it`;
      gaps.push(warningAbout(absolute(missing), 'missing', predicate));
    }
  }
  return { logs, gaps };
}
