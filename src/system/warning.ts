export type WarningKind =
  /** Something could not be looked at, so there may be work that is not listed. */
  | 'unchecked'
  /** Work was found, and is not in the rescue. */
  | 'missing'
  /** Work changed while the rescue was made, so its copy may be out of date. */
  | 'changed'
  /** Work was left out to keep to a size limit. */
  | 'too-big'
  /** A folder has more new files than a safety copy takes. */
  | 'too-many'
  /** A path or a glob that was asked for names no file. */
  | 'unmatched'
  /** The destination of a safety copy has no room for it. */
  | 'no-room'
  /** A large file is copied in its own turn, so that small edits need not wait for it. */
  | 'waiting'
  /** The writer of a safety copy was not asked to look at it, so an earlier version stands in for it. */
  | 'carried'
  /** A file that no commit has looks like a secret, so it is not copied unasked. */
  | 'new-secret'
  /** The same for an edit of a tracked file, an unsaved editor or a stash. */
  | 'secret'
  /** An unsaved editor or a stash holds a file that git ignores. */
  | 'ignored'
  /** It lies outside the opened folder, so it is not copied unasked. */
  | 'outside'
  /** Nothing is missing, but there is something to know. */
  | 'note';

export interface Warning {
  kind: WarningKind;
  /** The file or folder that it is about. */
  path: string;
  sentence: string;
}

/** `predicate` completes a sentence that starts with the path. */
export function warningAbout(path: string, kind: WarningKind, predicate: string): Warning {
  return { kind, path, sentence: `${path} ${predicate}` };
}

export function sentencesOf(warnings: readonly Warning[]): string[] {
  return warnings.map(({ sentence }) => sentence);
}
