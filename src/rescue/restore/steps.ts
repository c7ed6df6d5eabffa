// The steps that RESTORE.md prints as shell commands, and the names that it shares with the command.
import type { Bytes } from '../../system/bytes';
import { decodeName, MERGE_FILES, PATH_LISTS, type ManifestHistory } from '../manifest';
import type { SiteLayout } from './layout';

/** What comes after `refs/heads/` or `refs/tags/` when a name is taken, in the order in which they are tried. */
export const NAME_PREFIXES = [
  '',
  'rescued/',
  ...[2, 3, 4, 5, 6, 7, 8, 9].map((number) => `rescued-${number}/`),
];
/** What is added to a file's name while that name is taken. */
export const FILE_SUFFIX = '.rescued';
/** A clone is made under this name in its own folder, and counts only once its `.git` has been moved out. */
export const CLONE_DRAFT = '.run-context-clone.partial';

export type Step =
  /** Unless the folder is a checkout already, makes it one: a clone with nothing checked out, or a new repository. */
  | ({ kind: 'repository'; isClone: boolean; submodulePath: Bytes | null } & Pick<
      ManifestHistory,
      'idLength' | 'remotes' | 'cloneFrom'
    >)
  /** The same for a linked worktree of the parent. */
  | { kind: 'worktree' }
  /** Asks the remotes for the pushed commits that the work builds on, where the checkout lacks them. */
  | { kind: 'fetch'; needed: string[]; urls: string[] }
  | { kind: 'objects'; hasBundle: boolean; hasPack: boolean; hasLfs: boolean; shallow: string[] }
  /** Adds branches and tags. One moves only forward, and takes another name where it can't. */
  | { kind: 'refs' }
  /** Gives a ref to each commit that is on no branch. */
  | { kind: 'keep'; commits: string[] }
  /** Adds the stashes that the checkout lacks, oldest first. */
  | { kind: 'stashes'; stashes: ManifestHistory['stashes'] }
  /** Moves HEAD, the index and the tracked files. The files in `skipped` lists are not written: they were changed. */
  | { kind: 'checkout'; head: string | null; branch: Bytes | null; hasChanges: boolean; skipped: string[] }
  | { kind: 'stage'; hasIndexOnly: boolean }
  /** Puts the plain copies in place, never over another file. */
  | { kind: 'files'; hasFiles: boolean; rawNames: Bytes[]; privateFolders: Bytes[] }
  | { kind: 'intents'; hasList: boolean; outdated: { path: Bytes; mode: string }[] }
  | { kind: 'merge'; parts: string[] };

export function hasUncommittedWork({ parts }: SiteLayout): boolean {
  return ['files', 'raw-names', 'staged', ...PATH_LISTS, ...MERGE_FILES].some((name) => parts.has(name));
}

function historySteps(layout: SiteLayout, history: ManifestHistory): Step[] {
  const { entry, parts, isLinked } = layout;
  const { idLength, remotes, cloneFrom, needed, shallow, stashes, unreferenced, branch } = history;
  const submodulePath = entry.kind === 'submodule' && entry.inside ? decodeName(entry.inside) : null;
  const objects = {
    hasBundle: parts.has('commits.bundle'),
    hasPack: parts.has('objects.pack'),
    hasLfs: parts.has('lfs'),
  };
  const steps: (Step | false)[] = [
    isLinked
      ? { kind: 'worktree' }
      : { kind: 'repository', isClone: entry.remote !== null, submodulePath, idLength, remotes, cloneFrom },
    needed.length > 0 && { kind: 'fetch', needed, urls: remotes.map(({ url }) => url) },
    { kind: 'objects', ...objects, shallow },
    parts.has('refs') && { kind: 'refs' },
    unreferenced.length > 0 && { kind: 'keep', commits: unreferenced },
    stashes.length > 0 && { kind: 'stashes', stashes: stashes.toReversed() },
    {
      kind: 'checkout',
      head: entry.head,
      branch: branch === null ? null : decodeName(branch),
      hasChanges: hasUncommittedWork(layout),
      skipped: ['deleted', 'replaced', 'only-in-index'].filter((name) => parts.has(name)),
    },
    parts.has('staged') && { kind: 'stage', hasIndexOnly: parts.has('only-in-index') },
  ];
  return steps.filter((step) => step !== false);
}

export function stepsOf(layout: SiteLayout): Step[] {
  const { entry, parts } = layout;
  const { history, rawNames = [], privateFolders = [] } = entry;
  const files: Step = {
    kind: 'files',
    hasFiles: parts.has('files'),
    rawNames: rawNames.map(decodeName),
    privateFolders: privateFolders.map(decodeName),
  };
  if (!history) return [files];
  const outdated = history.outdatedIntents.map(({ path, mode }) => ({ path: decodeName(path), mode }));
  return [
    ...historySteps(layout, history),
    files,
    { kind: 'intents', hasList: parts.has('intent-to-add'), outdated },
    { kind: 'merge', parts: MERGE_FILES.filter((name) => parts.has(name)) },
  ];
}
