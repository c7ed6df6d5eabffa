// Work that neither git status nor any branch shows.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { write } from '../support/environment';
import { git } from '../support/git';
import { rescueOf, restoreBothWays, stateOf, steps, withSubmodule } from '../support/rescue';

const keeps = (repo, id) => git.run(repo, 'rev-list', '--all').includes(id);

describe('a rescue of hidden work', () => {
  it('names an edited file in a folder that was tracked and is now ignored', async () => {
    const { repo } = git.cloned({ 'd/edited': 'old', 'd/same': 'old' });
    steps(write(repo, { 'd/edited': 'new', '.gitignore': 'd/\n' }), 'rm -rqf --cached d');
    assert.deepEqual((await rescueOf(repo)).ignoredLeftOut, [path.join(repo, 'd/edited')]);
  });

  it('names a secret in an ignored clone that has no other work', async () => {
    const { repo } = git.cloned({ '.gitignore': 'tool\n' });
    git.run(repo, 'clone', '-q', git.cloned({ '.gitignore': '.env\n' }).remote, 'tool');
    write(repo, { 'tool/.env': '' });
    assert.deepEqual((await rescueOf(repo)).ignoredLeftOut, [path.join(repo, 'tool/.env')]);
  });

  it('keeps an edit outside a sparse checkout that expects such files', async () => {
    const { repo, remote } = git.cloned({ 'in/a': '', 'out/b': 'old' });
    steps(repo, 'sparse-checkout set in', 'config sparse.expectFilesOutsideOfPatterns true');
    const clone = await restoreBothWays((await rescueOf(write(repo, { 'out/b': 'new' }))).output, remote);
    assert.equal(fs.readFileSync(path.join(clone, 'out/b'), 'utf8'), 'new');
  });

  for (const [name, record] of Object.entries({ committed: 'commit -qam bump', stashed: 'stash -q' })) {
    it(`keeps a submodule's commit that only the parent's ${name} work names`, async () => {
      const { repo, remote, lib } = withSubmodule();
      steps(lib, 'switch -q --detach');
      const tip = git.commit(lib, 'only here');
      steps(repo, 'switch -qc topic', 'add lib', record, 'switch -q main', 'submodule -q update');
      const restored = path.join(await restoreBothWays((await rescueOf(repo)).output, remote), 'lib');
      assert.deepEqual([keeps(restored, tip), stateOf(restored)], [true, stateOf(lib)]);
    });
  }

  const STARTS = {
    rebase: (repo) => git.attempt(repo, 'rebase', '--exec', 'false', 'main'),
    bisect: (repo) => git.run(repo, 'bisect', 'start', 'HEAD', 'main'),
  };
  for (const [name, start] of Object.entries(STARTS)) {
    it(`keeps the detached commits that a ${name} started from`, async () => {
      const { repo, remote } = git.cloned();
      steps(repo, 'switch -q --detach');
      const tip = ['1', '2', '3', '4'].map((text) => git.commit(repo, text)).at(-1);
      start(repo);
      assert.notEqual(git.run(repo, 'rev-parse', 'HEAD'), tip);
      const { output, counts } = await rescueOf(repo);
      assert.deepEqual([counts.commits, keeps(await restoreBothWays(output, remote), tip)], [4, true]);
    });
  }

  for (const [name, place] of Object.entries({ 'in a tracked folder': 'd', 'in place of a file': 'f' })) {
    it(`keeps a repository ${name}`, async () => {
      const { repo, remote } = git.cloned({ 'd/x': 'tracked', f: 'tracked' });
      fs.rmSync(path.join(repo, 'f'));
      const inner = git.create(write(path.join(repo, place), { y: 'inner' }));
      const clone = await restoreBothWays((await rescueOf(repo)).output, remote);
      assert.deepEqual(stateOf(path.join(clone, place)), stateOf(inner));
    });
  }

  it('keeps tags of tags, pushed commit or not, and a tag of a blob', async () => {
    const { repo, remote } = git.cloned();
    steps(repo, 'tag -am a inner', 'tag -am b on-pushed inner', 'switch -q --detach');
    git.commit(repo, 'only here');
    steps(repo, 'tag -fam c inner', 'tag -am d on-local inner', 'tag -d inner', 'switch -q main');
    git.run(repo, 'tag', 'blob', git.run(write(repo, { loose: 'text' }), 'hash-object', '-w', 'loose'));
    assert.deepEqual(stateOf(await restoreBothWays((await rescueOf(repo)).output, remote)), stateOf(repo));
  });
});
