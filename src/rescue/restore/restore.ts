// A restore from end to end: choose the folders, plan and check them all, and only then change them.
import { join } from 'node:path';
import { requireRecentGit } from '../../git/version';
import type { RestoreResult, WorkCounts } from '../../results';
import { errorMessage } from '../../system/fault';
import type { Progress } from '../rescue';
import { allHoldWork, holdsWork } from './already-there';
import { requireRoom } from './checks';
import { chooseTargets, type TargetRequest } from './choose-targets';
import type { Contents, RescuedSite } from './contents';
import { removeJournal } from './journal';
import type { OpenedRescue } from './open';
import { planInAdvance, planTakingBack, type SitePlan } from './plan';
import { shortName } from './plan-refs';
import { runSite, type SiteOutcome } from './run';
import type { Target } from './target';
import { placeUnsaved } from './unsaved';

export interface RestoreRequest extends TargetRequest {
  dryRun?: boolean;
  /** Says where the rescue came from. `unfinishedRestore` gives it back if the restore is killed. */
  source?: string;
  onProgress?: (progress: Progress) => void;
}

/** What a rescue holds. */
export function summarize({
  manifest,
  sites,
  unsaved,
}: Contents): Pick<RestoreResult, 'createdAt' | 'branch' | 'counts'> {
  const total = (count: (site: RescuedSite) => number) => sites.reduce((sum, site) => sum + count(site), 0);
  // An older file does not count its commits, so each branch in its bundle stands for one.
  const counts: WorkCounts = manifest.counts ?? {
    files: total(({ files }) => files.size),
    unsaved: unsaved.length,
    commits: total(({ bundle }) => bundle.tips.filter(({ name }) => name.startsWith('refs/heads/')).length),
    stashes: total(({ entry }) => entry.history?.stashes.length ?? 0),
  };
  return {
    createdAt: manifest.createdAt,
    branch: sites[0]?.entry.headRef?.replace(/^refs\/heads\//, '') ?? null,
    counts,
  };
}

/** A bundle can hold pushed commits too, and a site files that no list showed, so no count exceeds the rescue's own. */
function countChanges(held: WorkCounts, outcomes: readonly SiteOutcome[]): WorkCounts {
  const total = (most: number, count: (outcome: SiteOutcome) => number) =>
    Math.min(
      most,
      outcomes.reduce((sum, outcome) => sum + count(outcome), 0),
    );
  return {
    files: total(held.files, ({ files }) => files.count),
    unsaved: held.unsaved,
    commits: total(
      held.commits,
      ({ refs, target }) => refs?.count ?? (target.site.entry.history ? Infinity : 0),
    ),
    stashes: total(
      held.stashes,
      ({ refs, target }) => (refs ?? target.site.entry.history)?.stashes.length ?? 0,
    ),
  };
}

function describeChanges(rescue: Contents, outcomes: readonly SiteOutcome[]) {
  const held = summarize(rescue);
  const head = outcomes.find(({ target }) => target.site === rescue.sites[0])?.refs?.to.branch;
  const renamedFiles = ({ target, files }: SiteOutcome) =>
    [...files.names]
      .filter(([from, to]) => from !== to)
      .map(([from, to]) => ({ from: target.absolute(from), to: target.absolute(to) }));
  const paths = (list: 'deleted' | 'replaced') =>
    outcomes.flatMap(({ target, files }) => files[list].map((path) => target.absolute(path)));
  return {
    ...held,
    branch: head ? shortName(head) : held.branch,
    counts: outcomes.length > 0 ? countChanges(held.counts, outcomes) : held.counts,
    renamed: outcomes.flatMap((outcome) => [...(outcome.refs?.renamed ?? []), ...renamedFiles(outcome)]),
    deleted: paths('deleted'),
    replaced: paths('replaced'),
  };
}

/** The plans for the folders that lack their work. */
async function planAll(targets: readonly Target[], allAreHeld: boolean): Promise<SitePlan[]> {
  const plans: SitePlan[] = [];
  for (const target of targets) {
    const { site, unfinished, rescue } = target;
    if (unfinished?.isDone && unfinished.rescue === rescue.id) continue;
    // Any folder holds a plain site with no files, and must still be empty for the sites inside it.
    const hasWork = Boolean(site.entry.history) || site.files.size > 0;
    const isHeld = allAreHeld || (hasWork && (await holdsWork(target)));
    const plan = await (isHeld ? planTakingBack : planInAdvance)(target);
    if (plan) plans.push(plan);
  }
  await requireRoom(plans.map(({ target, bytes }) => ({ folder: target.folder, bytes })));
  return plans;
}

/** A site inside another that fails does not keep the others back. `failures` says why each did. */
async function runAll(
  targets: readonly Target[],
  plans: readonly SitePlan[],
  { source, onProgress, options }: RestoreRequest,
) {
  const totalFiles = plans.reduce((sum, { target }) => sum + target.site.files.size, 0);
  let files = 0;
  const onFile = () => onProgress?.({ step: 'Restoring', files: ++files, totalFiles, bytes: 0 });
  const [outcomes, failures] = [[] as SiteOutcome[], new Map<Target | undefined, string>()];
  for (const plan of plans) {
    const { target } = plan;
    try {
      if (failures.has(target.parent)) throw new Error('the folder that it belongs to was not');
      outcomes.push(await runSite(plan, { source, onFile, isCurrent: plan === plans[0] }));
    } catch (error) {
      if (options.git.signal?.aborted || (plan === plans[0] && !target.parent)) throw error;
      failures.set(target, `${target.folder} was not restored: ${errorMessage(error)}`);
    }
  }
  for (const target of targets.toReversed()) if (!failures.has(target)) removeJournal(target.folder);
  return { outcomes, failures: [...failures.values()] };
}

/** Whether the folders hold all of the rescue's work already. It changes nothing, and uses no network. */
export async function isAlreadyThere(
  rescue: OpenedRescue,
  request: Pick<RestoreRequest, 'into' | 'options'>,
): Promise<boolean> {
  return allHoldWork(await chooseTargets(rescue, request));
}

/** Every folder is planned and checked before the first change, so a refusal changes nothing. */
export async function restoreRescue(rescue: OpenedRescue, request: RestoreRequest): Promise<RestoreResult> {
  const { dryRun = false, options } = request;
  await requireRecentGit(options.git);
  const targets = await chooseTargets(rescue, request);
  const isHeld = await allHoldWork(targets);
  const plans = await planAll(targets, isHeld);
  const { outcomes, failures } = dryRun
    ? { outcomes: plans as SiteOutcome[], failures: [] }
    : await runAll(targets, plans, request);

  const { warnings, leftOut = [] } = rescue.manifest;
  const sideFolder = targets[0]?.sideFolder ?? join(request.into[0] as string, 'unsaved.rescued');
  return {
    outcome: isHeld && plans.length === 0 ? 'already-there' : dryRun ? 'planned' : 'restored',
    folders: targets.filter(({ layout }) => !layout.inside && !layout.alongside).map(({ folder }) => folder),
    ...describeChanges(rescue, outcomes),
    unsaved: await placeUnsaved(rescue, targets, sideFolder, dryRun),
    complete:
      failures.length === 0 &&
      targets.every(({ site: { entry } }) => entry.kind === 'folder' || entry.history),
    warnings: [
      ...rescue.gaps,
      ...outcomes.flatMap((outcome) => [...(outcome.refs?.warnings ?? []), ...(outcome.warnings ?? [])]),
      ...failures,
      ...warnings.map((warning) => `When the rescue was made: ${warning}`),
      ...leftOut.map((path) => `${path} was ignored or excluded, and is not in the rescue`),
    ],
  };
}

/** Restores the part of a rescue's one site that it names. Resolves to what was done, or would be. */
export async function restorePart(rescue: OpenedRescue, request: RestoreRequest): Promise<SiteOutcome> {
  await requireRecentGit(request.options.git);
  const targets = await chooseTargets(rescue, request);
  const plan = await planInAdvance(targets[0] as Target);
  await requireRoom([{ folder: plan.target.folder, bytes: plan.bytes }]);
  return request.dryRun ? plan : ((await runAll(targets, [plan], request)).outcomes[0] as SiteOutcome);
}
