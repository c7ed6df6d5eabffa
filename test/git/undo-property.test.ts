import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { cliInProcess } from '../support/cli';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { randomStep, takeStep } from '../support/random-work';
import { inSandbox } from '../support/safety';
import { prepared } from '../support/tools';
import { fingerprint } from '../support/trees';

const DESTRUCTIVE = [
  'git reset -q --hard',
  'git clean -fdq',
  'git reset -q --hard && git clean -fdq',
  'git checkout -q -- .',
  'git stash -qu && git stash drop -q',
  'git stash clear',
  'git reset -q --hard origin/main && git clean -fdq',
  'git switch -qf main && git branch -qD topic',
  'rm -rf ./*',
  'find . -name .git -prune -o -type f -exec truncate -s 0 {} +',
];
/** Each write gets content of its own, so that it is plain which bytes are whose. */
const work = fc.array(
  randomStep.filter(({ action }) => !['merge', 'detach', 'tag', 'push'].includes(action)),
  { minLength: 2, maxLength: 8 },
);

describe('any destructive command after the tool hook', function () {
  this.timeout(600_000);
  posixOnly('needs a shell')('is undone to the last byte', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(work, fc.constantFrom(...DESTRUCTIVE)), { minLength: 1, maxLength: 3 }),
        async (rounds) => {
          const { repo, env, run } = inSandbox();
          const contents = () => Object.values(fingerprint(repo, { skipGit: true }));
          const reachable = () =>
            git
              .run(
                repo,
                'rev-list',
                '--objects',
                '--all',
                ...git.run(repo, 'stash', 'list', '--format=%H').split('\n').filter(Boolean),
              )
              .match(/^\w+/gm);
          for (const [steps, command] of rounds) {
            for (const step of steps) takeStep(repo, step);
            const hook = await cliInProcess(['rescue', '--hook', 'claude'], {
              env,
              input: JSON.stringify({ cwd: repo }),
            });
            assert.deepEqual(hook, { status: 0, stdout: '', stderr: '' });
            const changed = git
              .spawn(repo, ['status', '--porcelain', '-z', '-uall', '--no-renames'])
              .stdout.split('\0')
              .map((line) => line.slice(3));
            const [files, objects] = [
              Object.entries(fingerprint(repo, { skipGit: true })).filter(([name]) => changed.includes(name)),
              reachable(),
            ];
            execFileSync('sh', ['-c', `${command} || :`], { cwd: repo, env: git.env, stdio: 'ignore' });
            const isWhole = () => {
              const [now, stillReachable] = [contents(), reachable()];
              return (
                files.every(([, content]) => now.includes(content)) &&
                objects.every((id) => stillReachable.includes(id))
              );
            };
            // The random work has losses of its own, and an undo takes a real one before a minor one.
            while (!isWhole()) {
              const { status, stdout, stderr } = await run('undo');
              assert.equal(status, 0, `${command}: ${stdout}${stderr}`);
            }
          }
        },
      ),
      { numRuns: prepared.stress ? 100 : 12, endOnFailure: true },
    ),
  );
});
