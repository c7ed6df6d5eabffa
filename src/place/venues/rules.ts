// Says whether a venue's rule applies to a path.
import { posix, win32 } from 'node:path';
import { isInside } from '../../system/paths';
import type { Facts } from '../facts';
import type { Question } from '../question';
import { holds } from './detect';
import type { Rule, VariableFolder } from './venue';

function foldersOf(under: string, { roots, home }: Facts): string[] {
  if (under === 'workspace') return [...roots.values()].map(({ path }) => path);
  return [under === 'home' ? home.path : under];
}

/** Empty when the variable names no folder, or one that the job's owner put in place of the scheduler's. */
function folderIn({ variable, namedAfter }: VariableFolder, facts: Facts): string {
  const folder = facts.variable(variable) ?? '';
  const jobNumber = (namedAfter && /^\d+/.exec(facts.variable(namedAfter) ?? '')?.[0]) ?? '';
  const paths = facts.platform === 'win32' ? win32 : posix;
  return paths.isAbsolute(folder) && folder.includes(jobNumber) ? facts.resolve(paths.resolve(folder)) : '';
}

export function applies(rule: Rule, { facts, path, mount, line }: Question): boolean {
  const { under, underVariable, on, boundFrom, when } = rule;
  const holdsPath = (folder: string) => isInside(folder, path, facts.platform);
  return (
    (!under || foldersOf(under, facts).some(holdsPath)) &&
    (!underVariable || holdsPath(folderIn(underVariable, facts))) &&
    (!on || (mount !== null && on.includes(mount.kind))) &&
    (!boundFrom || (line !== undefined && `${line.root}/`.includes(`/${boundFrom}/`))) &&
    (!when || holds(when, facts))
  );
}

/** The folders that a rule is limited to. */
export function foldersOfRule({ under, underVariable }: Rule, facts: Facts): string[] {
  return [
    ...(under ? foldersOf(under, facts) : []),
    ...(underVariable ? [folderIn(underVariable, facts)] : []),
  ];
}
