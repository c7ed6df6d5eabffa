// Restores one site. After a kill at any point, a new plan can be made from what is there.
import { lstat, mkdir, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { Bytes } from '../../system/bytes';
import { toFault, whenAbsent } from '../../system/fault';
import { isInside, nearestRealPath } from '../../system/paths';
import { writeJournal } from './journal';
import { planSite, type SitePlan } from './plan';
import { Refusal } from './refusal';
import { addIntents, runFiles } from './run-files';
import { addRefs, moveHead, setMergeState } from './run-refs';
import { addLfsObjects, createCheckout, loadObjects, markShallow, releaseObjects } from './run-repository';
import type { Target } from './target';

export interface RunRequest {
  source?: string;
  /** No other site has been restored since the plan was made, so it still holds. */
  isCurrent: boolean;
  onFile: () => void;
}

/** The plan as it was carried out, with the names that the files really got. */
export interface SiteOutcome extends SitePlan {
  warnings?: string[];
}

/** The parent's files have been placed by now, and one of them may be a symlink on the way here. */
function requireDirectPath({ folder, parent }: Target): void {
  if (nearestRealPath(folder) !== folder) throw new Refusal('IN_THE_WAY', `${folder} is behind a symlink`);
  const parentGit = parent?.existingCheckout?.repository.commonDir;
  if (parentGit && isInside(parentGit, folder))
    throw new Refusal('IN_THE_WAY', `${folder} is in a git folder`);
}

function noteInJournal(
  { target: { folder, rescue, unfinished }, refs }: SitePlan,
  source?: string,
  isDone = false,
): void {
  const commits = [...(unfinished?.commits ?? []), ...(refs ? [refs.from.commit, refs.to.commit] : [])];
  writeJournal(folder, { rescue: rescue.id, source, isDone, commits: [...new Set(commits)] });
}

/** Makes the folder a checkout with the rescue's objects, and gives the plan that holds for it then. */
async function prepareCheckout(plan: SitePlan, { source, isCurrent }: RunRequest): Promise<SitePlan> {
  const { target, quarantine } = plan;
  const wasThere = target.existingCheckout !== null;
  if (wasThere && quarantine) noteInJournal(plan, source);
  await createCheckout(target);
  if (!wasThere) noteInJournal(plan, source);
  if (quarantine) await releaseObjects(quarantine, target.checkout);
  else await loadObjects(target, target.checkout);
  const isShallow = await markShallow(target);
  await addLfsObjects(target);
  return isCurrent && wasThere && !isShallow ? plan : planSite(target, target.checkout);
}

/** A clone, a fetch or a check that fails in a new folder leaves nothing behind. */
async function prepare(plan: SitePlan, request: RunRequest): Promise<SitePlan> {
  const { target } = plan;
  const dotGit = join(target.folder, '.git');
  const hadDotGit = await lstat(dotGit).then(() => true, whenAbsent(false));
  const firstMade = await mkdir(target.folder, { recursive: true });
  try {
    if (target.site.entry.history) return await prepareCheckout(plan, request);
    return request.isCurrent ? plan : await planSite(target, null);
  } catch (error) {
    if (!hadDotGit) await rm(dotGit, { recursive: true, force: true });
    for (let folder = target.folder; firstMade && isInside(firstMade, folder); folder = dirname(folder))
      await rmdir(folder).catch(toFault);
    throw error;
  }
}

/** Leaves the journal in place, for the caller to remove once every site is done. */
export async function runSite(planned: SitePlan, request: RunRequest): Promise<SiteOutcome> {
  requireDirectPath(planned.target);
  const plan = await prepare(planned, request);
  const { target, refs, files } = plan;
  noteInJournal(plan, request.source);
  if (refs) await addRefs(target, refs);
  const { names, warnings, savedMeanwhile } = await runFiles(target, files, request.onFile);
  if (refs) {
    await moveHead(target, refs);
    await addIntents(target);
    if (!target.site.part?.keepsMerge) setMergeState(target);
  }
  noteInJournal(plan, request.source, true);
  // The new index entries have no timestamps yet, and without them git reads each of those files at every status.
  if (refs)
    await target.checkout.git.attempt(['update-index', '-q', '--unmerged', '--refresh'], { timeoutMs: 0 });
  const gone = (paths: Bytes[]) => paths.filter((path) => !savedMeanwhile.has(path));
  const done = {
    names,
    removals: gone(files.removals),
    deleted: gone(files.deleted),
    replaced: gone(files.replaced),
  };
  const stayed = Array.from(
    savedMeanwhile,
    (path) => `${target.absolute(path)} was saved meanwhile, and stays as it is`,
  );
  return { ...plan, files: { ...files, ...done }, warnings: [...warnings, ...stayed] };
}
