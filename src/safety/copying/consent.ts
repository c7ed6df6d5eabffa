// Whether safety copies are on, and when to ask.
import type { DestinationAddress } from '../../place/config/values';
import type { Place } from '../../place/place';
import { ORIGIN } from '../destinations/own-remote';

/** What the user has answered. Most of it is kept on their own computer, so that it outlives the machine. */
export interface Consent {
  /** The user has chosen their own computer, for any place that loses work. */
  toComputer: boolean;
  /** The user has chosen the project's own remote, for this project on this machine. */
  toOwnRemote?: boolean;
  /** The user has turned copies off for this workspace, whatever a config file says. */
  isOff: boolean;
  /** The places where copies were offered and not taken up. */
  declined: readonly string[];
}

export function addressFor(
  place: Place,
  consent: Consent,
  isRemote: boolean,
): DestinationAddress | undefined {
  const { to, allow } = place.facts.declared.safetyCopies;
  if (consent.isOff) return undefined;
  if (consent.toOwnRemote && allow.includes('git')) return ORIGIN;
  const usesComputer = consent.toComputer && isRemote && place.losesWork && allow.includes('computer');
  return to ?? (usesComputer ? { kind: 'computer', where: '' } : undefined);
}

/** The hostname is left out, since each new sandbox has another. */
export function offerKey({ name, roots }: Place): string {
  return JSON.stringify([name, roots]);
}

export function shouldOffer(place: Place, consent: Consent, isRemote: boolean, doomed: number): boolean {
  const isOpen =
    !consent.isOff && !consent.declined.includes(offerKey(place)) && !addressFor(place, consent, isRemote);
  return isOpen && doomed > 0 && place.losesWork && place.facts.declared.safetyCopies.allow.length > 0;
}
