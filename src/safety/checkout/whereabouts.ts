// Which checkout a folder belongs to, which folders hold that one, and where its copies go.
import { basename, dirname } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import { readHead } from '../../git/head';
import { perform } from '../../git/runner';
import { readIdentity } from '../../identity/workspace';
import type { DestinationAddress } from '../../place/config/values';
import type { WorkspaceIdentity } from '../../snapshot';
import { isInside } from '../../system/paths';
import {
  findFolder,
  foldersAt,
  knownFolderAt,
  saveFolder,
  type Chosen,
  type KnownFolder,
} from './known-folders';
import { Presence } from './presence';
import { checkoutTop, repositoryOf } from './top';
import { choiceOfEarlierRelease } from './upgrade';

export interface Whereabouts {
  /** The folder that paths in a copy start from: the top of the work tree, or a plain folder itself. */
  top: string;
  workspace: WorkspaceIdentity;
  folder: KnownFolder;
  /** The known folders around it, whose copies hold it too, the nearest first. */
  holders: KnownFolder[];
  /** For a linked worktree, the main one, if that is known. */
  main?: KnownFolder;
}

export function holdersOf(path: string, options: ScanOptions): KnownFolder[] {
  const parent = dirname(path);
  if (parent === path) return [];
  const known = knownFolderAt(parent, options);
  return [...(known ? [known] : []), ...holdersOf(parent, options)];
}

function mainWorktreeOf(top: string, options: ScanOptions): KnownFolder | undefined {
  const { gitDir, commonDir = '' } = repositoryOf(top) ?? {};
  const isLinked = gitDir !== commonDir && basename(commonDir) === '.git';
  return isLinked ? knownFolderAt(dirname(commonDir), options) : undefined;
}

/** `root` is a real path, and need not exist. Nothing is written. */
export async function locate(root: string, options: ScanOptions): Promise<Whereabouts> {
  const { place, git } = options;
  const top = checkoutTop(root, place);
  const head = await perform(readHead(top, git.env), git);
  const { id, name, source } = (await perform(readIdentity(top, head, false), git)).workspace;
  const folder = await findFolder(top, source === 'remote' ? id : null, options);
  if (foldersAt(top, git.env).length === 0) folder.chosen ??= choiceOfEarlierRelease(top, git.env);
  return {
    top,
    workspace: { id, name },
    folder,
    holders: holdersOf(top, options),
    main: mainWorktreeOf(top, options),
  };
}

/** The folders from which a checkout takes its destination and its copier. The first that has one counts. */
export const relativesOf = ({ folder, main, holders }: Whereabouts): KnownFolder[] => [
  folder,
  ...(main ? [main] : []),
  ...holders,
];

/** A folder that is started covers all that is in it, also a project that was stopped before. */
export function chosenFor(where: Whereabouts): Chosen | undefined {
  const choices = relativesOf(where).flatMap(({ chosen }) => chosen ?? []);
  const isOverruled = ({ isStopped, at = 0 }: Chosen) =>
    isStopped && choices.some((other) => other.isOn && Number(other.at) > at);
  return choices.find((chosen) => !isOverruled(chosen));
}

/** Whether a window, a watcher or a background copier is at work on a checkout, or on a folder that holds it. */
export const isBeingCopied = ({ folder, holders }: Whereabouts, { git }: ScanOptions): boolean =>
  [folder, ...holders].some((one) => new Presence(one, git.env).living().length > 0);

/** Where a checkout's copies go when a command names no place. A hook takes only one that is still on. */
export function knownAddress(
  where: Whereabouts,
  options: ScanOptions,
  mustBeOn = false,
): DestinationAddress | undefined {
  const chosen = chosenFor(where);
  const remembered = chosen && (chosen.isOn || !mustBeOn) ? chosen.address : undefined;
  const isInUse = chosen?.isOn && isBeingCopied(where, options);
  return isInUse ? remembered : (options.place.facts.declared.safetyCopies.to ?? remembered);
}

/** A repository that holds the home folder does not count, since all of a person's files are in it. */
export const isWorkTree = (top: string, { place }: ScanOptions): boolean =>
  repositoryOf(top)?.workTree === top && !isInside(top, place.facts.home.path);

/**
 * The folder that a hook copies when it runs in a checkout. A git work tree needs no set-up. Another folder is copied
 * only once it has been started or copied, or as a part of such a one.
 */
export function hookedCheckout(where: Whereabouts, options: ScanOptions): string | undefined {
  const { place, git } = options;
  if (chosenFor(where)?.isStopped && !place.facts.declared.safetyCopies.to) return undefined;
  const isKnown = where.folder.chosen !== undefined || foldersAt(where.top, git.env).length > 0;
  return isKnown || isWorkTree(where.top, options)
    ? where.top
    : where.holders.find(({ chosen }) => chosen)?.path;
}

/** No command can reach the user's computer, so the last destination that one can reach stays on record. */
export function choose(
  folder: KnownFolder,
  { git }: ScanOptions,
  address: DestinationAddress,
  flags?: Chosen['flags'],
): void {
  const isReached = address.kind !== 'computer';
  saveFolder(
    folder,
    git.env,
    isReached
      ? { address, isOn: true, flags, at: Date.now() }
      : { ...folder.chosen, isOn: false, isStopped: false },
  );
}

export function stopCopying(folder: KnownFolder, { git }: ScanOptions, chosen = folder.chosen): void {
  saveFolder(folder, git.env, { ...chosen, isOn: false, isStopped: true, at: Date.now() });
}
