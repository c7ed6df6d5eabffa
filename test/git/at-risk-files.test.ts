// Ignored data, dependencies, and what can't be read.
import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { atRisk, scanOf } from '../support/at-risk';
import { built } from '../support/built';
import { cliInProcess, cliJson } from '../support/cli';
import { sandbox, scratch, withVariables, write } from '../support/environment';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { steps } from '../support/rescue';

describe('files that are not counted', () => {
  it('are listed with their size when they are data, and never called safe', async () => {
    const { repo, remote } = git.cloned({ '.gitignore': 'checkpoints/\nnode_modules/\n*.pyc\n' });
    write(repo, { 'checkpoints/run/last.pt': '', 'node_modules/x/index.js': 'x', 'a.pyc': 'x' });
    fs.truncateSync(path.join(repo, 'checkpoints/run/last.pt'), 300e6);
    const { stdout } = await cliInProcess(['at-risk', repo], { env: sandbox([remote]) });
    assert.match(
      stdout,
      /^Your git work is pushed\. 300 MB of ignored files would be lost\..*300 MB {2}checkpoints\//s,
    );
    assert.doesNotMatch(stdout, /node_modules|pyc|Nothing is at risk/);
    const { count, folders } = (await cliJson(['at-risk', repo])).atRisk;
    assert.deepEqual([count, folders[0].ignoredData], [0, [{ path: 'checkpoints', bytes: 300e6 }]]);
  });

  it('are measured only so far in a huge folder, which then holds "over" that', async () => {
    const { repo } = git.cloned({ '.gitignore': 'data/\n' });
    write(
      repo,
      Object.fromEntries(Array.from({ length: 5100 }, (_, index) => [`data/${index % 3}/${index}`, 'x'])),
    );
    assert.match(
      (await cliInProcess(['at-risk', repo])).stdout,
      /Over 5 kB of ignored files are only on this machine/,
    );
  });

  it('include dependencies, also where git does not ignore them or there is no git', async () => {
    const files = { 'node_modules/x/a.js': '', '.venv/pyvenv.cfg': '', '.venv/lib/a.py': '', 'mine.js': '' };
    assert.deepEqual(await atRisk(write(git.cloned().repo, files)), ['untracked mine.js']);
    assert.deepEqual(await atRisk(write(scratch(), files)), ['folder, untracked mine.js']);
  });

  it('include all that lies outside the opened folder of a repository that holds home', async () => {
    const home = write(git.cloned().repo, {
      '.ssh/id_ed25519': 'made-up',
      'notes/n.md': 'n',
      'file.txt': 'edited',
    });
    const found = await withVariables({ HOME: home, USERPROFILE: home }, () =>
      atRisk(path.join(home, 'notes')),
    );
    assert.deepEqual(found, ['modified file.txt', 'untracked notes/n.md']);
  });
});

describe("what can't be read", () => {
  const CASES = {
    'a folder of branches': (repo) => (steps(repo, 'branch deep/topic'), '.git/refs/heads/deep'),
    'the stash': (repo) => (steps(write(repo, { 'file.txt': 'x' }), 'stash -q'), '.git/refs/stash'),
    'the stash log': (repo) => (steps(write(repo, { 'file.txt': 'x' }), 'stash -q'), '.git/logs/refs/stash'),
    "a worktree's parent": (repo) => (steps(repo, 'worktree add -q --detach ../trees/a'), '../trees'),
    'a nested .git': (repo) => (git.create(path.join(repo, 'nested')), 'nested/.git'),
    'an untracked folder': (repo) => (write(repo, { 'shut/a': '' }), 'shut'),
  };

  for (const [name, prepare] of Object.entries(CASES)) {
    posixOnly('needs file modes')(`is a problem, and never absent: ${name}`, () => {
      const { repo, base } = git.cloned();
      const shut = path.join(repo, prepare(repo));
      const isRoot = process.getuid() === 0;
      // Root may read anything, so the command runs as nobody, who must be able to reach its program.
      const node = path.join(base, 'node');
      fs.copyFileSync(process.execPath, node);
      if (isRoot) execFileSync('chown', ['-R', '65534', base]);
      fs.chmodSync(shut, 0);
      const user = isRoot ? { uid: 65534, gid: 65534 } : {};
      const env = { ...process.env, PATH: git.env.PATH, NODE_V8_COVERAGE: '' };
      const { status, stdout, stderr } = spawnSync(node, [built('src/cli'), 'at-risk', repo, '--json'], {
        ...user,
        env,
        encoding: 'utf8',
      });
      fs.chmodSync(shut, 0o700);
      fs.rmSync(node);
      assert.equal(status, 1, stderr);
      assert.match(JSON.parse(stdout).atRisk.problems.join(), /EACCES|ermission denied|can't be read/);
    });
  }

  it('costs only itself, when it is an empty ref file or a damaged nested repository', async () => {
    const repo = write(git.cloned().repo, { '.git/refs/heads/old': '', 'file.txt': 'edit' });
    const { sites, problems } = await scanOf(repo);
    assert.deepEqual([sites[0].files.length, problems.length], [1, 1]);
    const parent = git.cloned().repo;
    git.run(parent, 'submodule', '-q', 'add', git.cloned().remote, 'lib');
    fs.rmSync(path.join(parent, 'lib/.git'));
    write(parent, { 'lib/.git/nonsense': '' });
    assert.match((await atRisk(parent)).join(), /could not be checked/);
  });
});

describe('many repositories', () => {
  it('open with one line each, and give a gate its exit code', async () => {
    const code = scratch();
    for (const name of ['clean', 'busy', 'broken']) git.run(code, 'clone', '-q', git.cloned().remote, name);
    const exitCode = async (...names) =>
      (await cliInProcess(['at-risk', ...names.map((name) => path.join(code, name)), '--exit-code'])).status;
    git.commit(path.join(code, 'busy'), 'mine');
    write(code, { 'busy/new': '', 'busy/.git/refs/heads/empty': '', 'broken/.git/index': 'nonsense' });
    const { stdout } = await cliInProcess(['at-risk', code]);
    assert.match(
      stdout,
      /^busy {4}1 commit and 1 file; can't tell in full\nclean {3}safe\nbroken {2}can't tell\n\n2 at risk/,
    );
    assert.deepEqual(
      [await exitCode('clean'), await exitCode('clean', 'busy'), await exitCode('broken')],
      [0, 3, 1],
    );
    assert.equal((await cliInProcess(['at-risk', write(path.join(code, 'clean'), { new: '' })])).status, 0);
  });
});
