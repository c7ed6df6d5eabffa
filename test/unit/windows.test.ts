import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as core from '../../src/core';
import { PathWatcher } from '../../src/system/path-watcher';
import { findProgram, gitEnvironment } from '../../src/git/executable';
import { scanAtRisk } from '../../src/at-risk/scan';
import { scratch, write } from '../support/environment';
import { isWindows, windowsOnly } from '../support/gates';
import { ID, handMadeRepository, trackerInputs, useTrackers } from '../support/tracking';
import { becomes } from '../support/wait';

const lowerDrive = (file) => file[0].toLowerCase() + file.slice(1);
/** libuv's flag for opening a file with no sharing. */
const EXCLUSIVE = 0x10000000;

function shortAlias(folder) {
  const file = path.join(scratch(), 'alias');
  const [program, args] = process.env.WINEPREFIX
    ? ['winepath', ['-s', `"${folder}"`]]
    : [process.env.COMSPEC, ['/d', '/c', `for %I in ("${folder}") do @echo %~sI`]];
  const output = fs.openSync(file, 'w');
  spawnSync(program, args, { stdio: ['ignore', output, 'ignore'], windowsVerbatimArguments: true });
  fs.closeSync(output);
  const alias = fs.readFileSync(file, 'utf8').trim();
  assert.match(path.basename(alias), /~/, 'this volume must make 8.3 names');
  return alias;
}

describe('Windows paths', () => {
  const track = useTrackers();
  const withAliases = windowsOnly('needs 8.3 names');
  const withDrives = windowsOnly('needs drive letters');

  withAliases('an 8.3 alias is expanded, also above a missing suffix', async () => {
    const folder = scratch('a long folder name');
    assert.equal(
      await core.canonicalizeWatchPath(path.join(shortAlias(folder), 'new')),
      path.join(folder, 'new'),
    );
  });

  withAliases('a watcher gets the long name, and fires through an alias', async () => {
    const [folder, seen, watched, watch] = [scratch('a long folder name'), [], [], fs.watch];
    const watcher = new PathWatcher((name) => seen.push(name));
    // Wine forgives an alias, where Windows can abort, so what the real watcher is given is checked too.
    fs.watch = (target, listener) => (watched.push(target), watch(target, listener));
    await watcher.watch([path.join(shortAlias(folder), 'HEAD')]).finally(() => (fs.watch = watch));
    try {
      write(folder, { HEAD: 'x' });
      await becomes(() => seen[0], 'head');
      assert.deepEqual(watched, [folder]);
    } finally {
      watcher.dispose();
    }
  });

  withDrives("the drive letter's case changes no id, and makes no second folder", async () => {
    const folder = write(scratch(), { '.vx': 'not a folder, so the id comes from the path' });
    assert.deepEqual(
      core.captureWorkspaceIdentity(lowerDrive(folder)),
      core.captureWorkspaceIdentity(folder),
    );
    assert.equal((await core.captureRunContext(lowerDrive(folder))).root, folder);
    assert.equal((await scanAtRisk([folder, lowerDrive(folder)], trackerInputs(folder))).sites.length, 1);
  });

  withDrives('gitdir: may have a drive letter, either slash, and CRLF', () => {
    const main = handMadeRepository({
      '.git/worktrees/w/HEAD': 'ref: refs/heads/main\r\n',
      '.git/worktrees/w/commondir': '..\\..\r\n',
    });
    const gitDir = path.join(main, '.git/worktrees/w');
    for (const spell of [
      () => gitDir,
      () => lowerDrive(gitDir).replaceAll('\\', '/'),
      (from) => path.relative(from, gitDir),
    ]) {
      const folder = scratch();
      assert.equal(
        core.captureGitContext(write(folder, { '.git': `gitdir: ${spell(folder)}\r\n` })).commitSha,
        ID,
      );
    }
  });

  withDrives('a UNC path is read and watched', async () => {
    const repo = handMadeRepository();
    const share = `\\\\localhost\\${repo[0]}$`;
    const tracker = await track(share + repo.slice(2), { git: { trusted: false } });
    assert.equal(tracker.snapshot.git.commitSha, ID);
    write(repo, { '.git/HEAD': 'ref: refs/heads/next\n' });
    await becomes(() => tracker.snapshot.git.branch, 'next');
  });

  it('a long path with spaces and non-ASCII names is read and watched', async () => {
    const repo = handMadeRepository(
      {},
      path.join(scratch(), ...Array(12).fill('größe 日本語 and more text')),
    );
    const tracker = await track(path.toNamespacedPath(repo), { git: { trusted: false } });
    assert.ok(repo.length > 260);
    assert.equal(tracker.snapshot.git.commitSha, ID);
    write(repo, { '.git/HEAD': 'ref: refs/heads/next\n' });
    await becomes(() => tracker.snapshot.git.branch, 'next');
  });

  windowsOnly('needs mandatory locks')(
    'a busy file is read again, and the last good value stays meanwhile',
    async () => {
      const tracker = await track(handMadeRepository(), { git: { trusted: false } });
      await tracker.current();
      const head = path.join(tracker.root, '.git/HEAD');
      const lock = fs.openSync(head, fs.constants.O_RDWR | EXCLUSIVE);
      assert.throws(() => fs.readFileSync(head), { code: 'EBUSY' });
      const reading = tracker.reread();
      await new Promise(setImmediate);
      fs.writeSync(lock, 'ref: refs/heads/next\n');
      fs.closeSync(lock);
      assert.equal((await reading).git.branch, 'next');
      assert.ok(tracker.history.every(({ git }) => git.branch !== null));
    },
  );
});

describe('finding git', () => {
  const name = isWindows ? 'git.exe' : 'git';
  const withGit = () => {
    const folder = scratch();
    fs.writeFileSync(path.join(folder, name), '', { mode: 0o755 });
    return folder;
  };

  it('never looks in the working folder', () => {
    const [here, installed, before] = [withGit(), withGit(), process.cwd()];
    process.chdir(here);
    try {
      assert.equal(
        findProgram('git', { PATH: ['', '.', `"${installed}"`].join(path.delimiter) }, [name]),
        path.join(installed, name),
      );
      assert.equal(findProgram('git', {}), undefined);
    } finally {
      process.chdir(before);
    }
  });

  it('prefers git.path', () => {
    const chosen = path.join(withGit(), name);
    assert.equal(findProgram('git', { PATH: withGit() }, [path.join(scratch(), name), chosen]), chosen);
  });

  it('drops inherited variables in any letter case', () => {
    assert.deepEqual(Object.keys(gitEnvironment({ Git_Dir: 'x', git_optional_locks: '1', Path: 'p' })), [
      'Path',
      'GIT_OPTIONAL_LOCKS',
      'GIT_NO_LAZY_FETCH',
      'GIT_TERMINAL_PROMPT',
      'LC_ALL',
      'GIT_ALLOW_PROTOCOL',
    ]);
  });

  windowsOnly('only Windows ignores the case of variables')('reads variables in any letter case', () => {
    const folder = withGit();
    assert.equal(findProgram('git', { Path: folder }), path.join(folder, name));
    assert.equal(core.detectCi({ gitlab_ci: 'true' }).provider, 'gitlab');
  });
});
