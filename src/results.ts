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
  /** The branch that was checked out then. */
  branch: string | null;
  /** What the rescue holds. */
  counts: WorkCounts;
  /** Branches, tags and files that came back under another name, since theirs was taken. */
  renamed: { from: string; to: string }[];
  /** The files that were removed, since the rescued work had deleted them. */
  deleted: string[];
  /** The files whose uncommitted content was replaced or removed. A pinned safety copy holds that content. */
  replaced: string[];
  /** Where the text of each unsaved editor was put. `target` is the restored file that it was editing. */
  unsaved: { name: string; file: string; target: string | null }[];
  /** False when a part of the rescue could not be restored. */
  complete: boolean;
  /** What did not come back. */
  warnings: string[];
}
