/** The public shapes of what the command prints as JSON and the library returns. Fields are added, never removed. */

import type { Snapshot } from './snapshot';

export interface CommitAtRisk {
  id: string;
  subject: string;
  /** The branch or tag that reaches it, or the stash's name. */
  source: string;
  /** No fetch refspec covers its branch, so it can't be told whether it was pushed. */
  unsure?: true;
}

export interface FolderAtRisk {
  path: string;
  kind: 'repository' | 'submodule' | 'worktree' | 'nested' | 'folder';
  files: { path: string; state: 'modified' | 'staged' | 'conflicted' | 'deleted' | 'untracked' }[];
  /** Small ignored files that look hand-made. Not counted. */
  ignored: string[];
  /** All ignored files and folders but dependencies and build output. Not counted. */
  ignoredData: { path: string; bytes: number }[];
  stashes: CommitAtRisk[];
  commits: CommitAtRisk[];
  /** Commits that were evidently fetched. Not counted. */
  probablyPushed: CommitAtRisk[];
}

export interface WorkAtRisk {
  count: number;
  /** False when something could not be looked at. A count of 0 then proves nothing. */
  complete: boolean;
  folders: FolderAtRisk[];
  problems: string[];
}

export interface SnapshotWithRisk extends Snapshot {
  atRisk: WorkAtRisk;
}

export interface WorkCounts {
  files: number;
  unsaved: number;
  commits: number;
  stashes: number;
}

export interface RescueResult {
  output: string;
  bytes: number;
  counts: WorkCounts;
  /** No work that was asked for is missing or out of date. */
  complete: boolean;
  /** Everything that is missing from the rescue or may be out of date in it, and what else to know. */
  warnings: string[];
  /** Ignored files that look hand-made and were not asked for. */
  ignoredLeftOut: string[];
  /** All else that stayed behind by choice: other ignored data, and what was excluded. */
  otherLeftOut: string[];
}

export interface RestoreResult {
  /** `planned` is a dry run. */
  outcome: 'restored' | 'already-there' | 'planned';
  /** The folders that hold the work. */
  folders: string[];
  /** When the rescue was made, in ISO 8601. */
  createdAt: string;
  /** The branch that the work is on now. */
  branch: string | null;
  /** What the restore brought. With `already-there`, what the rescue holds. */
  counts: WorkCounts;
  /** Branches, tags and files that came back under another name, since theirs was taken. */
  renamed: { from: string; to: string }[];
  /** The files that were removed, since the rescued work does not have them. */
  deleted: string[];
  /** The files whose uncommitted content was replaced or removed. A pinned safety copy holds that content. */
  replaced: string[];
  /** Where the text of each unsaved editor was put. `target` is the restored file that it was editing. */
  unsaved: { name: string; file: string; target: string | null }[];
  /** False when a part of the rescue could not be restored. */
  complete: boolean;
  /** What did not come back. */
  warnings: string[];
  /** The local copy from just before, whose step takes the restore back. */
  before?: string;
  /** With `already-there`, the files that are not as in the copy, though all its work is here. */
  differs?: string[];
}

/** What changed right after a copy. */
export interface StepEffect {
  /** Null where nothing is known of what made the changes. */
  cause: 'command' | 'restore' | 'undo' | null;
  /** The first 50 of its paths. */
  paths: string[];
  /** How many files it changed, added and deleted. */
  changed: number;
  added: number;
  deleted: number;
  movedHead: boolean;
  /** How many branches, tags and stashes it moved or dropped. */
  movedRefs: number;
  lost: { files: number; lines: number; commits: number; stashes: number };
}

/** One safety copy. What a copy says of itself is null where it is damaged, encrypted to another key, or in the old layout. */
export interface HistoryRow {
  name: string;
  /** Short for `name`. Every command takes either. */
  id: string;
  /** In ISO 8601. */
  createdAt: string;
  thisWorkspace: boolean;
  /** Its checkout's work is pushed, was restored elsewhere, or was dismissed. */
  settled: boolean;
  complete: boolean;
  /** The same for all copies of one checkout. */
  series: string;
  owner: string | null;
  project: string | null;
  place: string | null;
  folder: string | null;
  branch: string | null;
  counts: WorkCounts | null;
  /** The first 50 paths that differ from the copy before, and how many there are. */
  changed: string[];
  changedCount: number;
  /** What an agent ran right after it. Only the machine that made the copy knows. */
  then: { agent: string; session: string | null; tool: string | null; command: string | null } | null;
  step: StepEffect | null;
  pinned: boolean;
  /** What was lost right after it, whether that was little, and whether it has been undone. */
  lost: string[];
  minor: boolean;
  undone: boolean;
  /** The first few things that it should hold, and does not. */
  gaps: string[];
  problem: 'damaged' | 'encrypted' | null;
}

/** What `restore --only` did. Paths start at the checkout's top. */
export interface FilesResult extends Pick<
  RestoreResult,
  'outcome' | 'createdAt' | 'renamed' | 'unsaved' | 'warnings' | 'before'
> {
  copy: string;
  /** The files that are back in place, and those of them that took another version's place. */
  restored: string[];
  replaced: string[];
  /** The files that were removed: those whose deletion is back, and those that the step made. */
  deleted: string[];
  /** The files that the copy does not have, and that stay. */
  left: string[];
  /** The refs that keep the commits which HEAD has left. */
  keptAs?: string[];
  /** The commits and stashes that are back, in words. */
  refs: string[];
}

export interface UndoResult extends FilesResult {
  /** Files that changed along with the loss, and stay because that may have been done by hand. Naming the copy takes them back too. */
  sameStep?: string[];
  /** The losses that are still not undone, the latest first. */
  otherLosses: { copy: string; id: string; lostAt: string; lost: string[]; minor: boolean }[];
}

export interface ForgetResult {
  forgotten: string[];
  /** The files whose very content is still in other copies. */
  remaining: string[];
  /** The destination is a host that may keep deleted objects. */
  mayLinger: boolean;
}

export interface CopiesStatus {
  /** A window, a watcher or a background copier is at work on this checkout. */
  copying: boolean;
  destination: string | null;
  encrypted: boolean;
  lastCopyAt: string | null;
  /** All work is pushed or copied. Null when that can't be told. */
  current: boolean | null;
  /** What is neither, in sentences. */
  uncovered: string[];
  /** What git ignores and no destination holds. It does not count against `current`. */
  ignored: { path: string; bytes: number }[];
  /** The work of other checkouts that waits to be restored. */
  waiting: HistoryRow[];
  /** What this owner's copies take at the destination. */
  bytes: number;
  problems: string[];
}
