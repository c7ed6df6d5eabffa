import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as core from '../../src/core';
import { runGit, runGitSync } from '../../src/git/runner';
import { built } from '../support/built';
import { scratch, withVariables, write } from '../support/environment';
import { isRunning, scriptedGit } from '../support/fake-git';
import { gate, posixOnly } from '../support/gates';
import { git } from '../support/git';
import { becomes, eventually } from '../support/wait';

const ID = '71379b8785207db3';
const withShell = posixOnly('needs a shell script in place of git');
const withPipes = posixOnly('needs a named pipe in the file system');
const problem = (snapshot, field) => snapshot.problems.find((entry) => entry.field === field)?.message;
const trusted = (env = process.env) => ({ trusted: true, env });

function repository() {
  const repo = git.create();
  git.run(repo, 'remote', 'add', 'origin', 'https://github.com/o/r');
  return repo;
}

/** A repository whose format only git can read. */
function unfamiliar(repo = repository()) {
  git.run(repo, 'config', 'extensions.ignoredInVersion0', 'true');
  return repo;
}

describe('a bad file', () => {
  for (const [name, branch, id] of [
    ['HEAD', null, ID],
    ['refs/heads/main', 'main', ID],
    ['config', null, null],
  ]) {
    withPipes(`a pipe as ${name} costs only its fields, and is never handed to git`, async () => {
      const repo = repository();
      fs.rmSync(path.join(repo, '.git', name));
      execFileSync('mkfifo', [path.join(repo, '.git', name)]);
      const { folder, calls } = scriptedGit('exit 1');
      const snapshot = await withVariables({ PATH: folder }, () => core.captureRunContext(repo));
      assert.deepEqual(
        [snapshot.git.commitSha, snapshot.git.branch, snapshot.git.dirty, snapshot.workspace.id],
        [null, branch, null, id],
      );
      assert.match(problem(snapshot, 'git.commitSha'), /is not a regular file/);
      assert.deepEqual(calls(), []);
    });
  }

  posixOnly('needs a device file')('a link to a device is not read without end', async () => {
    const repo = repository();
    fs.rmSync(path.join(repo, '.git/HEAD'));
    fs.symlinkSync('/dev/zero', path.join(repo, '.git/HEAD'));
    assert.match(problem(await core.captureRunContext(repo), 'git.branch'), /is not a regular file/);
  });

  it('a HEAD of 64 KiB is read, and a larger one is a problem', async () => {
    const repo = write(repository(), { '.git/HEAD': 'ref: refs/heads/main'.padEnd(65_536) });
    assert.equal(core.captureGitContext(repo).branch, 'main');
    const snapshot = await core.captureRunContext(
      write(repo, { '.git/HEAD': 'ref: refs/heads/main'.padEnd(65_537) }),
    );
    assert.deepEqual([snapshot.git.branch, snapshot.workspace.id], [null, ID]);
    assert.match(problem(snapshot, 'git.branch'), /larger than 64 KiB/);
  });

  it('a .git file that points to no git folder gives no id, and no salt is made', async () => {
    for (const text of ['gitdir: missing', 'gitdir: .', 'nonsense']) {
      const folder = write(scratch(), { '.git': text });
      assert.match(
        problem(await core.captureRunContext(folder), 'git.defaultBranch'),
        /does not point to a git folder/,
      );
      assert.equal(core.captureWorkspaceIdentity(folder).id, null);
      assert.deepEqual(fs.readdirSync(folder), ['.git']);
    }
  });
});

