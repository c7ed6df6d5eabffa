import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { mock } from 'node:test';
import { canonicalizeWatchPath, captureGitContext } from '../../src/core';
import { Pacer } from '../../src/system/pacer';
import { PathWatcher } from '../../src/system/path-watcher';
import { asOrdinaryUser, scratch, write } from '../support/environment';
import { linuxOnly, posixOnly } from '../support/gates';
import { ID, activeWatches, handMadeRepository, trackerInputs, useTrackers } from '../support/tracking';
import { becomes, eventually } from '../support/wait';

/** As git does it. */
function replace(folder, name, text) {
  write(folder, { [`${name}.lock`]: text });
  fs.renameSync(path.join(folder, `${name}.lock`), path.join(folder, name));
}

describe('canonicalizeWatchPath', () => {
  it('makes a path absolute, and puts a missing suffix back', async () => {
    const folder = write(scratch(), { file: '' });
    for (const name of ['.', 'file', 'a/b']) {
      assert.equal(
        await canonicalizeWatchPath(path.relative('.', path.join(folder, name))),
        path.join(folder, name),
      );
    }
  });

  it('gives ENOTDIR for a file as an ancestor, with the path as given', async () => {
    const given = [write(scratch(), { file: '' }), 'file', '.', 'a', 'b'].join(path.sep);
    await assert.rejects(canonicalizeWatchPath(given), { code: 'ENOTDIR', path: given });
  });

  posixOnly('needs symlinks')('follows a symlink, and rejects a loop', async () => {
    const folder = scratch();
    fs.symlinkSync(folder, path.join(folder, 'link'));
    fs.symlinkSync('loop', path.join(folder, 'loop'));
    assert.equal(await canonicalizeWatchPath(path.join(folder, 'link/new')), path.join(folder, 'new'));
    await assert.rejects(canonicalizeWatchPath(path.join(folder, 'loop/new')), { code: 'ELOOP' });
  });

  posixOnly('needs file modes')('rejects an ancestor that cannot be listed', async () => {
    const folder = scratch();
    fs.chmodSync(folder, 0o111);
    await assert.rejects(
      asOrdinaryUser(() => canonicalizeWatchPath(path.join(folder, 'new'))),
      { code: 'EACCES' },
    );
    fs.chmodSync(folder, 0o755);
  });
});

describe('the pacer', () => {
  it('runs one job at a time, and one more for all requests made meanwhile', async () => {
    const finishers = [];
    const pacer = new Pacer(() => new Promise((resolve) => finishers.push(resolve)), {
      settleMs: 0,
      minRestMs: 0,
      restFactor: 0,
    });
    pacer.request();
    await becomes(() => finishers.length, 1);
    for (let count = 0; count < 10; count++) pacer.request();
    finishers[0]();
    await becomes(() => finishers.length, 2);
    finishers[1]();
    await pacer.flush();
    assert.equal(finishers.length, 2);
  });

  it('rests in step with the time that a job took, unless it is flushed', async () => {
    let runs = 0;
    const pacer = new Pacer(() => new Promise((resolve) => setImmediate(resolve, runs++)), {
      settleMs: 0,
      minRestMs: 0,
      restFactor: 1e9,
    });
    await pacer.runNow();
    await pacer.runNow();
    pacer.request();
    assert.ok(pacer.expectedDelayMs > 1000);
    assert.equal(runs, 2);
    await pacer.flush();
    assert.equal(runs, 3);
    pacer.dispose();
    await pacer.runNow();
    assert.equal(runs, 3);
  });

  it('ends a long rest early once the requests have stopped', async () => {
    let runs = 0;
    const pacer = new Pacer(async () => void runs++, {
      settleMs: 0,
      minRestMs: 1e6,
      restFactor: 0,
      quietMs: 20,
    });
    await pacer.runNow();
    pacer.request();
    assert.equal(runs, 1);
    await becomes(() => runs, 2);
  });

  for (const [title, durations, rests, oftenWaits] of [
    ['little after a slow first run', [2000, 100], [50, 1000]],
    ['little after one slow run among quick ones', [100, 100, 2000, 100], [50, 1000, 2000, 1000]],
    ['in full once a job stays slow', [100, 2000, 2000], [50, 2000, 20_000]],
    ['in full when slow runs take turns with quick ones', [2000, 0, 0, 2000], [50, 50, 50, 20_000]],
    ['little after a busy start, where the job often waits', [3700, 2300, 250], [50, 50, 50], true],
    [
      'in full once a job that often waits stays slow',
      Array(9).fill(2000),
      [...Array(8).fill(50), 20_000],
      true,
    ],
  ]) {
    it(`rests ${title}`, async () => {
      let now = 0;
      const clock = mock.method(performance, 'now', () => now);
      const seen = [];
      const job = async () => void (now += durations[seen.length]);
      const pacer = new Pacer(job, { settleMs: 0, minRestMs: 50, restFactor: 10, oftenWaits });
      try {
        for (const duration of durations) {
          await pacer.runNow();
          seen.push(pacer.expectedDelayMs - duration);
        }
      } finally {
        clock.mock.restore();
      }
      assert.deepEqual(seen, rests);
    });
  }
});

