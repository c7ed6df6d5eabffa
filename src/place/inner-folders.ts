// The folders inside another at which the fate of a file can change.
import { isInside } from '../system/paths';
import type { Facts } from './facts';
import { unescapePath } from './mounts';
import type { Layer } from './venues/detect';
import { foldersOfRule } from './venues/rules';

/** Every path strictly inside `folder` that a declaration, a mount or a rule names, the outermost first. */
export function boundariesIn(facts: Facts, layers: readonly Layer[], folder: string): string[] {
  // Sandboxes mask files with read-only mounts in memory, where no work can be saved.
  const writable = (facts.mounts?.lines ?? []).filter(({ options }) => !/^ro(,|$)/.test(options));
  const named = new Set([
    ...facts.declared.rules.map(({ under }) => under),
    ...writable.map(({ point }) => unescapePath(point)),
    ...(layers[0]?.venue.rules ?? []).flatMap((rule) => foldersOfRule(rule, facts)),
    ...Array.from(facts.roots.values(), ({ path }) => path),
    ...[facts.home.path, facts.temp.path, ...facts.emptiedAtBoot],
  ]);
  return [...named]
    .filter((path) => path.length > folder.length && isInside(folder, path, facts.platform))
    .sort((a, b) => a.length - b.length);
}
