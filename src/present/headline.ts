// The one wording of what is lost, and when.
import { basename, dirname } from 'node:path';
import type { DoomedFolder, Place } from '../place/place';
import { losingEvent, type FolderFate, type StorageEvent } from '../snapshot';
import { causesOfMode } from './mode';
import { withoutCommands } from './notices';
import type { Scene } from './scene';
import { localTime, someOf } from './words';

export interface Headline {
  /** `limited` loses no file that we know of, but will end. */
  mood: 'loss' | 'limited' | 'unknown' | 'calm';
  sentence: string;
  /** The evidence for the sentence. Empty where a reason for ephemeral mode says it all. */
  cause: string;
}

/** Such as "lost when the session ends". */
export function describeFate(fate: FolderFate, place: Place): string {
  const event = losingEvent(fate);
  if (event) return `lost when ${place.clause(event)}`;
  if (fate.stop === 'unknown') return `may be lost when ${place.clause('stop')}`;
  return fate.delete === 'lost'
    ? `kept until ${place.clause('delete')}`
    : `kept when ${place.clause('stop')}`;
}

/** Such as ", except in data". Empty when `event` is known to keep no folder inside `folder`. */
export function exceptKept(place: Place, folder: string, event: StorageEvent): string {
  const names = place.keptIn(folder, event).map((path) => basename(path));
  return names.length > 0 ? `, except in ${someOf(names, 2)}` : '';
}

function subjectOf({ role, path }: DoomedFolder, root: string): string {
  if (role === 'other-root' || role === 'inner') return `Files in ${basename(path)} are`;
  return role === 'home' && root ? 'Your home folder is' : 'Files here are';
}

export function headline({ place, root, snapshot }: Scene): Headline {
  const { storage, storageEvidence, capabilities, evidence, deadline } = snapshot;
  const loss = place.worstLoss(root);
  if (loss) {
    const except = loss.role === 'home' && root ? '' : exceptKept(place, loss.path, loss.event);
    const isByReason = place.reasons.some(({ active, signal }) => active && signal === loss.evidence.signal);
    const sentence = `${subjectOf(loss, root)} lost when ${place.clause(loss.event)}${except}.`;
    return { mood: 'loss', sentence, cause: isByReason ? '' : loss.evidence.sentence };
  }
  const role = storage.workspace.path ? 'workspace' : 'home';
  const cause = storageEvidence[role].stop.sentence;
  const isLimited = capabilities.envLifetime !== 'persistent' || deadline !== null;
  if (storage[role].stop === 'unknown')
    return {
      mood: isLimited ? 'limited' : 'unknown',
      sentence: `Files here ${describeFate(storage[role], place)}${exceptKept(place, storage[role].path, 'stop')}.`,
      cause,
    };
  if (isLimited)
    return { mood: 'limited', sentence: `Files here are kept when ${place.clause('stop')}.`, cause };
  // A home that merely can't be written loses nothing.
  if (!capabilities.persistDisk && evidence.persistDisk.signal !== 'home')
    return {
      mood: 'limited',
      sentence: 'Files here are kept, but the rest of the disk is not.',
      cause: evidence.persistDisk.sentence,
    };
  return { mood: 'calm', sentence: 'Nothing suggests that files here are temporary.', cause };
}

/** What follows the headline wherever there is no room for a list: its evidence, and every reason that is on. */
export function explanation(scene: Scene): string {
  const { place } = scene;
  const mode = place.reason && `Ephemeral mode is on, because ${causesOfMode(place)}.`;
  return [headline(scene).cause, mode].filter(Boolean).join(' ');
}

export function placeName({ name, reason }: Place): string {
  return name ?? (reason ? 'Temporary machine' : 'This machine');
}

/** When a place with a deadline ends. It stays the same from minute to minute. */
export function endText({ snapshot: { deadline }, minutesLeft }: Scene): string | undefined {
  if (deadline === null) return undefined;
  return minutesLeft === 0 ? 'time is up' : `ends ${localTime(Date.parse(deadline))}`;
}

/** The state of safety copies. With `isLive` it follows each copy; without, only what lasts. */
export function copiesText({ copies }: Pick<Scene, 'copies'>, isLive = true): string | undefined {
  if (!copies) return undefined;
  const { state, label, problem = '', copiedAt, uncopied, needsKey, dueInSeconds } = copies;
  if (needsKey) return `Safety copies are failing: nothing goes to ${label} until this machine has your key.`;
  if (state === 'failed') return `Safety copies are failing: ${withoutCommands(problem)}`;
  if (state === 'temporary') return `Safety copies protect nothing: ${label} is lost along with your work.`;
  if (state === 'slow') return `The safety copy to ${label} is taking long.`;
  if (isLive && state === 'pending' && dueInSeconds)
    return `The next copy goes to ${label} in ${dueInSeconds} seconds.`;
  if (isLive && state === 'pending') return `Copying to ${label}…`;
  if (!isLive || copiedAt === undefined) return `Safety copies go to ${label}.`;
  return `${uncopied ? `All but ${uncopied} copied` : 'Copied'} to ${label}, ${localTime(copiedAt)}.`;
}

/** What to tell someone who is putting a rescue file at `file`, unless a stop is known to keep it. */
export function storageWarning(place: Place, file: string): { sentence: string; isCertain: boolean } | null {
  const fate = place.fateOf(dirname(file));
  const isCertain = losingEvent(fate) !== null;
  if (!isCertain && fate.stop !== 'unknown') return null;
  return {
    isCertain,
    sentence: `${file} ${isCertain ? 'is itself' : 'itself'} ${describeFate(fate, place)}.`,
  };
}
