import { basename, dirname } from 'node:path';
import { losingEvent, type Evidence } from '../snapshot';
import { isInside } from '../system/paths';
import type { Place } from './place';

export interface SaveNotice {
  event: 'stop' | 'rebuild';
  evidence: Evidence;
  /** The highest folder that shares the file's fate, short of the root, or else the file. One notice covers it. */
  location: string;
  /** Tells this location from the same path on another machine, for remembering that it was shown. */
  key: string;
}

const GIT_MESSAGE_FILE =
  /^((COMMIT|TAG|NOTES)_EDITMSG|(MERGE|SQUASH)_MSG|git-rebase-todo|addp-hunk-edit\.diff)$/;

/** A temp file or one of git's own, which nobody expects to last. */
function isScratch({ facts: { home, temp }, roots }: Place, path: string): boolean {
  const inHomeUnderTemp = isInside(home.path, path) && isInside(temp.path, home.path);
  const inTemp = isInside(temp.path, path) && !inHomeUnderTemp && !roots.some((root) => isInside(root, path));
  return inTemp || GIT_MESSAGE_FILE.test(basename(path)) || /[\\/]\.git[\\/]/.test(path);
}

/** The editor's own settings, keybindings and snippets, wherever its data folder is. */
const EDITOR_FILE =
  /[\\/](User|Machine)[\\/](profiles[\\/][^\\/]+[\\/])?((settings|keybindings|tasks|mcp)\.json|snippets[\\/].*)$/;

/** What to tell someone who has saved `file`. Null unless a stop or a rebuild is known to lose it. */
export function saveNoticeFor(place: Place, file: string): SaveNotice | null {
  const { fate, evidence } = place.judge(file);
  const event = losingEvent(fate);
  if (!event || isScratch(place, fate.path) || EDITOR_FILE.test(fate.path)) return null;

  const isBoundary = (folder: string) =>
    [...place.roots, place.facts.home.path].includes(folder) ||
    dirname(dirname(folder)) === dirname(folder) ||
    place.fateOf(dirname(folder))[event] !== 'lost';
  let location = fate.path;
  while (!isBoundary(location)) location = dirname(location);
  const key = JSON.stringify([place.name, place.facts.host.host, location]);
  return { event, evidence: evidence[event], location, key };
}
