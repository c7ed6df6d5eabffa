// What a first copy would bring to a destination. Nothing is written, and the destination is not called.
import { sumOf } from '../../system/lists';
import { rehearse } from '../capture/add-to-history';
import type { CopyInputs } from '../capture/gather';
import type { CheckoutCopies } from '../checkout/copies';
import { planOutgoing } from '../mirror/outgoing';
import { emptyLedger } from '../store/ledger';

/** `bytes` is the size of the files, before compression. */
export async function planFirstCopy(copies: CheckoutCopies, inputs: CopyInputs) {
  const { next, uncovered, gathered } = await rehearse(copies, inputs, emptyLedger());
  const limits = {
    maxSize: gathered.sentSize,
    inlineBytes: Infinity,
    allowance: (bytes: number) => Promise.resolve(bytes),
  };
  const plan = await planOutgoing(
    { ...next, summary: { ...next.summary, base: null } },
    emptyLedger(),
    limits,
  );
  const { ignoredLeftOut, otherLeftOut } = gathered.work.selection;
  const { counts } = next.summary;
  return {
    counts: { ...counts, files: counts.files - plan.leftOut.length },
    bytes: sumOf(plan.due, ({ path, size }) => (path === undefined ? 0 : size)),
    uncovered: [...uncovered, ...plan.uncovered],
    leftOut: { ignoredLeftOut, otherLeftOut },
  };
}
