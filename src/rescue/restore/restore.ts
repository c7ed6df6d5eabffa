// Decides where each site of a rescue goes, and restores it there.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import { findRepository } from '../../git/repository';
import { requireRecentGit } from '../../git/version';
import type { RestoreResult, WorkCounts } from '../../results';
import { toText } from '../../system/bytes';
import { errorMessage } from '../../system/fault';
import { absolutePath, isInside, nearestExisting, nearestRealPath } from '../../system/paths';
import type { Progress } from '../rescue';
import type { Contents, RescuedSite } from './contents';
import type { OpenedRescue } from './open';
import { runSteps } from './run';
import { addWorktree } from './run-repository';
import { Refusal, SiteRun } from './site-run';
import { planRestore, type SitePlan } from './steps';
import { entriesOf, hasSameHistory, holdsWork, otherHistory, requireReady } from './target';
import { freeSpace, noRoom } from './unpack';
import { placeUnsaved } from './unsaved';

export interface RestoreRequest {
  /** The folder to restore into. Of several opened folders, each gets the part of the rescue that belongs to it. */
  into: readonly string[];
  /** Restores into a new worktree or folder beside one that has files. */
  beside?: boolean;
  dryRun?: boolean;
  /** Says where the rescue came from. `unfinishedRestore` gives it back if the restore is killed. */
  source?: string;
  /** A copy that the incoming work was carried on from, and that the caller keeps. What it holds may be replaced. */
  supersedes?: Contents;
  options: ScanOptions;
  onProgress?: (progress: Progress) => void;
}

/** One site, with the folder that it goes into. */
export interface Job {
  plan: SitePlan;
  run: SiteRun;
  /** The checkout that the folder is to become a linked worktree of. */
  besideOf?: SiteRun;
}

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

class Restore {
  readonly shared: SiteRun['shared'];
  private readonly sites: Map<string, RescuedSite>;

  constructor(
    private readonly rescue: OpenedRescue,
    private readonly request: RestoreRequest,
  ) {
    const { id, scratch, sites, gaps } = rescue;
    const progress = { step: 'Restoring', files: 0, totalFiles: summarize(rescue).counts.files, bytes: 0 };
    const onFile = () => request.onProgress?.({ ...progress, files: ++progress.files });
    this.shared = {
      id,
      source: request.source,
      scratch,
      git: request.options.git,
      report: { renamed: [], warnings: [...gaps] },
      onFile,
    };
    this.sites = new Map(sites.map((site) => [site.entry.folder, site]));
  }

  /** Every site, parents first. */
  async jobs(): Promise<Job[]> {
    const plans = planRestore(this.rescue.manifest);
    const opened = this.request.into.map((folder) => nearestRealPath(absolutePath(folder)));
    const jobs: Job[] = [];
    for (const plan of plans) {
      const taken = jobs.map(({ run }) => run.folder);
      const run = await this.outermostRun(
        plan,
        opened.filter((folder) => !taken.includes(folder)),
        plans.length > 1,
        opened[0] as string,
      );
      const inPlace = this.withChildren({ plan, run });
      const goesBeside =
        this.request.beside && entriesOf(run.folder).length > 0 && !(await this.isHeld(inPlace));
      jobs.push(...(goesBeside ? await this.besideJobs(plan, run) : inPlace));
    }
    return jobs;
  }

  async isHeld(jobs: readonly Job[]): Promise<boolean> {
    for (const { run } of jobs) if (!existsSync(run.folder) || !(await holdsWork(run))) return false;
    return true;
  }

  private runAt(plan: SitePlan, folder: string, parent?: SiteRun): SiteRun {
    // In a parent, a file that is in the way may yet go when the parent is restored.
    if (!parent && existsSync(folder) && !statSync(folder).isDirectory())
      throw new Refusal('IN_THE_WAY', `${folder} is not a folder`);
    return new SiteRun(this.sites.get(plan.entry.folder) as RescuedSite, folder, this.shared, parent);
  }

  private async outermostRun(
    plan: SitePlan,
    candidates: readonly string[],
    isOneOfSeveral: boolean,
    first: string,
  ): Promise<SiteRun> {
    // A folder with files in a checkout stands for that checkout.
    const topOf = (folder: string) =>
      (plan.entry.history && entriesOf(folder).length > 0 && findRepository(folder)?.workTree) || folder;
    const runs = candidates.map((folder) => this.runAt(plan, topOf(folder)));
    for (const run of runs.length > 1 || isOneOfSeveral ? runs : []) {
      const { existingCheckout: checkout, site } = run;
      const isOurs =
        checkout && site.entry.history
          ? !checkout.hasNoIndex && (await hasSameHistory(checkout, site, false))
          : basename(run.folder) === plan.name;
      if (isOurs) return run;
    }
    if (!isOneOfSeveral) return runs[0] as SiteRun;
    return this.runAt(plan, join(existsSync(join(first, '.git')) ? dirname(first) : first, plan.name));
  }

  private withChildren(job: Job): Job[] {
    const { plan, run } = job;
    const childJob = (child: SitePlan): Job => {
      const [base, route] = child.inside ? [run, child.inside] : [run.parent, child.alongside];
      const folder = base && route ? join(base.folder, toText(route)) : `${run.folder}-${child.name}`;
      return { plan: child, run: this.runAt(child, folder, run) };
    };
    return [job, ...plan.children.map(childJob).flatMap((child) => this.withChildren(child))];
  }

