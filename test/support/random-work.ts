// Random edits and git commands, for the property tests.
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { git } from './git';

// `a` is a file in some states and a folder in others.
const NAMES = [
  'file.txt',
  'a',
  'a/b',
  'a/c/d',
  '-rf',
  'new\nline',
  `it's "quoted"`,
  '$(touch pwned)',
  'größe 日本語',
  '*',
  'data.big',
  `${'long/'.repeat(30)}name`,
];
const BRANCHES = ['main', 'topic', 'deep/er', "it's", '$(id)'];

/** Clears the way for a file at `name`. */
function place(repo, name) {
  const file = path.join(repo, name);
  const parts = name.split('/');
  for (let depth = 1; depth < parts.length; depth++) {
    const above = path.join(repo, ...parts.slice(0, depth));
    if (fs.lstatSync(above, { throwIfNoEntry: false })?.isDirectory() === false) fs.rmSync(above);
  }
  fs.mkdirSync(path.dirname(file), { recursive: true });
  if (fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) fs.unlinkSync(file);
  fs.rmSync(file, { recursive: true, force: true });
  return file;
}

const EDITS = {
  text: ({ repo, name, bytes }) => fs.writeFileSync(place(repo, name), `text ${bytes.toString('hex')}\r\n`),
  binary: ({ repo, name, bytes }) =>
    fs.writeFileSync(place(repo, name), Buffer.concat([Buffer.of(0), bytes])),
  runnable: ({ repo, name, bytes }) => fs.writeFileSync(place(repo, name), bytes, { mode: 0o755 }),
  symlink: ({ repo, name, bytes }) =>
    fs.symlinkSync(`../no where ${bytes.toString('hex')}`, place(repo, name)),
  delete: ({ repo, name }) => place(repo, name),
};
const ACTIONS = {
  rename: ({ run, name }) => run('mv', '--', name, `${name}.moved`),
  stage: ({ run, name }) => run('add', '--', name),
  stageAll: ({ run }) => run('add', '-A'),
  intend: ({ run }) => run('add', '-N', '.'),
  untrack: ({ run, name }) => run('rm', '-q', '--cached', '--', name),
  commit: ({ run, name }) => run('add', '-A') !== null && run('commit', '-qm', name),
  branch: ({ run, branch }) => run('switch', '-qC', branch),
  switch: ({ run, branch }) => run('switch', '-q', branch),
  detach: ({ run }) => run('switch', '-q', '--detach'),
  merge: ({ run, branch }) => run('merge', '-q', '--no-commit', '--no-ff', branch),
  tag: ({ run, branch }) => run('tag', '-am', 'note', `v-${branch}`),
  stash: ({ run, name }) => run('stash', '-q', '-u', '-m', name),
  push: ({ run, branch }) => run('push', '-q', 'origin', `${branch}:refs/heads/pushed/${branch}`),
};

export const randomStep = fc.record({
  action: fc.constantFrom(...Object.keys(EDITS), ...Object.keys(EDITS), ...Object.keys(ACTIONS), 'commit'),
  name: fc.constantFrom(...NAMES),
  branch: fc.constantFrom(...BRANCHES),
  bytes: fc.uint8Array({ maxLength: 40 }).map((array) => Buffer.from(array)),
  inSubmodule: fc.nat(3).map((number) => number === 0),
});

/** A step that git refuses is passed over. */
export function takeStep(repo, { action, ...inputs }) {
  ({ ...EDITS, ...ACTIONS })[action]({
    ...inputs,
    repo,
    run: (...args) => git.attempt(repo, '--literal-pathspecs', ...args),
  });
}
