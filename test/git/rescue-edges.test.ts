// States in which a fresh clone is not what the original repository assumed.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { cliInProcess } from '../support/cli';
import { scratch, write } from '../support/environment';
import { unlessOldGit } from '../support/gates';
import { git } from '../support/git';
import { rescueOf, restoreBothWays, runScript, stateOf, steps, withSubmodule } from '../support/rescue';
import { fingerprint } from '../support/trees';

const restored = async (repo, remote) => await restoreBothWays((await rescueOf(repo)).output, remote);

describe('a rescue of an unusual state', () => {
  for (const removal of ['submodule -q deinit -f lib', 'rm -qf lib']) {
    it(`keeps a submodule's commits after git ${removal}`, async () => {
      const { repo, remote, lib } = withSubmodule();
      const tip = git.commit(lib, 'only here');
      steps(repo, 'commit -qam bump', removal);
      assert.equal(git.run(`${await restored(repo, remote)}-lib`, 'rev-parse', 'main'), tip);
    });
  }

  it('restores a submodule whose origin is a fork', async () => {
    const { repo, remote, base, lib } = withSubmodule();
    git.run(base, 'init', '-q', '--bare', 'fork.git');
    git.run(lib, 'remote', 'set-url', 'origin', path.join(base, 'fork.git'));
    git.commit(lib, 'in the fork');
    steps(lib, 'push -q');
    git.commit(lib, 'only here');
    assert.deepEqual(stateOf(path.join(await restored(repo, remote), 'lib')), stateOf(lib));
  });

  it('clones a submodule from a relative URL', async () => {
    const { repo, remote, base } = git.cloned();
    git.run(base, 'clone', '-q', '--bare', 'widget.git', 'lib.git');
    steps(repo, 'submodule -q add ../lib.git lib', 'commit -qm lib');
    git.commit(path.join(repo, 'lib'), 'only here');
    const lib = path.join(await restored(repo, remote), 'lib');
    assert.deepEqual([stateOf(lib), git.run(lib, 'remote')], [stateOf(path.join(repo, 'lib')), 'origin']);
  });

  it('restores into a recursive clone with submodule.recurse on', async () => {
    const { repo, remote, base, lib } = withSubmodule();
    git.commit(lib, 'only here');
    steps(repo, 'commit -qam bump');
    git.run(base, 'clone', '-q', '--recurse-submodules', '-c', 'submodule.recurse=true', remote, 'again');
    const { status, stderr } = runScript((await rescueOf(repo)).output, path.join(base, 'again'));
    assert.equal(status, 0, stderr);
    assert.deepEqual(stateOf(path.join(base, 'again/lib')), stateOf(lib));
  });

  it("keeps a moved worktree's commits as a branch, and worktrees of one name apart", async () => {
    const { repo, remote, base } = git.cloned();
    const tips = ['a/w', 'b/w', 'moved'].map((name) => {
      steps(repo, `worktree add -q --detach ../${name}`);
      return git.commit(path.join(base, name), name);
    });
    fs.renameSync(path.join(base, 'moved'), path.join(base, 'elsewhere'));
    const clone = await restored(repo, remote);
    const found = git.run(clone, 'rev-list', '--all').split('\n');
    assert.deepEqual(
      tips.filter((tip) => !found.includes(tip)),
      [],
    );
  });

  it('gives a main work tree and its linked one their places back', async () => {
    const folder = scratch();
    steps(git.create(path.join(folder, 'main')), 'worktree add -q ../feature');
    const target = await restored(folder);
    assert.deepEqual(
      ['main', 'feature'].map((name) => fs.statSync(path.join(target, name, '.git')).isDirectory()),
      [true, false],
    );
  });

  it('does not depend on the one branch that a shallow clone fetched', async () => {
    const { repo, remote, base } = git.cloned();
    steps(repo, 'switch -qc topic', 'commit -q --allow-empty -m pushed', 'push -q origin topic');
    git.run(base, 'clone', '-q', '--no-local', '--depth=1', '-b', 'topic', remote, 'shallow');
    const tip = git.commit(path.join(base, 'shallow'), 'only here');
    steps(remote, 'branch -qD topic', 'gc -q --prune=now');
    assert.equal(git.run(await restored(path.join(base, 'shallow'), remote), 'rev-parse', 'topic'), tip);
  });

  it('restores a staged change that a sparse checkout leaves off the disk', async () => {
    const { repo, remote } = git.cloned({ 'in/a': '', 'out/b': 'old' });
    git.commit(repo, 'outside', { 'out/b': 'new' });
    steps(repo, 'sparse-checkout set in', 'reset -q --soft HEAD~');
    const { output, warnings } = await rescueOf(repo);
    assert.deepEqual(
      [warnings, git.run(await restoreBothWays(output, remote), 'status', '--porcelain')],
      [[], 'M  out/b'],
    );
  });

  unlessOldGit('sparse index')('writes no object into a repository with a sparse index', async () => {
    const { repo, remote } = git.cloned({ 'in/a': '', 'out/b': 'old' });
    git.commit(repo, 'outside', { 'out/b': 'new' });
    steps(repo, 'sparse-checkout set --sparse-index in', 'reset -q --soft HEAD~');
    steps(write(repo, { 'in/a': 'staged' }), 'add in/a');
    const bytes = fingerprint(repo);
    const { output, warnings } = await rescueOf(repo);
    assert.deepEqual([warnings, fingerprint(repo)], [[], bytes]);
    assert.equal(
      git.run(await restoreBothWays(output, remote), 'status', '--porcelain'),
      'M  in/a\nM  out/b',
    );
  });

  it('restores the other worktrees when it is made in one of them', async () => {
    const { repo, remote } = git.cloned({ '.gitignore': 'trees\n' });
    steps(repo, 'worktree add -q trees/a', 'worktree add -q trees/b');
    const sibling = path.join(repo, 'trees/b');
    git.commit(sibling, 'only here');
    write(sibling, { 'file.txt': 'edited' });
    const { head, index, files } = stateOf(`${await restored(path.join(repo, 'trees/a'), remote)}-b`);
    const expected = stateOf(sibling);
    assert.deepEqual([head, index, files], [expected.head, expected.index, expected.files]);
  });

  it('runs no filter, which could write into .git', async () => {
    const { repo } = git.cloned({ '.gitattributes': 'file.txt filter=store\n' });
    git.run(repo, 'config', 'filter.store.clean', 'tee .git/stored');
    const bytes = fingerprint(write(repo, { 'file.txt': 'other\n' }));
    assert.equal((await rescueOf(repo)).counts.files, 1);
    assert.deepEqual(fingerprint(repo), bytes);
  });

  it('names the ignored files that the command line left out', async () => {
    const repo = write(git.cloned({ '.gitignore': '.env\n' }).repo, { '.env': '' });
    assert.match(
      (await cliInProcess(['rescue', repo, '-o', path.join(scratch(), 'r')])).stderr,
      /\.env is ignored.*--include-ignored/,
    );
  });
});
