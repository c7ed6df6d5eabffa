import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { EditWatcher } from '../../src/context/edit-watcher';
import { scratch, write } from '../support/environment';
import { linuxOnly } from '../support/gates';
import { git } from '../support/git';
import { trackerInputs } from '../support/tracking';
import { becomes } from '../support/wait';

const onLinux = linuxOnly("the editor uses VS Code's watcher elsewhere");

describe("the editor's watcher", () => {
  let watcher;
  afterEach(() => watcher.dispose());

  async function start(root, options = {}) {
    const [inputs, seen] = [trackerInputs(root, options), new Set()];
    watcher = new EditWatcher(
      root,
      () => inputs,
      (changed) => seen.add(changed),
    );
    await becomes(() => seen.has(undefined), true);
    return { seen, covered: (...names) => names.filter((name) => watcher.covers(path.join(root, name))) };
  }

  onLinux('passes over what each repository ignores, and nothing that could hold an edit', async () => {
    const ignoredFiles = ['out/a/x', 'fresh/out/x', 'inner/own/x', 'logs/a.log', 'vendor/built/x'];
    const repo = git.create(
      write(scratch(), { '.gitignore': 'out/\nvendor/\n*.log\n', 'node_modules/kept': '' }),
    );
    git.create(write(path.join(repo, 'inner'), { '.gitignore': 'own/\n' }));
    write(repo, Object.fromEntries([...ignoredFiles, 'vendor/patched/x'].map((name) => [name, ''])));
    git.run(repo, 'add', '-f', 'vendor/patched');
    const { covered } = await start(repo);
    const mayChange = ['logs/a.log', 'vendor/patched/x', 'node_modules/kept', 'inner/file.txt'];
    assert.deepEqual(new Set(covered(...ignoredFiles, ...mayChange)), new Set(mayChange));
    assert.equal(watcher.isIncomplete, false);
  });

  onLinux('watches a folder once it is tracked or no longer ignored, and lets go of an install', async () => {
    const repo = git.create(write(scratch(), { '.gitignore': 'one/\ntwo/\ninstalled/\n' }));
    const { covered, seen } = await start(write(repo, { 'one/a/x': '', 'two/a/x': '' }));
    git.run(repo, 'add', '-f', 'one');
    await becomes(() => covered('one/a/x', 'two/a/x'), ['one/a/x']);
    write(repo, { '.gitignore': 'installed/\n' });
    await becomes(() => covered('two/a/x'), ['two/a/x']);
    for (let index = 0; index < 250; index++) write(repo, { [`installed/${index}/x`]: '' });
    await becomes(() => seen.has(path.join(repo, 'installed')), true);
    await becomes(() => covered('installed/x'), []);
  });

  onLinux('goes on in a clone that is removed and made again', async () => {
    const { base, repo } = git.cloned({ 'a/b/x': '' });
    const { covered } = await start(repo);
    fs.rmSync(repo, { recursive: true });
    await becomes(() => covered('x'), []);
    git.run(base, 'clone', '-q', 'widget.git', 'widget');
    await becomes(() => covered('a/b/x'), ['a/b/x']);
  });

  onLinux('watches below a .git that is no repository', async () => {
    const { covered } = await start(write(scratch(), { 'fixture/.git/config': '', 'fixture/a/x': '' }));
    assert.deepEqual(covered('fixture/a/x', 'fixture/.git/config'), ['fixture/a/x']);
  });

  onLinux('passes over dependencies by name where git does not answer', async () => {
    const repo = write(git.create(), { 'node_modules/x': '', 'src/x': '' });
    const { covered } = await start(repo, { git: { trusted: false } });
    assert.deepEqual(covered('node_modules/x', 'src/x'), ['src/x']);
  });
});
