// Works out all that a restore would do to one folder, and refuses what it must not do. Nothing here changes it.
import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { readStateFile } from '../../git/operation';
import type { Checkout } from './checkout';
import * as checks from './checks';
import { planFiles, type FilePlan } from './plan-files';
import { planRefs, type RefPlan } from './plan-refs';
import { Refusal } from './refusal';
import { loadObjects } from './run-repository';
import type { Target } from './target';
import { noVersions, readVersions } from './versions';

export interface SitePlan {
  target: Target;
  /** Null where there is no repository to plan against: in a plain folder, and before a clone is made. */
  refs: RefPlan | null;
  files: FilePlan;
  /** The room that it needs. */
  bytes: number;
  /** The folder in which the rescue's objects wait until the plan is carried out. */
  quarantine?: string;
}

/** `checkout` must have the rescue's objects. */
export async function planSite(target: Target, checkout: Checkout | null): Promise<SitePlan> {
  const refs = checkout && (await planRefs(target, checkout));
  const versions =
    checkout && refs && target.existingCheckout
      ? await readVersions(target, checkout, { base: refs.from.commit, goal: refs.to.commit })
      : noVersions();
  const files = await planFiles(target, versions);
  if (checkout && refs) checks.requireUnlocked(target, checkout, refs);
  checks.requireWritable(target, files, refs);
  return { target, refs, files, bytes: await checks.roomNeeded(target, checkout, files) };
}

/** The worktrees of one repository share their objects, and so their quarantine. */
function quarantineFor({ rescue }: Target, { repository }: Checkout): string {
  return join(
    rescue.scratch,
    `objects-${createHash('sha256').update(repository.commonDir).digest('hex').slice(0, 16)}`,
  );
}

/** The plan for a folder as it is now, before any site has been restored. */
export async function planInAdvance(target: Target): Promise<SitePlan> {
  const { site, rescue, unfinished, existingCheckout, besideOf, parent } = target;
  const owner = site.entry.history && (existingCheckout ? target : besideOf);
  if (owner !== target && !site.part) checks.requireEmpty(target);
  if (!owner) return planSite(target, null);

  const quarantine = quarantineFor(target, owner.checkout);
  const checkout = owner.checkout.withQuarantine(quarantine);
  if (unfinished?.rescue !== rescue.id && !site.part) await checks.requireSameHistory(owner, checkout);
  if (existingCheckout && !site.part) checks.requireNoOperation(target);
  try {
    await loadObjects(target, checkout);
  } catch (error) {
    // An inner site whose commits can't be had does not keep the others back. It fails again in its turn, and says why.
    if (parent) return planSite(target, null);
    throw error;
  }
  return { ...(await planSite(target, checkout)), quarantine };
}

function changesAnything({ target, refs, files }: SitePlan): boolean {
  const { existingCheckout, site } = target;
  const isMerging = existingCheckout && readStateFile(existingCheckout.repository, 'MERGE_HEAD') !== '';
  const movesRefs = refs !== null && (refs.updates.size > 0 || !isDeepStrictEqual(refs.from, refs.to));
  const touchesFiles = files.removals.length > 0 || files.steps.some(({ index }) => index === 'differs');
  return (
    site.parts.has('intent-to-add') ||
    movesRefs ||
    touchesFiles ||
    files.names.size > 0 ||
    Boolean(isMerging) !== site.parts.has('MERGE_HEAD')
  );
}

/**
 * For a folder that holds all of the incoming work. It may still have work of the superseded copy that was since
 * reverted, unstaged or left on another branch. Null when it has none, or has moved on by itself.
 */
export async function planTakingBack(target: Target): Promise<SitePlan | null> {
  const { superseded, existingCheckout } = target;
  if (superseded?.entry.head !== ((await existingCheckout?.head()) ?? null)) return null;
  const plan = await planInAdvance(target).catch((error: unknown) => {
    if (!(error instanceof Refusal)) throw error;
    return null;
  });
  return plan && changesAnything(plan) ? plan : null;
}
