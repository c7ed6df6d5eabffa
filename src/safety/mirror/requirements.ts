// What must hold before a copy is made, and before one may go to a destination. Each failure is a sentence for people.
import { isInside } from '../../system/paths';
import type { CheckoutCopies } from '../checkout/copies';
import { canOpen } from '../store/key';
import type { SeriesName } from '../store/names';

/** The user must set a key before copies can go on. */
export class KeyNeeded extends Error {}

const HOW_TO_SET_A_KEY =
  'Make one with run-context key, put it into RUN_CONTEXT_KEY, and keep it off this machine too: without it, no copy can be read';

/** Throws where a config file forbids even the local history. */
export function requireMayCapture({ key, keyProblem, options }: CheckoutCopies): void {
  const { allow, requireKey } = options.place.facts.declared.safetyCopies;
  if (allow.length === 0)
    throw new Error('Safety copies are not allowed here: safetyCopies.allow lists none');
  if (requireKey && !key)
    throw (
      keyProblem ??
      new KeyNeeded(`Nothing is copied without a key, as safetyCopies.requireKey is set. ${HOW_TO_SET_A_KEY}`)
    );
}

/** Plain copies beside encrypted ones would give away what the key is there to hide. */
export function requireCheckoutsKey(copies: CheckoutCopies, known: readonly SeriesName[]): void {
  const isLockedOut = (series: SeriesName) =>
    series.id === copies.identity.series.id && !canOpen(copies.key, series);
  if (known.some(isLockedOut))
    throw new KeyNeeded(
      `Nothing is sent to ${copies.destination.label}: this checkout's copies are encrypted, and their key is not set here. Put it into RUN_CONTEXT_KEY or the key file`,
    );
}

/** The one check before anything leaves the local history. */
export function requireMaySend(copies: CheckoutCopies): void {
  const { root, destination, destinationFolder, key, keyProblem, options } = copies;
  const { allow } = options.place.facts.declared.safetyCopies;
  requireMayCapture(copies);
  if (!allow.includes(destination.kind))
    throw new Error(
      `A ${destination.kind} destination is not allowed here: safetyCopies.allow lists ${allow.join(', ')}`,
    );
  if (keyProblem) throw keyProblem;
  if (destination.needsKey && !key)
    throw new KeyNeeded(
      `Nothing is sent to ${destination.label} without a key, since copies that leave this machine are always encrypted. ${HOW_TO_SET_A_KEY}. ` +
        'With a key, secret files that git does not ignore are sent too. If work waits there in plain copies, restore it first, or later by its name',
    );
  if (destinationFolder && isInside(root, destinationFolder))
    throw new Error(`${destination.label} is inside the folder that is to be copied`);
  if (!copies.isMirrored) return;
  const hasFiles = (series: SeriesName) =>
    copies.local.filesIn(copies.vaultIn(copies.local, series).folder).length > 0;
  requireCheckoutsKey(copies, copies.localSeries.filter(hasFiles));
}
