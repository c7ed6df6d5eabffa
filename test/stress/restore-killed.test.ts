import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as core from '../../src/core';
import { readJournal, unfinishedRestore } from '../../src/rescue/restore/journal';
import { built } from '../support/built';
import { scratch, write } from '../support/environment';
import { scriptedGit } from '../support/fake-git';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { freshTarget, rescueOf, stateOf, steps } from '../support/rescue';

const withSignals = posixOnly('needs SIGKILL and a shell');

async function work(branch) {
  const { repo, remote } = git.cloned({ gone: 'gone', kept: 'kept', other: 'other' });
  steps(repo, `switch -qC ${branch}`, 'rm -q gone');
  git.commit(repo, 'mine', { added: 'added' });
  steps(write(repo, { 'file.txt': 'stashed' }), 'stash -q', 'tag v1');
  steps(write(repo, { 'file.txt': 'edit', staged: 'staged', 'deep/new': 'new' }), 'add staged', 'rm -q kept');
  return { repo, remote, file: (await rescueOf(repo)).output };
}

/** Restores into `into`, and runs the shell `lines` after each git. Gives the calls of git. */
function restoreWith(lines, file, into) {
  const scripted = scriptedGit(`${git.program} "$@"; code=$?; ${lines}; exit $code`);
  spawnSync(process.execPath, [built('src/cli'), 'restore', file, '--into', into], {
    env: { ...process.env, PATH: scripted.folder },
  });
  return scripted.calls();
}

/** Gives a new target for each state that the restore's gits leave it in, in which it was killed after that git. */
function* killedAtEachStep(file, makeTarget) {
  const [watched, log] = [makeTarget(), path.join(scratch(), 'states')];
  const noteState = `find '${path.dirname(watched)}' -type f -exec cksum {} + 2>/dev/null | sort | cksum >>'${log}'`;
  restoreWith(noteState, file, watched);
  const states = fs.readFileSync(log, 'utf8').trimEnd().split('\n');
  for (const [index, state] of states.entries()) {
    if (state === states[index - 1]) continue;
    const into = makeTarget();
    const calls = restoreWith(`[ $(wc -l <"\${0%/*}/calls") -le ${index} ] || kill -9 $PPID`, file, into);
    yield { into, step: `killed after git ${calls.at(-1)}` };
  }
}

/** Every text that is on disk, in the index, or in a commit that a ref reaches. */
function textsIn(repo) {
  const files = fs.readdirSync(repo, { recursive: true, withFileTypes: true });
  const onDisk = files
    .filter((entry) => entry.isFile() && !entry.parentPath.includes('.git'))
    .map((entry) => fs.readFileSync(path.join(entry.parentPath, entry.name), 'utf8'));
  const refs = ['--branches', '--tags', '--glob=refs/rescued', '--glob=refs/stas[h]'];
  const ids = git.run(repo, 'rev-list', '--objects', '--no-object-names', '--indexed-objects', ...refs);
  return new Set([...onDisk, ...git.feed(repo, `${ids}\n`, 'cat-file', '--batch').split('\n')]);
}

const OWN = { 'file.txt': 'own 1', added: 'own 2', staged: 'own 3', other: 'own 4', 'deep/new': 'own 5' };
const GOING_ON = {
  edits: (into) => write(into, OWN),
  stages(into) {
    steps(write(into, OWN), 'add -A');
    write(into, { staged: 'own 6' });
  },
  commits: (into) => git.commit(into, 'own commit', OWN),
};

function copyOf(folder) {
  const copy = scratch();
  fs.cpSync(folder, copy, { recursive: true });
  return copy;
}

describe('a restore that is killed after any of its gits', function () {
  this.timeout(600_000);

  withSignals('can be run again to its end, into a missing folder', async () => {
    const { repo, file } = await work('topic');
    for (const { into, step } of killedAtEachStep(file, () => path.join(scratch(), 'new'))) {
      await core.restore(file, { into });
      assert.deepEqual(stateOf(into), stateOf(repo), step);
    }
  });

  for (const [turn, branch] of ['topic', 'main'].entries()) {
    withSignals(
      `can be run again, and loses neither side when the user first edits, stages or commits, with work on ${branch}`,
      async () => {
        const { repo, remote, file } = await work(branch);
        const [untouched, finished] = [stateOf(freshTarget(remote)), stateOf(repo)];
        const newer = (await rescueOf(write(repo, { 'file.txt': 'newer' }))).output;
        const rescues = [
          [file, 'edit'],
          [newer, 'newer'],
        ];
        let halfDone = 0;
        for (const { into: killed, step } of killedAtEachStep(file, () => freshTarget(remote))) {
          // A restore that has put all in place is finished, and what the user then overwrites is an ordinary edit.
          if (readJournal(killed)?.isDone ?? true) {
            const state = stateOf(killed);
            assert.deepEqual(state, state.stashes.length > 1 ? finished : untouched, step);
          } else {
            halfDone++;
            for (const [index, [action, goOn]] of Object.entries(GOING_ON).entries()) {
              // The two rescues take turns from step to step, so each action meets both.
              const [again, edit] = rescues[(turn + halfDone + index) % 2];
              const into = copyOf(killed);
              goOn(into);
              await core.restore(again, { into });
              const texts = textsIn(into);
              const wanted = [...Object.values(OWN), edit, 'added', 'stashed', 'staged', 'new', 'mine'];
              assert.deepEqual(
                wanted.filter((text) => !texts.has(text)),
                [],
                `${step}, and the user ${action}`,
              );
              assert.equal(unfinishedRestore(into), null);
            }
          }
          await core.restore(file, { into: killed });
          assert.deepEqual(stateOf(killed), finished, step);
        }
        assert.ok(halfDone >= 5);
      },
    );
  }
});