describe('asking git', () => {
  it('gives the right answer when attached, detached, unborn, and beside a tag called HEAD', () => {
    const repo = unfamiliar();
    for (const line of [
      'status',
      'checkout -q --detach',
      'update-ref refs/tags/HEAD main',
      'checkout -q main',
      'update-ref -d refs/tags/HEAD',
      'checkout -q --orphan new',
    ]) {
      git.run(repo, ...line.split(' '));
      const { commitSha, branch } = git.answers(repo);
      assert.deepEqual(core.captureGitContext(repo), { commitSha, branch, dirty: null }, line);
    }
  });

  withShell('takes one process for commit and branch, and none on an ordinary repository', async () => {
    const { folder, calls } = scriptedGit(`exec ${git.program} "$@"`);
    const [plain, odd] = [repository(), unfamiliar()];
    await withVariables({ PATH: folder }, async () => {
      assert.equal(core.captureWorkspaceIdentity(plain).id, ID);
      assert.equal(core.captureDefaultBranch({}, plain), null);
      assert.equal(core.captureGitContext(plain).branch, 'main');
      await core.captureRunContext(odd, { trusted: false });
      assert.deepEqual(calls(), []);
      assert.equal(core.captureGitContext(odd).branch, 'main');
      assert.equal(calls().length, 1);
    });
  });

  it('ignores variables that would point it at another repository', async () => {
    const [repo, other] = [write(repository(), { 'new.txt': '' }), git.create()];
    const variables = {
      GIT_DIR: path.join(other, '.git'),
      GIT_WORK_TREE: other,
      GIT_INDEX_FILE: path.join(other, '.git/index'),
    };
    assert.equal((await withVariables(variables, () => core.captureRunContext(repo))).git.dirty, true);
  });

  it('stops at a ceiling folder, as git does', async () => {
    const repo = write(repository(), { 'sub/a': '' });
    const { git: state } = await withVariables({ GIT_CEILING_DIRECTORIES: repo }, () =>
      core.captureRunContext(path.join(repo, 'sub')),
    );
    assert.equal(state.head, 'no-repository');
  });

  gate(process.getuid?.() === 0, 'only root can give a folder away')(
    "names the cause when it refuses the folder's owner",
    async () => {
      const repo = repository();
      git.run(repo, 'config', 'include.path', 'more');
      execFileSync('chown', ['-R', '65534', repo]);
      const snapshot = await core.captureRunContext(repo);
      assert.deepEqual(
        [snapshot.git.branch, snapshot.git.dirty, snapshot.workspace.id],
        ['main', null, null],
      );
      assert.match(problem(snapshot, 'git.dirty'), /dubious ownership/);
      assert.match(problem(snapshot, 'workspace.id'), /dubious ownership/);
    },
  );

  withShell('keeps credentials out of a failure, and never reads one as clean', async () => {
    const repo = repository();
    for (const [body, cause] of [
      ["echo 'fatal: no https://u:s3cret@h/r' >&2; exit 128", /^git failed: no https:\/\/…$/],
      ['exit 3', /exit code 3/],
      ['kill -9 $$', /killed/],
    ]) {
      const snapshot = await withVariables({ PATH: scriptedGit(body).folder }, () =>
        core.captureRunContext(repo),
      );
      assert.equal(snapshot.git.dirty, null);
      assert.match(problem(snapshot, 'git.dirty'), cause);
    }
  });

  it('reports a git that cannot be started', async () => {
    for (const request of [
      { cwd: path.join(scratch(), 'gone'), args: [] },
      { cwd: scratch(), args: ['\0'] },
    ]) {
      assert.match((await runGit(request, trusted())).failure, /could not be run/);
    }
    assert.match(
      runGitSync({ cwd: path.join(scratch(), 'gone'), args: [] }, trusted()).failure,
      /could not be run/,
    );
  });

  withShell('stops reading status at the first change', async () => {
    const repo = repository();
    const snapshot = await withVariables({ PATH: scriptedGit('exec yes "?? file"').folder }, () =>
      core.captureRunContext(repo),
    );
    assert.equal(snapshot.git.dirty, true);
  });
});

describe('a git that hangs', () => {
  /** A real git, kept waiting by an alias whose own child writes its process id. */
  function hanging(timeoutMs) {
    const cwd = write(scratch(), {
      'hang.js': 'require("fs").writeFileSync("pid", String(process.pid)); setInterval(() => {}, 1000)',
    });
    const alias = `alias.hang=!"${process.execPath.replaceAll('\\', '/')}" hang.js`;
    const pid = () =>
      eventually(() => Number(/^\d+$/.exec(fs.readFileSync(path.join(cwd, 'pid'), 'utf8'))[0]));
    return {
      request: { cwd, args: ['-c', alias, 'hang'], timeoutMs },
      pid,
      ends: async () => becomes(isRunning.bind(null, await pid()), false),
    };
  }

  it('is ended at its timeout, with its children', async () => {
    const { request, ends } = hanging(2000);
    assert.match((await runGit(request, trusted())).failure, /no answer within 2 s/);
    await ends();
  });

  posixOnly('Windows finds children only through a parent that is still running')(
    'is ended at its timeout in the synchronous library too',
    async () => {
      const { request, ends } = hanging(2000);
      assert.match(runGitSync(request, trusted()).failure, /no answer within 2 s/);
      await ends();
    },
  );

  it('is ended when its owner is disposed of', async () => {
    const { request, pid, ends } = hanging(0);
    const abort = new AbortController();
    const result = runGit(request, { ...trusted(), signal: abort.signal });
    await pid();
    abort.abort();
    assert.match((await result).failure, /cancelled/);
    await ends();
  });

  posixOnly('needs process groups')('is ended when this process exits', async () => {
    const { request, pid, ends } = hanging(0);
    const program = `require(process.argv[1]).runGit(${JSON.stringify(request)}, { trusted: true, env: process.env }); process.stdin.on('data', () => process.exit())`;
    const parent = spawn(process.execPath, ['-e', program, built('src/git/runner')]);
    await pid();
    parent.stdin.write('exit');
    await ends();
  });
});
