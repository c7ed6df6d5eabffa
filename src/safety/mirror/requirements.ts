// What must hold before a copy may go to a destination. Each failure is thrown, with a sentence for people.
import { isInside } from '../../system/paths';
import type { CheckoutCopies } from '../checkout/copies';
import { isWithin } from '../store/ledger';
import { SURVEY_LASTS_MS } from '../store/room';

function missingKey(reason: string): Error {
  return new Error(
    `Nothing is copied without a key, as ${reason}. Make one with run-context key, and put it into RUN_CONTEXT_KEY`,
  );
}

export function requireAllowed({ root, folder, destination, key, options }: CheckoutCopies): void {
  const { allow, requireKey } = options.place.facts.declared.safetyCopies;
  const needsKey = destination.needsKey ?? (requireKey && 'safetyCopies.requireKey is set');
  if (!allow.includes(destination.kind))
    throw new Error(
      `A ${destination.kind} destination is not allowed here: safetyCopies.allow lists ${allow.join(', ') || 'none'}`,
    );
  if (needsKey && !key) throw missingKey(needsKey);
  if (folder && isInside(root, folder))
    throw new Error(`${destination.label} is inside the folder that is to be copied`);
}

/** A plain copy must not go where anyone can read it. */
export async function requirePrivacy({ destination, key, writer: { local } }: CheckoutCopies): Promise<void> {
  if (key || !destination.isPublic || isWithin(SURVEY_LASTS_MS, (await local.read()).privateAt, Date.now()))
    return;
  if (await destination.isPublic()) throw missingKey(`${destination.label} can be read with no credentials`);
  await local.update((ledger) => (ledger.privateAt = Date.now()));
}
