// The names that the command and RESTORE.md both give to what they make.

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
