// The folders that are proposed for safety copies.
import { join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import { mountAnswers } from '../../git/reach';
import { findRepository } from '../../git/repository';
import { unescapePath } from '../../place/mounts';
import type { Place } from '../../place/place';
import { losingEvent } from '../../snapshot';
import { attemptOr } from '../../system/fault';
import { isInside, isWritableFolder, nearestExisting } from '../../system/paths';
import { localHistoryFolder } from '../../system/state-folder';

type Options = Pick<ScanOptions, 'place' | 'git'>;

/** Mounts that belong to the system or to the editor, where nobody would look for their work. */
const NOT_FOR_PEOPLE = /^\/($|(proc|sys|dev|etc|run|usr|var\/run|vscode)(\/|$))|\/\.[^/]+/;

function candidates({ facts, layers }: Place): string[] {
  const ofVenues = layers.flatMap(({ venue }) =>
    venue.rules.flatMap(({ under }) => (under?.startsWith('/') ? [under] : [])),
  );
  const mounts = (facts.mounts?.lines ?? [])
    .map(({ point }) => unescapePath(point))
    .filter((point) => !NOT_FOR_PEOPLE.test(point));
  return [
    ...new Set([...facts.declared.rules.map(({ under }) => under), ...ofVenues, facts.home.path, ...mounts]),
  ];
}

/** Folders for safety copies that are known to outlast the event that loses the work, the most lasting first. */
export async function proposeFolders({ place, git }: Options): Promise<string[]> {
  const events = place.roots.flatMap((root) => losingEvent(place.fateOf(root)) ?? []);
  const outlasts = (folder: string) => {
    const { fate, evidence } = place.judge(folder);
    return ['stop' as const, ...events].every(
      (event) => fate[event] === 'kept' && evidence[event].confidence !== 'assumed',
    );
  };
  const found: string[] = [];
  for (const candidate of candidates(place).filter(outlasts)) {
    const mount = place.foreignMountOf(candidate);
    if (mount !== undefined && !(await mountAnswers(mount, git))) continue;
    // Google Drive can be written only below its top folder.
    const parent = [join(candidate, 'MyDrive'), candidate].find(isWritableFolder);
    const folder = parent && join(parent, 'run-context');
    if (
      folder &&
      outlasts(folder) &&
      !isInRepository(folder, place) &&
      !place.roots.some((root) => isInside(root, place.facts.resolve(folder)))
    )
      found.push(folder);
  }
  const keptEvents = (folder: string) =>
    Object.values(place.fateOf(folder)).filter((fate) => fate === 'kept').length;
  return found.sort((a, b) => keptEvents(b) - keptEvents(a));
}

/** Copies in a repository would be its work, or would damage it. A home folder that is one is no such risk. */
function isInRepository(folder: string, { facts }: Place): boolean {
  const top = attemptOr(null, () => findRepository(nearestExisting(facts.resolve(folder))))?.top;
  return top !== undefined && !isInside(top, facts.home.path);
}

/** On a machine that lasts, a folder that lets an accident be undone, though it is no help if the disk is lost. */
export function proposeLocalFolder({ place, git }: Options): string | undefined {
  const folder = localHistoryFolder(git.env);
  const isInWork = place.roots.some((root) => isInside(root, place.facts.resolve(folder)));
  return place.losesWork || isInWork || losingEvent(place.fateOf(folder)) ? undefined : folder;
}
