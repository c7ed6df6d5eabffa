// A seeded list of changes that someone makes to a checkout from outside, with git's word on the result of each.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { countOf } from '../../src/at-risk/model';
import { WatchedCheckout } from '../../src/safety/copying/watched-checkout';
import { write } from './environment';
import { git } from './git';
import { eventually } from './wait';

/** This only bounds a failure. It is short, so that a sweep seldom comes to the help of a watcher. */
const GIVE_UP_MS = 10_000;
const BRANCHES = ['main', 'packages', 'library'];
const NEW_FOLDERS = ['docs/guide/en', 'packages/core/util/deep', 'a/b/c/d/e', 'build/kept/here'];

/** Gives a pushed clone two more branches, each with deep folders of its own. One tracks a file in an ignored folder. */
export function addBranches(repo) {
  git.commit(repo, 'ignore', { '.gitignore': 'dist/\n', 'dist/out/built.js': '' });
  git.run(repo, 'switch', '-qc', 'packages');
  git.commit(repo, 'packages', { 'packages/core/util/u.js': 'u\n', 'packages/cli/bin/c.js': 'c\n' });
  git.run(repo, 'switch', '-qc', 'library', 'main');
  git.run(write(repo, { 'dist/types/api/index.d.ts': 'i\n' }), 'add', '-f', 'dist/types');
  git.commit(repo, 'library', { 'lib/one/two/three/l.js': 'l\n', 'src/deep/er/s.js': 's\n' });
  git.run(repo, 'switch', '-q', 'main');
  git.run(repo, 'push', '-q', 'origin', ...BRANCHES);
}

const records = (repo, ...args) =>
  git
    .run(repo, '--no-optional-locks', ...args)
    .split('\0')
    .filter(Boolean);

/** The dirty mark, the changed files, and how many files, commits and stashes only this clone has. */
export function gitsWord(repo) {
  const status = records(repo, 'status', '--porcelain', '-z', '--no-renames', '-uall');
  const files = [...new Set(status.map((record) => record.slice(3)))].sort();
  const commits = Number(git.run(repo, 'rev-list', '--count', '--branches', '--not', '--remotes'));
  const stashes = records(repo, 'stash', 'list', '-z').length;
  return { dirty: files.length > 0, files, count: files.length + commits + stashes };
}

/** Each change takes a `pick` from a list, and a number that no other step has. */
function changesTo(repo) {
  const files = () =>
    records(repo, 'ls-files', '-z', '--cached', '--others', '--exclude-standard').filter(
      (name) => name !== '.gitignore' && fs.existsSync(path.join(repo, name)),
    );
  const deepFiles = () => files().filter((name) => name.split('/').length > 2);
  const folderAbove = (name, pick) => {
    const parts = name.split('/');
    return parts.slice(0, pick(parts.map((_, index) => index).slice(1))).join('/');
  };
  const append = (name, step) => name && fs.appendFileSync(path.join(repo, name), `edit ${step}\n`);
  const commit = (_, step) => {
    git.run(repo, 'add', '-A');
    git.run(repo, 'commit', '-q', '--allow-empty', '-m', `step ${step}`);
  };
  const onFolder = (change) => (pick, step) => {
    const name = pick(deepFiles());
    if (name) change(folderAbove(name, pick), `moved-${step}`);
  };
  const rename = (from, to) => fs.renameSync(path.join(repo, from), path.join(repo, to));
  return {
    switch: (pick) => git.run(repo, 'switch', '-q', '--discard-changes', pick(BRANCHES)),
    'git mv': onFolder((from, to) => git.attempt(repo, 'mv', from, to) ?? rename(from, to)),
    mv: onFolder(rename),
    'new folder': (pick, step) => write(repo, { [`${pick(NEW_FOLDERS)}/${step}/new.js`]: `${step}\n` }),
    'delete a folder': onFolder((folder) => fs.rmSync(path.join(repo, folder), { recursive: true })),
    edit: (pick, step) => append(pick(files()), step),
    'edit deep down': (pick, step) => append(pick(deepFiles()), step),
    'add a file deep down': (pick, step) =>
      write(repo, { [`${path.dirname(pick(deepFiles()) ?? '.')}/${step}.js`]: `${step}\n` }),
    commit,
    'commit and push': (pick, step) => (
      commit(pick, step),
      git.run(repo, 'push', '-q', 'origin', ...BRANCHES)
    ),
    stash: () => git.attempt(repo, 'stash', '-qu'),
    'drop a stash': () => git.attempt(repo, 'stash', 'drop', '-q'),
  };
}

/** Makes 100 changes to a clone that has had `addBranches`, and awaits `check` with git's word after each. */
export async function makeRandomChanges(repo, check) {
  const changes = changesTo(repo);
  // An edit after a switch or a move is what a watcher misses, so those come most often.
  const kinds = [...Object.keys(changes), 'switch', 'switch', 'git mv', 'edit deep down', 'edit deep down'];
  const steps = fc.sample(fc.noBias(fc.tuple(fc.constantFrom(...kinds), fc.nat(), fc.nat())), 100);
  for (const [step, [kind, ...numbers]] of steps.entries()) {
    changes[kind]((list) => list[numbers.pop() % list.length], step);
    const madeAt = performance.now();
    await check(gitsWord(repo), madeAt).catch((error) => {
      throw new Error(`After step ${step}, "${kind}": ${error.message}`, { cause: error });
    });
  }
}

export const showsInStatusBar = (bench, { dirty, count }) =>
  eventually(async () => {
    const [repository, environment] = await Promise.all(
      ['repository', 'environment'].map((name) => bench.itemText(name)),
    );
    assert.deepEqual(
      [/[*?]/.exec(repository)?.[0], /(\S+) at risk/.exec(environment)?.[1]],
      [dirty ? '*' : undefined, count > 0 ? String(count) : undefined],
    );
  }, GIVE_UP_MS);

/** Runs what `rescue --watch` runs, and gives `action` a check of the work that it sees against git's word. */
export async function whileWatched({ repo, options }, action) {
  let seen;
  const watched = await WatchedCheckout.start({
    root: repo,
    address: options.place.facts.declared.safetyCopies.to,
    role: 'watch',
    probe: async () => options,
    onStatus: () => undefined,
    onScan({ sites: [site] }) {
      const files = site.files.map((file) => file.path).sort();
      seen = { dirty: files.length > 0, files, count: countOf(site) };
    },
  });
  try {
    await action((expected) => eventually(() => assert.deepEqual(seen, expected), GIVE_UP_MS));
  } finally {
    watched.dispose();
  }
}
