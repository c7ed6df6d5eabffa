import assert from 'node:assert/strict';
import fs from 'node:fs';
import fc from 'fast-check';
import * as core from '../../src/core';
import { runs } from '../support/fuzz';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { randomStep, takeStep } from '../support/random-work';
import { freshTarget, rescueOf, stateOf } from '../support/rescue';
import { opened, restoreInto } from '../support/restore';
import { fingerprint } from '../support/trees';

const withAnyName = posixOnly('needs symlinks, run bits and names that Windows forbids');
const work = (maxLength) => fc.noBias(fc.array(randomStep, { minLength: 3, maxLength, size: 'max' }));
const holds = (property) => fc.assert(property, { numRuns: runs(6), endOnFailure: true });

function worked(repo, steps) {
  for (const step of steps) takeStep(repo, step);
  return repo;
}

const blobOf = (repo, file) => git.feed(repo, fs.readFileSync(file), 'hash-object', '--stdin');

/** The ids of all that is on disk, in the index, or reached by a ref or a stash. */
function withinReach(repo) {
  const stashes = git.run(repo, 'stash', 'list', '--format=%H').split('\n').filter(Boolean);
  const list = ['rev-list', '--objects', '--no-object-names', '--indexed-objects', '--all', ...stashes];
  const described = git.feed(repo, git.run(repo, ...list), 'cat-file', '--batch-check').split('\n');
  const files = fs
    .readdirSync(repo, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.includes('.git'));
  return new Set([
    ...described.filter((line) => !/ tree | blob 0$/.test(line)).map((line) => line.split(' ')[0]),
    ...files
      .map(({ parentPath, name }) => `${parentPath}/${name}`)
      .filter((file) => fs.statSync(file).size > 0)
      .map((file) => blobOf(repo, file)),
  ]);
}

describe('a restore of a random state', () => {
  withAnyName('into a checkout with random changes loses neither side, or changes nothing', () =>
    holds(
      fc.asyncProperty(work(12), work(6), async (theirs, own) => {
        const { repo, remote } = git.cloned({ 'a/b': 'b', '-rf': 'dash' });
        const into = worked(freshTarget(remote), own);
        const { output } = await rescueOf(
          worked(
            repo,
            theirs.filter(({ action }) => action !== 'push'),
          ),
        );
        const [before, wanted] = [fingerprint(into), [...withinReach(into), ...withinReach(repo)]];
        const plan = await core.restore(output, { into, dryRun: true }).catch((error) => error);
        assert.deepEqual(fingerprint(into), before);
        if (plan instanceof Error) return assert.equal(plan.code, 'OWN_WORK', plan.stack);
        const result = await core.restore(output, { into });
        const after = withinReach(into);
        assert.deepEqual(
          wanted.filter((id) => !after.has(id)),
          [],
        );
        assert.deepEqual(
          { ...plan, outcome: result.outcome, before: result.before },
          { before: undefined, ...result },
        );
      }),
    ),
  );

  withAnyName('that was carried on elsewhere comes back exactly, and strands no commit', () =>
    holds(
      fc.asyncProperty(work(15), work(15), async (evening, night) => {
        const { repo, remote } = git.cloned({ 'a/b': 'b', '-rf': 'dash' });
        const [{ output: earlier }, second] = [await rescueOf(worked(repo, evening)), freshTarget(remote)];
        const commits = git.run(repo, 'rev-list', '--branches', '--tags', 'HEAD').split('\n');
        await core.restore(earlier, { into: second });
        const { output } = await rescueOf(worked(second, night));
        const { outcome } = await opened(earlier, (supersedes) => restoreInto(repo, output, { supersedes }));
        const [got, wanted] = [repo, second].map(stateOf);
        assert.deepEqual({ ...got, refs: [] }, { ...wanted, refs: [] }, outcome);
        const reached = git.run(repo, 'rev-list', '--all');
        assert.deepEqual(
          commits.filter((id) => !reached.includes(id)),
          [],
        );
      }),
    ),
  );
});
