import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import fc from 'fast-check';
import { cliInProcess } from '../support/cli';
import { runs } from '../support/fuzz';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { onLaptop } from '../support/laptop';
import { randomStep, takeStep } from '../support/random-work';
import { inSandbox } from '../support/safety';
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
const EMPTY_BLOB = 'e69de29bb2d1d6434b8b29ae775ad8c2e48c5391';
const work = fc.array(
  randomStep.filter(({ action }) => !['merge', 'detach', 'tag', 'push'].includes(action)),
  { minLength: 2, maxLength: 8 },
);

/** The blob id that git would give each file and symlink, by name. */
function blobsOnDisk(repo) {
  const blobOf = (name, content) => {
    const file = Buffer.concat([Buffer.from(`${repo}/`), Buffer.from(name, 'latin1')]);
    const bytes = content.startsWith('->') ? fs.readlinkSync(file, 'buffer') : fs.readFileSync(file);
    return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
  };
  const files = Object.entries(fingerprint(repo, { skipGit: true }));
  return files.map(([name, content]) => ({ name, content, blob: blobOf(name, content) }));
}

const objectsOf = (repo, ...args) =>
  git.run(repo, 'rev-list', '--objects', ...args).match(/^[0-9a-f]{40}/gm) ?? [];
const stashesOf = (repo) => git.run(repo, 'stash', 'list', '--format=%H').split('\n').filter(Boolean);

/** Gives a check of whether the files, commits and stashed bytes that are there now are there then. */
function remember(repo) {
  const [files, committed] = [blobsOnDisk(repo), objectsOf(repo, '--branches')];
  const stashed = objectsOf(
    repo,
    '--filter=object:type=blob',
    '--filter-provided-objects',
    '--all',
    ...stashesOf(repo),
  );
  return () => {
    const [now, reachable] = [blobsOnDisk(repo), objectsOf(repo, '--all', ...stashesOf(repo))];
    // Emptying a file is a loss of its own, so an undo may bring that file back with its earlier bytes.
    const isBack = ({ name, content, blob }) =>
      reachable.includes(blob) ||
      now.some((file) => file.content === content || (blob === EMPTY_BLOB && file.name === name));
    return (
      files.every(isBack) &&
      committed.every((id) => reachable.includes(id)) &&
      stashed.every((id) => reachable.includes(id) || now.some(({ blob }) => blob === id))
    );
  };
}

describe('any destructive command after the tool hook', function () {
  this.timeout(600_000);
  posixOnly('needs a shell')('is undone to the last byte', () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(work, fc.constantFrom(...DESTRUCTIVE)), { minLength: 1, maxLength: 3 }),
        async (rounds) => {
          const { repo, env, run } = inSandbox();
          for (const [steps, command] of rounds) {
            for (const step of steps) takeStep(repo, step);
            const hook = await cliInProcess(['rescue', '--hook', 'claude'], {
              env,
              input: JSON.stringify({ cwd: repo }),
            });
            assert.deepEqual(hook, { status: 0, stdout: '', stderr: '' });
            const isWhole = remember(repo);
            execFileSync('sh', ['-c', `${command} || :`], { cwd: repo, env: git.env, stdio: 'ignore' });
            // The random work has losses of its own, and an undo takes a real one before a minor one.
            while (!isWhole()) {
              const { status, stdout, stderr } = await run('undo');
              assert.equal(status, 0, `${command}: ${stdout}${stderr}`);
            }
          }
        },
      ),
      { numRuns: runs(12), endOnFailure: true },
    ),
  );
});

const COMMANDS = [
  ...DESTRUCTIVE.filter((command) => !command.startsWith('git switch')),
  'sed -i.bak s/text/TEXT/ file.txt',
  'mkdir -p made/deep && seq 30 >made/deep/new && echo more >>file.txt',
  'mv file.txt moved.txt',
  'git mv file.txt moved.txt',
  'chmod +x file.txt',
  'rm -rf a && ln -s file.txt a',
  'rm file.txt && mkdir file.txt && echo inner >file.txt/inner',
  'git add -A',
  'git add -A && git commit -qm all',
  'git commit -qa --amend -m other',
  'git reset -q --soft HEAD~',
  'git stash -qu',
  'git stash pop -q',
  'git switch -qc side',
  'git checkout -qf origin/main',
  'git merge -q topic',
  'git revert --no-edit HEAD',
];

describe('any command after the tool hook', function () {
  this.timeout(600_000);
  posixOnly('needs a shell')('is taken back by its id, and so is that undo', () =>
    fc.assert(
      fc.asyncProperty(
        work,
        fc.array(fc.constantFrom(...COMMANDS), { minLength: 1, maxLength: 2 }),
        async (steps, commands) => {
          const laptop = onLaptop(git.cloned().repo);
          const { repo, agent, json } = laptop;
          for (const step of steps) takeStep(repo, step);
          const command = commands.map((one) => `(${one}) || :`).join('; ');
          const before = fingerprint(repo, { skipGit: true });
          await agent(command);
          const after = fingerprint(repo, { skipGit: true });
          fc.pre(!isDeepStrictEqual(before, after));
          const undone = await json('undo', await laptop.idBefore(command));
          assert.deepEqual(fingerprint(repo, { skipGit: true }), before);
          await json('undo', undone.before);
          assert.deepEqual(fingerprint(repo, { skipGit: true }), after);
        },
      ),
      { numRuns: runs(15), endOnFailure: true },
    ),
  );
});
