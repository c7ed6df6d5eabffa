import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import * as core from '../../src/core';
import { built } from '../support/built';
import { scratch, write } from '../support/environment';
import { scriptedGit } from '../support/fake-git';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { freshTarget, rescueOf, stateOf, steps } from '../support/rescue';

const withSignals = posixOnly('needs SIGKILL and a shell');

describe('a restore that is killed', function () {
  this.timeout(600_000);
  const TARGETS = { 'a clone': freshTarget, 'a missing folder': () => path.join(scratch(), 'new') };

  for (const [name, makeTarget] of Object.entries(TARGETS)) {
    withSignals(`after any of its gits can be run again to its end, into ${name}`, async () => {
      const { repo, remote } = git.cloned({ gone: 'gone', kept: 'kept' });
      steps(repo, 'switch -qc topic', 'rm -q gone');
      git.commit(repo, 'mine', { added: 'added' });
      steps(write(repo, { 'file.txt': 'stashed' }), 'stash -q', 'tag v1');
      steps(
        write(repo, { 'file.txt': 'edit', staged: 'staged', 'deep/new': 'new' }),
        'add staged',
        'rm -q kept',
      );
      const { output } = await rescueOf(repo);
      for (let calls = 1, signal = 'SIGKILL'; signal; calls++) {
        const killer = scriptedGit(
          `${git.program} "$@"; code=$?; [ $(wc -l <"\${0%/*}/calls") -lt ${calls} ] || kill -9 $PPID; exit $code`,
        );
        const into = makeTarget(remote);
        ({ signal } = spawnSync(process.execPath, [built('src/cli'), 'restore', output, '--into', into], {
          env: { ...process.env, PATH: killer.folder },
        }));
        await core.restore(output, { into });
        assert.deepEqual(stateOf(into), stateOf(repo), `killed after git ${killer.calls().at(-1)}`);
      }
    });
  }
});
