import assert from 'node:assert/strict';
import path from 'node:path';
import { cliInProcess, cliJson } from '../support/cli';
import { scratch, write } from '../support/environment';
import { git } from '../support/git';

describe('the command, with GIT_DIR and GIT_WORK_TREE', () => {
  const position = async (args, options) =>
    (await cliInProcess([...args, '--format', '${branch}${dirty} ${sha}'], options)).stdout.trim();

  it("gives git's branch, commit and dirty state, unless a folder is named", async () => {
    const [{ remote }, home, other] = [git.cloned(), scratch(), git.create()];
    const dotfiles = (...args) => git.run(home, '--git-dir', remote, '--work-tree', home, ...args);
    dotfiles('reset', '-q', '--hard');
    dotfiles('switch', '-qc', 'laptop');
    const commit = dotfiles('rev-parse', 'HEAD');
    const env = { GIT_DIR: remote, GIT_WORK_TREE: home };
    assert.equal(await position([], { env, cwd: other }), `laptop ${commit}`);
    write(home, { 'file.txt': 'edit', 'sub/file': '' });
    const cwd = path.join(home, 'sub');
    const relative = { GIT_DIR: path.relative(cwd, remote), GIT_WORK_TREE: '..' };
    assert.equal(await position([], { env: relative, cwd }), `laptop* ${commit}`);
    assert.match(await position(['.'], { env, cwd: other }), /^main /);
    assert.match(await position([], { env: { GIT_DIR: remote }, cwd: other }), /^main /);
  });

  it('says that they name no repository, and falls back on no other', async () => {
    const cwd = git.create();
    const { git: state, problems } = await cliJson([], {
      env: { GIT_DIR: scratch(), GIT_WORK_TREE: cwd },
      cwd,
    });
    assert.deepEqual([state.branch, state.dirty], [null, null]);
    assert.match(problems[0].message, /GIT_DIR names .* no git folder/);
  });
});
