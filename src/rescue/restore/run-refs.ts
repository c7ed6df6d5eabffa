// Carries out a plan for refs.
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bytes, joinBytes, toBytes, toText, type Bytes } from '../../system/bytes';
import { MERGE_FILES } from '../manifest';
import type { Checkout } from './checkout';
import { readPart } from './contents';
import type { RefPlan } from './plan-refs';
import type { Target } from './target';

async function updateRefs(checkout: Checkout, { updates }: RefPlan, isDue: (name: Bytes) => boolean) {
  const commands = [...updates]
    .filter(([name]) => isDue(name))
    .map(([name, { id, old = '' }]) => bytes`update ${name}\0${toBytes(id)}\0${toBytes(old)}`);
  if (commands.length > 0)
    await checkout.change(['update-ref', '-m', 'restore', '-z', '--stdin'], {
      input: joinBytes(commands, '\0'),
    });
}

/** Adds the stashes, and every ref but the branch that is checked out, which must not move before its files do. */
export async function addRefs({ checkout }: Target, plan: RefPlan): Promise<void> {
  await updateRefs(checkout, plan, (name) => name !== plan.from.branch);
  for (const { id, message } of plan.stashes) {
    const text = message || toText(await checkout.change(['log', '-1', '--format=%s', id]));
    await checkout.change(['update-ref', '--create-reflog', '-m', text || 'stash', 'refs/stash', id]);
  }
}

/** HEAD is never detached on the way, so a commit that the user makes after a kill is on a branch. */
export async function moveHead({ checkout }: Target, plan: RefPlan): Promise<void> {
  const { from, to } = plan;
  if (to.branch && to.branch !== from.branch)
    await checkout.change(['symbolic-ref', '-m', 'restore', 'HEAD', toText(to.branch)]);
  if (!to.branch && to.commit) await checkout.change(['update-ref', '--no-deref', 'HEAD', to.commit]);
  await updateRefs(checkout, plan, (name) => name === from.branch);
}

/** Leaves the checkout in the rescue's merge, or in none. */
export function setMergeState({ checkout, site }: Target): void {
  for (const name of MERGE_FILES) {
    const file = join(checkout.repository.gitDir, name);
    if (site.parts.has(name)) writeFileSync(file, readPart(site, name), 'latin1');
    else rmSync(file, { force: true });
  }
}