  /** The first of `FOLDER-restored`, `FOLDER-restored-2` and so on that is free, or that an earlier run began. */
  private async besideJobs(plan: SitePlan, main: SiteRun): Promise<Job[]> {
    const isCheckout = main.existingCheckout !== null && Boolean(plan.entry.history);
    if (isCheckout && !(await hasSameHistory(main.checkout, main.site, !this.request.dryRun)))
      throw otherHistory(main);
    for (let number = 1; ; number++) {
      const run = this.runAt(plan, `${main.folder}-restored${number > 1 ? `-${number}` : ''}`);
      const jobs = this.withChildren({ plan, run, besideOf: isCheckout ? main : undefined });
      const wasBegun =
        run.journal !== null || (run.existingCheckout?.hasNoIndex && entriesOf(run.folder).length === 1);
      if (entriesOf(run.folder).length === 0 || wasBegun || (await holdsWork(run))) return jobs;
    }
  }
}

async function requireRoom(jobs: readonly Job[], scratch: string): Promise<void> {
  const folder = nearestExisting((jobs[0] as Job).run.folder);
  const sizes = (kind: 'parts' | 'files') =>
    jobs.flatMap(({ run }) => [...run.site[kind].values()]).reduce((sum, { size }) => sum + size, 0);
  // On the disk that they were unpacked to, files are placed by hard links, which take no room.
  const needed = sizes('parts') + (statSync(folder).dev === statSync(scratch).dev ? 0 : sizes('files'));
  if (needed > (await freeSpace(folder))) throw noRoom(folder);
}

async function runJob({ plan, run, besideOf }: Job): Promise<void> {
  // The parent's files have been placed by now, and one of them may be a symlink on the way here.
  if (nearestRealPath(run.folder) !== run.folder)
    throw new Refusal('IN_THE_WAY', `${run.folder} is behind a symlink`);
  const parentGit = run.parent?.existingCheckout?.repository.commonDir;
  if (parentGit && isInside(parentGit, run.folder))
    throw new Refusal('IN_THE_WAY', `${run.folder} is in a git folder`);
  if (besideOf && !run.existingCheckout) await addWorktree(besideOf, run.folder);
  await runSteps(run, besideOf ? plan.steps.filter(({ kind }) => kind !== 'repository') : plan.steps);
  if (plan.entry.history) run.finish();
}

/** One site inside another that fails does not keep the others back. Resolves to whether all went well. */
async function runJobs(jobs: readonly Job[], { report, git }: SiteRun['shared']): Promise<boolean> {
  const failed = new Set<SiteRun | undefined>();
  for (const job of jobs) {
    const { run } = job;
    try {
      if (failed.has(run.parent)) throw new Error('the folder that it belongs to was not');
      await runJob(job);
    } catch (error) {
      if (git.signal?.aborted || (job === jobs[0] && !run.parent)) throw error;
      failed.add(run);
      report.warnings.push(`${run.folder} was not restored: ${errorMessage(error)}`);
    }
  }
  if (failed.size === 0) for (const { run } of jobs) run.finish();
  return failed.size === 0;
}

/** Whether the folders hold all of the rescue's work already. It changes nothing, and uses no network. */
export async function isAlreadyThere(
  rescue: OpenedRescue,
  request: Pick<RestoreRequest, 'into' | 'options'>,
): Promise<boolean> {
  const restore = new Restore(rescue, request);
  return restore.isHeld(await restore.jobs());
}

/** Restores a rescue by adding alone. Every folder is judged before the first change, so a refusal changes nothing. */
export async function restoreRescue(rescue: OpenedRescue, request: RestoreRequest): Promise<RestoreResult> {
  const { dryRun = false, options } = request;
  await requireRecentGit(options.git);
  const restore = new Restore(rescue, request);
  const jobs = await restore.jobs();
  const isHeld = await restore.isHeld(jobs);
  const due: Job[] = [];
  for (const job of isHeld ? [] : jobs) {
    if (job.plan.entry.history && (await holdsWork(job.run))) continue;
    await requireReady(job.run, job.plan, options, !dryRun);
    due.push(job);
  }
  if (due.length > 0) await requireRoom(due, rescue.scratch);
  const isWhole = dryRun || (await runJobs(due, restore.shared));

  const { renamed, warnings } = restore.shared.report;
  const leftOut = (rescue.manifest.leftOut ?? []).map(
    (path) => `${path} was ignored or excluded, and is not in the rescue`,
  );
  const sideFolder = jobs[0]?.run.sideFolder ?? join(request.into[0] as string, 'unsaved.rescued');
  return {
    outcome: isHeld ? 'already-there' : dryRun ? 'planned' : 'restored',
    folders: jobs.filter(({ plan }) => !plan.inside && !plan.alongside).map(({ run }) => run.folder),
    ...summarize(rescue),
    renamed,
    deleted: [],
    replaced: [],
    unsaved: await placeUnsaved(rescue, jobs, sideFolder, dryRun),
    complete: isWhole && jobs.every(({ plan: { entry } }) => entry.kind === 'folder' || entry.history),
    warnings: [
      ...warnings,
      ...rescue.manifest.warnings.map((warning) => `When the rescue was made: ${warning}`),
      ...leftOut,
    ],
  };
}