describe('the watcher', () => {
  it('reports the paths that it was given and no others, and nothing after it is disposed of', async () => {
    const [folder, seen] = [scratch(), new Set()];
    const watcher = new PathWatcher((name) => seen.add(name));
    assert.equal(await watcher.watch([path.join(folder, 'HEAD'), path.join(folder, 'a/b/c')]), true);
    assert.equal(await watcher.watch([path.join(folder, 'HEAD'), path.join(folder, 'a/b/c')]), false);
    write(folder, { other: '', 'a/x': '' });
    replace(folder, 'HEAD', '');
    await becomes(() => [...seen].sort(), ['a', 'head']);
    watcher.dispose();
    assert.equal(await watcher.watch([path.join(folder, 'HEAD')]), false);
    await becomes(activeWatches, 0);
  });
});

describe('a folder that the system will not watch', () => {
  linuxOnly('only inotify needs read access')('is a failure with its cause', async () => {
    const folder = scratch();
    const watcher = new PathWatcher(() => undefined);
    fs.chmodSync(folder, 0o111);
    assert.equal(await asOrdinaryUser(() => watcher.watch([path.join(folder, 'HEAD')])), false);
    assert.match(watcher.failure, /could not be watched \(EACCES\)/);
    fs.chmodSync(folder, 0o755);
    watcher.dispose();
  });
});

describe('the tracker', () => {
  const start = useTrackers();
  const track = (folder, options) => start(folder, { git: { trusted: false }, ...options });
  const position = ({ snapshot }) => `${snapshot.git.branch} ${snapshot.git.commitSha}`;

  it('follows HEAD into a new folder of refs, and a commit there', async () => {
    const tracker = await track(handMadeRepository());
    replace(tracker.root, '.git/HEAD', 'ref: refs/heads/a/index\n');
    await becomes(() => position(tracker), 'a/index null');
    for (const id of [ID, 'f'.repeat(40)]) {
      replace(tracker.root, '.git/refs/heads/a/index', id);
      await becomes(() => position(tracker), `a/index ${id}`);
    }
  });

  it('survives the deletion of a watched folder, and does not hold it open', async () => {
    const tracker = await track(handMadeRepository());
    await fs.promises.rm(tracker.root, { recursive: true, maxRetries: 5 });
    await eventually(() => assert.equal(fs.existsSync(tracker.root), false));
    await becomes(() => tracker.snapshot.git.branch, null);
    handMadeRepository({}, tracker.root);
    await becomes(() => position(tracker), `main ${ID}`);
  });

  it('publishes only what changed, and leaves no timer when idle', async () => {
    const tracker = await track(handMadeRepository());
    await tracker.current();
    await tracker.current();
    const published = tracker.history.length;
    tracker.poke();
    await tracker.current();
    assert.equal(tracker.history.length, published);
    // The one timer is mocha's own.
    await eventually(() =>
      assert.ok(process.getActiveResourcesInfo().filter((name) => name === 'Timeout').length <= 1),
    );
  });

  it('takes a new probe of the place, and makes a salt on request', async () => {
    const tracker = await track(scratch());
    tracker.given.place = trackerInputs(tracker.root, { settings: { ephemeral: true } }).place;
    tracker.poke();
    assert.equal((await tracker.current()).reason, 'user-config');
    const { workspace } = await tracker.requestIdentity();
    assert.deepEqual([workspace.source, tracker.snapshot.workspace], ['salt', workspace]);
  });

  posixOnly('needs file modes')('gives up on a file that stays denied, with the cause', async () => {
    const repo = handMadeRepository();
    fs.chmodSync(path.join(repo, '.git/refs/heads/main'), 0);
    await asOrdinaryUser(async () => {
      assert.deepEqual(captureGitContext(repo), { commitSha: null, branch: 'main', dirty: null });
      assert.match((await track(repo)).snapshot.problems[0].message, /EACCES/);
    });
  });
});
