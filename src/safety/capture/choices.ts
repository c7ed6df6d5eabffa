// What a writer was asked to take, by its flags, by those remembered with the destination, and by the config file.
import type { Choices as Flags } from '../../rescue/pack/selection';
import type { CheckoutCopies } from '../checkout/copies';
import { isAmong, pathInCopy } from '../checkout/paths';
import type { CopyChoices } from '../store/record';

export function choicesOf(copies: CheckoutCopies, { include = [], exclude = [] }: Flags): CopyChoices {
  const { root, identity, options, rememberedFlags } = copies;
  const declared = options.place.facts.declared.safetyCopies.include;
  return {
    root: pathInCopy(identity.top, root),
    include: [...new Set([...declared, ...(rememberedFlags?.include ?? []), ...include])],
    exclude: [...new Set([...(rememberedFlags?.exclude ?? []), ...exclude])],
  };
}

/** Whether a copy that was made with `made` holds nothing that `allowed` would have kept on this machine. */
export function isWithinChoices(made: CopyChoices | undefined, allowed: CopyChoices): boolean {
  return (
    !made ||
    (isAmong([allowed.root])(made.root) &&
      made.include.every((pattern) => allowed.include.includes(pattern)) &&
      allowed.exclude.every((pattern) => made.exclude.includes(pattern)))
  );
}
