// The tests that run again with the oldest git. Between them, they run each git command and option of the product.
import fs from 'node:fs';
import path from 'node:path';
import { PROJECT } from './tools';

/** Scans and rescues read what git prints in each kind of repository, so these files run whole. */
const WHOLE_FILES = ['at-risk', 'at-risk-history', 'rescue'];

/** By file, words from the title of each test that adds a command or an option to those. */
const SINGLE_TESTS = {
  'destination-git-host': ['is reached with a token', 'is asked for our refs alone'],
  'rescue-edges': ['the one branch that a shallow clone fetched', "keeps a submodule's commits after"],
  'restore-used': ["a submodule's commits can be had", 'work that was committed and built upon'],
  'safety-copies': [
    'a file that any git config encrypts',
    'has no stash with a secret',
    'a repository that holds the home folder',
    'a file that another call included',
  ],
  'undo-steps': [
    'ends a rebase that it began',
    'starts at its first change',
    'does not call work that differs already here',
    "takes a main checkout's work first",
    'takes back only the loss of',
    'is printed by diff only when it is named',
  ],
};

const fileOf = (name) => `test/git/${name}.test.ts`;

/** Mocha's arguments for each run. A title that has changed is an error, since its test would drop out unseen. */
export function oldGitRuns() {
  for (const [name, titles] of Object.entries(SINGLE_TESTS)) {
    const source = fs.readFileSync(path.join(PROJECT, fileOf(name)), 'utf8');
    const missing = titles.find((title) => !source.includes(title));
    if (missing) throw new Error(`No test in ${fileOf(name)} says "${missing}". Update ${__filename}.`);
  }
  const chosen = Object.values(SINGLE_TESTS).flat().join('|');
  return [WHOLE_FILES.map(fileOf), [...Object.keys(SINGLE_TESTS).map(fileOf), '--grep', chosen]];
}
