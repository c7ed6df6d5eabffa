// Runs the scripts in docs/recipes.md as they are printed.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { minio, PROJECT, rclone } from '../../scripts/lib/tools';
import { built } from '../support/built';
import { sandbox, scratch, write } from '../support/environment';
import { needs, posixOnly } from '../support/gates';
import { git } from '../support/git';
import { stateOf, steps } from '../support/rescue';
import { backgroundCopiers, inSandbox, read } from '../support/safety';
import { BucketServer } from '../support/servers';
import { becomes } from '../support/wait';

const page = read(PROJECT, 'docs/recipes.md');
const recipe = (title) => /^```sh\n([^]*?)^```$/m.exec(page.slice(page.indexOf(`## ${title}\n`)))[1];
const withShell = posixOnly('needs a POSIX shell and signals');
/** The job ends by itself once nobody reads its output. */
const JOB = ['sh', '-c', 'while echo working; do sleep 0.1; done'];

describe('the recipe for', () => {
  const machines = [];
  afterEach(async () => {
    for (const { run } of machines.splice(0)) await run('stop');
  });

  /** A sandbox whose config names no destination, with the command on its PATH. */
  function newMachine(made, variables = {}, repo = made.next().repo) {
    const bin = scratch('bin');
    const command = `#!/bin/sh\nexec '${process.execPath}' '${built('src/cli')}' "$@"\n`;
    fs.writeFileSync(path.join(bin, 'run-context'), command, { mode: 0o755 });
    const env = { ...sandbox([made.remote, made.kept]), COPIES: made.kept, ...variables };
    machines.push(made.machine(repo, { ...env, PATH: `${bin}:${variables.PATH ?? process.env.PATH}` }));
    return machines.at(-1);
  }
  const where = ({ repo, env }) => ({ cwd: repo, env: { ...process.env, ...env } });
  const follow = (script, machine, input = '') =>
    execFileSync('sh', ['-ec', `(${script}) 2>&1 | cat`], { ...where(machine), input, encoding: 'utf8' });
  const isSafeAfterAnEdit = async ({ repo, run }, files = { new: 'new' }) => {
    write(repo, files);
    await becomes(async () => (await run('status')).status, 0);
  };
  const comesBack = async (from, to, ...flags) => {
    await to.json('restore', ...flags);
    assert.deepEqual(stateOf(to.repo), stateOf(from.repo));
  };
  /** Resolves once the script's job is at work. */
  async function startJob(script, machine) {
    const child = spawn('sh', ['-c', script, 'sh', ...JOB], {
      ...where(machine),
      stdio: ['ignore', 'pipe', 'ignore'],
    });
    let output = '';
    child.stdout.on('data', (chunk) => (output += chunk));
    await becomes(() => output, /working/);
    return async (signal) => {
      child.kill(signal);
      await once(child, 'exit');
      child.stdout.destroy();
    };
  }

  withShell('a codespace needs only its key on the next one', async () => {
    const made = inSandbox();
    const first = newMachine(made, {}, made.repo);
    const [RUN_CONTEXT_KEY] = /AGE-SECRET-KEY-\w+/.exec(follow(recipe('A codespace'), first));
    await comesBack(first, newMachine(made, { RUN_CONTEXT_KEY }), '--from', 'git+origin');
  });

  withShell("an agent's sandbox hands its work to the next", async () => {
    const made = inSandbox();
    const [first, second] = [newMachine(made), newMachine(made)];
    follow(recipe("An agent's sandbox"), first);
    await isSafeAfterAnEdit(first);
    follow(recipe("An agent's sandbox"), second);
    assert.deepEqual(stateOf(second.repo), stateOf(first.repo));
  });

  needs(minio() && rclone(), 'minio and rclone')('a GPU box copies to its bucket', async () => {
    const [made, server] = [inSandbox(), await new BucketServer().start()];
    try {
      const variables = { ...server.variables(rclone()), BUCKET: await server.newBucket() };
      const box = newMachine(made, variables);
      follow(recipe('A GPU box with a bucket'), box);
      await isSafeAfterAnEdit(box);
      await box.run('stop');
      await comesBack(box, newMachine(made, variables), '--from', `s3://${variables.BUCKET}/copies`);
    } finally {
      await server.stop();
    }
  });

  withShell('a Slurm job copies its last edit on SIGTERM', async () => {
    const made = inSandbox();
    const node = newMachine(made);
    const end = await startJob(recipe('A Slurm job'), node);
    write(node.repo, { last: '' });
    await end('SIGTERM');
    await comesBack(node, made.next());
  });

  withShell(
    'a laptop undoes what an agent wiped after each of the printed hooks, also after a restart',
    async () => {
      const made = inSandbox();
      const laptop = newMachine(made, { CLAUDE_CODE_REMOTE: '', XDG_DATA_HOME: scratch() });
      follow(recipe('A laptop with agents'), laptop);
      process.kill(backgroundCopiers(laptop)[0], 'SIGKILL');
      const hooks = Array.from(
        page.matchAll(/^```json\n([^]*?)^```$/gm),
        ([, text]) => JSON.parse(text).hooks,
      );
      const commands = JSON.stringify(hooks).match(/run-context [^"]+/g);
      assert.equal(commands.length, 5);
      for (const command of commands) {
        assert.equal(
          follow(command, laptop, JSON.stringify({ cwd: write(laptop.repo, { 'file.txt': command }) })),
          '',
        );
        steps(laptop.repo, 'reset -q --hard');
        await laptop.json('undo');
        assert.equal(read(laptop.repo, 'file.txt'), command);
      }
    },
  );

  withShell("a platform keeps each user's work apart", async () => {
    const [made, RUN_CONTEXT_CONFIG] = [inSandbox(), path.join(scratch(), 'run-context.json')];
    const as = (RUN_CONTEXT_OWNER) =>
      newMachine(made, { RUN_CONTEXT_CONFIG, RUN_CONTEXT_OWNER, CLAUDE_CODE_REMOTE: '' });
    const script = recipe('A platform for many users').replaceAll('/persist', made.kept);
    follow(script.replace('/etc/run-context.json', RUN_CONTEXT_CONFIG), made);
    const [alice, bob] = [as('alice'), as('bob')];
    for (const user of [alice, bob]) {
      follow('run-context start', user);
      await isSafeAfterAnEdit(user, { mine: user.repo });
    }
    await comesBack(alice, as('alice'));
  });

  withShell('an entrypoint takes all the work through five containers', async () => {
    const made = inSandbox({ a: 'a', b: 'b', c: 'c' });
    const LIVES = [
      async ({ repo }, end) => {
        steps(write(repo, { a: 'one' }), 'switch -qc feature', 'commit -qam one');
        write(repo, { 'one.txt': 'one' });
        await end('SIGTERM');
      },
      async (container, end) => {
        await isSafeAfterAnEdit(container, { b: 'two', 'two.txt': 'two' });
        execFileSync('sh', ['-c', 'rm -rf ./*'], { cwd: container.repo });
        await end('SIGTERM');
      },
      async (container, end) => {
        await isSafeAfterAnEdit(container, { 'three.txt': 'three' });
        process.kill(backgroundCopiers(container)[0], 'SIGKILL');
        await end('SIGKILL');
      },
      async ({ repo }, end) => {
        steps(repo, 'add b', 'commit -qm four');
        await end('SIGTERM');
      },
      async ({ repo }, end) => {
        const names = ['a', 'b', 'c', 'one.txt', 'two.txt', 'three.txt', 'build-5.log'];
        assert.deepEqual(
          names.map((name) => read(repo, name)),
          ['one', 'two', 'c', 'one', 'two', 'three', 'generated'],
        );
        assert.equal(git.run(repo, 'log', '--format=%s', 'origin/main..feature'), 'four\none');
        await end('SIGTERM');
      },
    ];
    for (const [index, live] of LIVES.entries()) {
      const container = newMachine(made);
      write(container.repo, { [`build-${index + 1}.log`]: 'generated', 'build.log': `container ${index}` });
      const end = await startJob(recipe("A container's entrypoint"), container);
      await live(container, end).catch((error) => end('SIGTERM').then(() => Promise.reject(error)));
      fs.rmSync(container.repo, { recursive: true });
      machines.pop();
    }
  });
});
