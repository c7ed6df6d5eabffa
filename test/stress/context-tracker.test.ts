import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import vm from 'node:vm';
import { commit, equalsGit, git, run, useFollowing } from '../support/following';
import { withGit } from '../support/gates';
import { activeWatches } from '../support/tracking';
import { becomes, eventually } from '../support/wait';

v8.setFlagsFromString('--expose-gc');
const collectGarbage = vm.runInNewContext('gc');

function heapUsed() {
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

describe('the tracker, under stress', () => {
  const track = useFollowing();

  const STRESSES = {
    'git gc': (repo) => run(repo, 'gc', '-q'),
    'pack-refs': (repo) => run(repo, 'pack-refs', '--all', '--prune'),
    'update-ref': async (repo) => {
      await commit(repo);
      await run(repo, 'update-ref', 'refs/heads/main', 'HEAD~1');
    },
    'nested branch folders coming and going': async (repo, tracker) => {
      for (const name of ['a/b/c/d', 'a/b', 'a/b/c/d']) {
        await run(repo, 'switch', '-qc', name);
        await run(repo, 'pack-refs', '--all');
        await commit(repo);
        await equalsGit(tracker);
        await run(repo, 'switch', '-q', 'main');
        await run(repo, 'branch', '-qD', name);
      }
    },
    'a 500-commit rebase': async (repo) => {
      const commits = Array.from({ length: 500 }, (_, index) => {
        const from = index === 0 ? 'from refs/heads/main\n' : '';
        return `commit refs/heads/long\ncommitter F <f@example.invalid> 1 +0000\ndata 1\nx\n${from}M 644 inline n\ndata <<E\n${index}\nE\n`;
      });
      git.feed(repo, commits.join(''), 'fast-import', '--quiet');
      await commit(repo);
      await run(repo, 'rebase', '-q', 'main', 'long');
      await run(repo, 'switch', '-qC', 'main');
    },
    '.git deleted and cloned again': async (repo, tracker, remote) => {
      await fs.promises.rm(path.join(repo, '.git'), { recursive: true, maxRetries: 5 });
      await becomes(() => tracker.snapshot.git.head, 'no-repository');
      await run(repo, 'clone', '-q', remote, '../again');
      fs.renameSync(path.join(repo, '../again/.git'), path.join(repo, '.git'));
    },
    'the whole folder deleted and cloned again': async (repo, tracker, remote) => {
      await fs.promises.rm(repo, { recursive: true, maxRetries: 5 });
      await run(path.dirname(repo), 'clone', '-q', remote, repo);
    },
    'a migration to reftable and back': async (repo, tracker) => {
      await run(repo, 'refs', 'migrate', '--ref-format=reftable');
      await commit(repo);
      await equalsGit(tracker);
      await run(repo, 'refs', 'migrate', '--ref-format=files');
    },
    '1,000 rapid switches': async (repo) => {
      await run(repo, 'switch', '-qc', 'other/side');
      git.commit(repo, 'other');
      for (let count = 1; count <= 1000; count++)
        await run(repo, 'switch', '-q', count % 2 ? 'other/side' : 'main');
    },
  };

  for (const [name, stress] of Object.entries(STRESSES)) {
    const test = name.includes('reftable') ? withGit(git, '2.46') : it;
    test(`survives ${name}, with watches and memory back where they began`, async () => {
      const { repo, remote } = git.cloned();
      await becomes(activeWatches, 0);
      const tracker = await track(repo);
      await equalsGit(tracker);
      const heapBefore = heapUsed();
      await stress(repo, tracker, remote);
      await equalsGit(tracker);
      await commit(repo);
      await equalsGit(tracker);
      tracker.history.length = 0;
      assert.ok(heapUsed() - heapBefore < 2 * 1024 * 1024);
      // Git may have made or removed folders, so the yardstick is a tracker that starts now.
      await tracker.current();
      await eventually(async () => {
        const alone = activeWatches();
        const fresh = await track(repo);
        const together = activeWatches();
        fresh.dispose();
        await eventually(() => assert.ok(activeWatches() < together));
        assert.equal(together, 2 * alone);
      });
      tracker.dispose();
      await becomes(activeWatches, 0);
    });
  }
});
