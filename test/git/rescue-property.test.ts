import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import * as core from '../../src/core';
import { scratch, write } from '../support/environment';
import { runs } from '../support/fuzz';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { randomStep, takeStep } from '../support/random-work';
import { freshTarget, rescueOf, restoreBothWays, runScript, stateOf } from '../support/rescue';
import { fingerprint } from '../support/trees';

const randomWork = fc.noBias(fc.array(randomStep, { minLength: 15, maxLength: 40 }));
const withAnyName = posixOnly('needs symlinks, run bits and names that Windows forbids');

function startingPoint(shape) {
  const files = {
    'a/b': 'b',
    '-rf': 'dash',
    'new\nline': 'line',
    '.gitattributes': '*.big filter=pointer\n',
  };
  const { repo, remote } =
    shape === 'no remote' ? { repo: git.create(write(scratch(), files)) } : git.cloned(files);
  // As LFS does, it stores a pointer in place of the content.
  git.run(repo, 'config', 'filter.pointer.clean', 'cksum');
  if (shape !== 'submodule') return { repo, remote };
  git.run(repo, 'submodule', '-q', 'add', git.cloned().remote, 'vendor/the lib');
  git.run(repo, 'commit', '-qm', 'add a submodule');
  return { repo, remote, submodule: 'vendor/the lib' };
}

describe('a rescue of a random state', () => {
  for (const shape of ['clone', 'no remote', 'submodule']) {
    withAnyName(`restores byte for byte, by the command and by the script: ${shape}`, () =>
      fc.assert(
        fc.asyncProperty(randomWork, async (steps) => {
          const { repo, remote, submodule } = startingPoint(shape);
          for (const step of steps)
            takeStep(submodule && step.inSubmodule ? path.join(repo, submodule) : repo, step);
          const statesOf = (top) => [top, ...(submodule ? [path.join(top, submodule)] : [])].map(stateOf);
          const [expected, bytes] = [statesOf(repo), fingerprint(repo)];

          const { output, warnings } = await rescueOf(repo);
          assert.deepEqual(warnings, []);
          assert.deepEqual(fingerprint(repo), bytes);
          fs.rmSync(repo, { recursive: true });
          assert.deepEqual(statesOf(await restoreBothWays(output, remote)), expected);
        }),
        { numRuns: runs(6), endOnFailure: true },
      ),
    );
  }
});

/** What a used clone has, and a restore must leave it with. */
function holdings(repo) {
  const lines = (...args) =>
    git
      .run(repo, ...args)
      .split('\n')
      .filter(Boolean);
  const tracked = new Set(git.spawn(repo, ['ls-files', '-z'], { encoding: 'latin1' }).stdout.split('\0'));
  return {
    commits: lines('rev-list', '--all'),
    refs: lines('for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/tags'),
    stashes: lines('stash', 'list', '--format=%H %gs'),
    // A tracked file is safe in its commit, and a checkout may replace it.
    files: Object.entries(fingerprint(repo, { skipGit: true })).filter(([name]) => !tracked.has(name)),
  };
}

function assertStillHas(repo, before) {
  const [after, files] = [holdings(repo), fingerprint(repo, { skipGit: true })];
  const reachable = new Set([...after.commits, ...git.run(repo, 'rev-list', '--reflog').split('\n')]);
  assert.deepEqual(
    before.commits.filter((id) => !reachable.has(id)),
    [],
  );
  assert.deepEqual(
    before.stashes.filter((stash) => !after.stashes.includes(stash)),
    [],
  );
  assert.deepEqual(
    before.files.filter(([name, content]) => files[name] !== content),
    [],
  );
  for (const [id, name] of before.refs.map((line) => line.split(' '))) {
    if (name.startsWith('refs/tags/')) assert.equal(git.run(repo, 'rev-parse', name), id);
    else git.run(repo, 'merge-base', '--is-ancestor', id, name);
  }
}

describe('a restore into a random used clone', () => {
  const WAYS = {
    command: async (file, into) => assert.equal((await core.restore(file, { into })).complete, true),
    script: (file, into) => {
      const { status, stderr } = runScript(file, into);
      assert.equal(status, 0, stderr);
    },
  };

  for (const [way, restoreInto] of Object.entries(WAYS)) {
    withAnyName(`by the ${way} leaves every commit, ref, stash and file, and adds the rescue's commits`, () =>
      fc.assert(
        fc.asyncProperty(randomWork, randomWork, async (ours, theirs) => {
          const { repo, remote } = startingPoint('clone');
          const target = freshTarget(remote);
          for (const step of ours) takeStep(repo, step);
          for (const step of theirs) takeStep(target, step);
          // Its changes are put away, and its untracked files become ignored ones, which may be in the way.
          for (const line of ['merge --quit', 'reset -q', 'stash -q', 'reset -q --hard', 'branch -f parked'])
            git.attempt(target, ...line.split(' '));
          const before = holdings(write(target, { '.git/info/exclude': '*\n' }));

          await restoreInto((await rescueOf(repo)).output, target);
          assertStillHas(target, before);
          const unpushed = git
            .run(repo, 'rev-list', 'HEAD', '--branches', '--tags', '--not', '--remotes')
            .split('\n')
            .filter(Boolean);
          const { commits } = holdings(target);
          assert.deepEqual(
            unpushed.filter((id) => !commits.includes(id)),
            [],
          );
        }),
        { numRuns: runs(6), endOnFailure: true },
      ),
    );
  }
});
