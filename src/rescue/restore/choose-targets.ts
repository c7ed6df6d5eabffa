// Decides which folder each site of a rescue goes into.
import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import { findRepository } from '../../git/repository';
import { toText } from '../../system/bytes';
import { absolutePath, nearestRealPath } from '../../system/paths';
import { allHoldWork, holdsWork } from './already-there';
import { hasSameHistory } from './checks';
import type { Contents } from './contents';
import { layOut, type SiteLayout } from './layout';
import type { OpenedRescue } from './open';
import { Refusal } from './refusal';
import { entriesOf, Target } from './target';

export interface TargetRequest {
  /** The folder to restore into. Of several opened folders, each gets the part of the rescue that belongs to it. */
  into: readonly string[];
  /** Restores into a new worktree or folder beside one that has files. */
  beside?: boolean;
  /** A copy that the incoming work was carried on from, and that the caller keeps. What it holds may be replaced. */
  supersedes?: Contents;
  /** A work tree of the repository that the folder is to become a linked worktree of. */
  worktreeOf?: string;
  options: ScanOptions;
}

type NewTarget = (layout: SiteLayout, folder: string) => Target;

function withChildren(target: Target): Target[] {
  const { rescue, options, layout } = target;
  const childTarget = (child: SiteLayout) => {
    const [base, route] = child.inside ? [target, child.inside] : [target.parent, child.alongside];
    const folder = base && route ? join(base.folder, toText(route)) : `${target.folder}-${child.name}`;
    return new Target(rescue, options, child, folder, target);
  };
  return [target, ...layout.children.map(childTarget).flatMap(withChildren)];
}

/** Of several folders, the one that a site came from: by its commits, or by its name where it has none. */
async function matchingTarget(candidates: readonly Target[]): Promise<Target | undefined> {
  for (const target of candidates) {
    const { existingCheckout: checkout, site, folder, layout } = target;
    const matches =
      checkout && site.entry.history
        ? !checkout.hasNoIndex && (await hasSameHistory(checkout, site))
        : basename(folder) === layout.name;
    if (matches) return target;
  }
  return undefined;
}

/** The first of `FOLDER-restored`, `FOLDER-restored-2` and so on that is free, or that an earlier run began. */
async function targetBeside(main: Target, newTarget: NewTarget, number = 1): Promise<Target> {
  const target = newTarget(main.layout, `${main.folder}-restored${number > 1 ? `-${number}` : ''}`);
  if (main.existingCheckout && main.site.entry.history) target.besideOf = main;
  const { length } = entriesOf(target.folder);
  const wasBegun = target.unfinished !== null || (target.existingCheckout?.hasNoIndex && length === 1);
  const isUsable = length === 0 || wasBegun || (await holdsWork(target));
  return isUsable ? target : targetBeside(main, newTarget, number + 1);
}

/** Gives each target the site that had its place in the superseded copy. */
function pairWithSuperseded(targets: readonly Target[], copy: Contents): void {
  const layouts = new Map<Target | undefined, readonly SiteLayout[]>([[undefined, layOut(copy.manifest)]]);
  for (const target of targets) {
    const siblings = layouts.get(target.parent) ?? [];
    const { inside, name } = target.layout;
    const isOnlyRoot = !target.parent && siblings.length === 1;
    const match = siblings.find(
      (other) => isOnlyRoot || (inside ? other.inside === inside : other.name === name),
    );
    layouts.set(target, match?.children ?? []);
    target.superseded = copy.sites.find(({ entry }) => entry.folder === match?.entry.folder);
  }
}

/** Every site with its folder, parents first. */
export async function chooseTargets(rescue: OpenedRescue, request: TargetRequest): Promise<Target[]> {
  const newTarget: NewTarget = (layout, folder) => {
    if (existsSync(folder) && !statSync(folder).isDirectory())
      throw new Refusal('IN_THE_WAY', `${folder} is not a folder`);
    return new Target(rescue, request.options, layout, folder);
  };
  const layouts = layOut(rescue.manifest);
  const opened = request.into.map((folder) => nearestRealPath(absolutePath(folder)));
  const first = opened[0] as string;
  const spareParent = existsSync(join(first, '.git')) ? dirname(first) : first;
  const isExact = request.worktreeOf !== undefined || rescue.sites[0]?.part !== undefined;
  const targets: Target[] = [];
  for (const layout of layouts) {
    // A folder with files in a checkout stands for that checkout.
    const topOf = (folder: string) =>
      (layout.entry.history &&
        !isExact &&
        entriesOf(folder).length > 0 &&
        findRepository(folder)?.workTree) ||
      folder;
    const candidates = opened
      .filter((folder) => !targets.some((target) => target.folder === folder))
      .map((folder) => newTarget(layout, topOf(folder)));
    const isSingle = layouts.length === 1;
    const match = isSingle && candidates.length === 1 ? undefined : await matchingTarget(candidates);
    const main = match ?? newTarget(layout, isSingle ? topOf(first) : join(spareParent, layout.name));
    if (request.worktreeOf !== undefined && !main.existingCheckout)
      main.besideOf = newTarget(layout, request.worktreeOf);
    const goesBeside =
      request.beside && entriesOf(main.folder).length > 0 && !(await allHoldWork(withChildren(main)));
    targets.push(...withChildren(goesBeside ? await targetBeside(main, newTarget) : main));
  }
  if (request.supersedes) pairWithSuperseded(targets, request.supersedes);
  return targets;
}
