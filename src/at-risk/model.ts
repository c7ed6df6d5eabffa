import type { Repository } from '../git/repository';
import type { Operation } from '../snapshot';
import type { Bytes } from '../system/bytes';
import type { Warning } from '../system/warning';

export const GITLINK = '160000';

export type FileState = 'modified' | 'staged' | 'conflicted' | 'deleted' | 'untracked';

export interface IndexEntry {
  mode: string;
  id: string;
  stage: number;
}

export interface ChangedFile {
  /** Relative to the site, with forward slashes. */
  path: Bytes;
  state: FileState;
  /** There is a file or symlink to copy. */
  onDisk: boolean;
  /** A checkout of HEAD would put something else at this path. */
  replacesHead: boolean;
  /** What the index holds, where that differs from HEAD. Empty for a staged deletion. */
  index?: IndexEntry[];
  /** Git's mode for what is on disk; all zeros when nothing is. */
  mode?: string;
  /** The mode in the index, for an entry that `git add -N` made. */
  intendedMode?: string;
  /** Staged, but left off the disk by a sparse checkout. */
  onlyInIndex?: boolean;
  /** An ignored file that goes with another, as a database's log does. No list showed it, so it is not counted. */
  isCompanion?: boolean;
}

/** An ignored file or folder that is no dependency and no product of a build. */
export interface IgnoredData {
  path: Bytes;
  isFolder: boolean;
  bytes: number;
  /** The folder is too large to add up, so it holds more than `bytes`. */
  atLeast: boolean;
  /** The files in the folder that are named like a database. */
  databases?: Bytes[];
}

export interface Commit {
  id: string;
  subject: string;
  /** The branch or tag that reaches it, or the stash's name. */
  source: string;
  /** No fetch refspec covers its branch, so a push would leave no trace here. */
  unsure?: true;
}

export interface Ref {
  name: Bytes;
  id: string;
  /** Differs from `id` for an annotated tag. */
  target: string;
  /** The tag objects between the name and its target. */
  tags: string[];
  /** A tag can also name a blob or a tree, and nothing tells whether a remote has that. */
  isCommit: boolean;
}

export interface Remote {
  name: string;
  /** As stored, so it may hold a credential. */
  url: string;
  refspecs: string[];
  /** It is a folder that is lost along with the workspace, so what it has is not safe. */
  isLost: boolean;
}

export interface RemoteAnswer {
  /** Commits that a remote has. */
  has: string[];
  /** The remote-tracking refs that the answer overrules, for as long as they don't move. */
  outdated: Set<string>;
  /** Every remote answered. */
  isWhole: boolean;
  /** This clone has all the history that the remotes named, so any other commit is certainly not on them. */
  isExact: boolean;
  /** The commits that were there when the remotes were asked, and that the answer is therefore about. */
  about: ReadonlySet<string>;
}

export interface SiteRepository {
  repository: Repository;
  head: string | null;
  /** Null when HEAD is detached. */
  headRef: Bytes | null;
  operation: Operation | null;
  /** Worktrees share branches, tags and stashes. The first one found answers for them. */
  ownsRefs: boolean;
  /** Every local branch and tag, pushed or not. */
  refs: Ref[];
  /** The remote-tracking refs of remotes that outlast the workspace. */
  trackingRefs: Ref[];
  remotes: Remote[];
  /** The folders of all the repository's work trees, and the branches that the others have checked out. */
  worktrees: string[];
  busyRefs: string[];
  /** The folders of loose refs, shallowest first. */
  refFolders: string[];
  /** The detached HEADs of worktrees that are gone. */
  strandedHeads: string[];
  /** Commits that only an operation in progress, another tool or the parent repository still names. */
  unreferenced: string[];
  /** Commits that a remote has said it has. This clone may have lost some of them since. */
  confirmed?: string[];
}

export interface SiteFiles {
  files: ChangedFile[];
  /** Small ignored files that look hand-made. */
  ignored: Bytes[];
  data: IgnoredData[];
  /** The folders that are not looked into for work: ignored ones and dependencies. */
  passedOver: Bytes[];
}

/** One place that can hold work: a checkout, or a folder that is no repository. */
export interface Site extends SiteFiles {
  path: string;
  kind: 'repository' | 'submodule' | 'worktree' | 'nested' | 'folder';
  parent: Site | null;
  /** Its entry in the parent's `.gitmodules`. */
  submodule?: { name: string; url: string };
  git?: SiteRepository;
  /** In a repository that holds the home folder, the only folders whose untracked files are looked at. */
  scope?: Bytes[];
  /** Newest first. */
  stashes: Commit[];
  commits: Commit[];
  /** Commits that no remote-tracking ref reaches, but that were evidently fetched. */
  probablyPushed: Commit[];
}

/** What one look at some folders found. */
export interface Scan {
  /** The real paths of the folders. */
  roots: string[];
  /** Parents come before their children. */
  sites: Site[];
  /** What could not be looked at. With any, "nothing at risk" can't be claimed. */
  problems: Warning[];
  /** The remotes were asked for it. */
  isVerified?: boolean;
}

export function untrackedFile(path: Bytes): ChangedFile {
  return { path, state: 'untracked', onDisk: true, replacesHead: false };
}

export function countOf({ files, commits, stashes }: Site): number {
  return files.length + commits.length + stashes.length;
}
