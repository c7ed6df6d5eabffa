import assert from 'node:assert/strict';
import path from 'node:path';
import fc from 'fast-check';
import { captureRunContext } from '../../src/core';
import { scratch, write } from '../support/environment';
import { withGit } from '../support/gates';
import { newGit } from '../support/git';
import { useTrackers } from '../support/tracking';
import { becomes } from '../support/wait';

const git = newGit();

/** Each may fail, as it would for a person; the comparison holds either way. */
const OPERATIONS = {
  commit: (run, name, step, folder) =>
    write(folder, { 'file.txt': `${step}\n` }) && run('commit', '-qam', step),
  create: (run, name) => run('switch', '-qc', name),
  switch: (run, name) => run('switch', '-q', name),
  orphan: (run, name) => run('checkout', '-q', '--orphan', name),
  detach: (run) => run('switch', '-q', '--detach'),
  rename: (run, name) => run('branch', '-M', name),
  delete: (run, name) => run('update-ref', '-d', `refs/heads/${name}`),
  pack: (run) => run('pack-refs', '--all'),
  stash: (run, name, step, folder) => write(folder, { 'file.txt': `stash ${step}\n` }) && run('stash', '-q'),
  pop: (run) => run('stash', 'pop', '-q'),
  rebase: (run, name) => run('rebase', name),
  abort: (run) => run('rebase', '--abort'),
  defaultBranch: (run, name) =>
    run('symbolic-ref', 'refs/remotes/origin/HEAD', `refs/remotes/origin/${name}`),
  worktree: (run, name, step, folder) => {
    const linked = path.join(folder, '..', `linked-${step}`);
    return run('worktree', 'add', '-q', '-B', name, linked) === null ? undefined : { moveTo: linked };
  },
};

const steps = fc.array(
  fc.tuple(
    fc.constantFrom(...Object.keys(OPERATIONS)),
    fc.constantFrom('main', 'a', 'a/b', 'a/b/c', 'fix', 'fix-2'),
  ),
  { minLength: 15, maxLength: 25 },
);
const fields = ({ git: { commitSha, branch, dirty, defaultBranch } }) => ({
  commitSha,
  branch,
  dirty,
  defaultBranch,
});

describe('random git operations', () => {
  const track = useTrackers();
  const formats = {
    files: { test: it, flags: [] },
    reftable: { test: withGit(git, '2.46'), flags: ['--ref-format=reftable'] },
  };
  for (const [format, { test, flags }] of Object.entries(formats)) {
    test(`agree with git after every step, with ${format}`, () =>
      git.onPath(() =>
        fc.assert(
          fc.asyncProperty(steps, async (script) => {
            let folder = git.create(path.join(scratch(), 'repo'), ...flags);
            let tracker = await track(folder, { trackDirty: false });
            for (const [step, [operation, name]] of script.entries()) {
              const { moveTo } =
                OPERATIONS[operation](
                  (...args) => git.attempt(folder, ...args),
                  name,
                  String(step),
                  folder,
                ) ?? {};
              if (moveTo) tracker = await track((folder = moveTo), { trackDirty: false });
              const expected = git.answers(folder);
              assert.deepEqual(fields(await captureRunContext(folder)), expected);
              await becomes(() => fields(tracker.snapshot), { ...expected, dirty: null });
            }
          }),
          { numRuns: 8, endOnFailure: true },
        ),
      ));
  }
});
