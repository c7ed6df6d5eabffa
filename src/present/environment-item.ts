import type { Snapshot } from '../snapshot';
import { escapeMarkdown } from '../system/text';
import type { ItemText } from './repository-item';
import { describeFate, endsAt, formatMinutes, losingEvent } from './words';

export interface Consequence {
  /** A few words. */
  short: string;
  sentence: string;
  cause: string;
  /** The workspace itself does not survive a stop. */
  severe: boolean;
}

/** The worst thing that is known of this place, or null. A temp folder that does not last is ordinary. */
export function worstConsequence(snapshot: Snapshot): Consequence | null {
  const { storage, storageEvidence, place, capabilities, evidence, deadline } = snapshot;
  for (const role of ['workspace', 'home'] as const) {
    const event = losingEvent(storage[role]);
    if (!event) continue;
    const fate = describeFate(storage[role], place);
    const everything = role === 'workspace' || !storage.workspace.path;
    return {
      short: `${everything ? 'files' : 'home'} ${fate}`,
      sentence: `${everything ? 'Files here are' : 'Your home folder, with its history and credentials, is'} ${fate}.`,
      cause: storageEvidence[role][event].sentence,
      severe: everything && event === 'stop',
    };
  }
  const mild = (short: string, sentence: string, cause: string) => ({
    short,
    sentence,
    cause,
    severe: false,
  });
  if (capabilities.envLifetime !== 'persistent' || deadline) {
    const cause = deadline ? endsAt(deadline) : evidence.envLifetime.sentence;
    return mild('time-limited', 'This place runs for a limited time.', cause);
  }
  const { signal, sentence } = evidence.persistDisk;
  // A home that merely can't be written loses nothing.
  return capabilities.persistDisk || signal === 'home'
    ? null
    : mild('disk not kept', 'The disk here is not kept.', sentence);
}

export interface Pressure {
  /** Null when it is not counted here. */
  atRisk: { count: number; complete: boolean } | null;
  minutesLeft: number | null;
}

export function environmentItem(
  snapshot: Snapshot,
  { atRisk, minutesLeft }: Pressure,
): (ItemText & { urgent: boolean }) | null {
  const consequence = worstConsequence(snapshot);
  if (!consequence) return null;
  const { label } = snapshot.place;
  const place = consequence.severe || !label ? ['Temporary', label] : [label];
  const count =
    atRisk &&
    (atRisk.count > 0
      ? `${atRisk.count}${atRisk.complete ? '' : '+'} at risk`
      : !atRisk.complete && 'risk unknown');
  const time = minutesLeft !== null && formatMinutes(minutesLeft);
  const heading = `${place.filter(Boolean).join(' · ')}: ${consequence.short}`;
  const text = [heading, count, time].filter(Boolean).join(' · ');
  return {
    text,
    spoken: `Environment: ${text.replaceAll(' · ', ', ')}`,
    tooltip: `**${escapeMarkdown(consequence.sentence)}**\n\n${escapeMarkdown(consequence.cause)}\n\nClick to see what survives here.`,
    urgent: consequence.severe,
  };
}
