// Runs the scripts in docs/recipes.md as they are printed.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { jq, minio, PROJECT, rclone } from '../../scripts/lib/tools';
import { Key } from '../../src/safety/store/key';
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
const commandsIn = (hooks) => JSON.stringify(hooks).match(/run-context [^"]+/g);
const printedHooks = Array.from(page.matchAll(/^```json\n([^]*?)^```$/gm), ([, text]) => JSON.parse(text));

const asClaude = (cwd, hook_event_name, tool_name) => ({
  session_id: 'one',
  transcript_path: '',
  cwd,
  hook_event_name,
  ...(tool_name ? { tool_name, tool_input: { command: 'git reset --hard' } } : { stop_hook_active: false }),
});
const asCursor = (cwd) => ({ conversation_id: 'one', generation_id: 'g', workspace_roots: [cwd] });
/** What each agent's docs say that it sends before a shell command, and at its first stop. */
const INPUTS = {
  claude: (cwd) => [asClaude(cwd, 'PreToolUse', 'Bash'), asClaude(cwd, 'Stop')],
  codex: (cwd) => INPUTS.claude(cwd).map((input) => ({ ...input, turn_id: 't' })),
  gemini: (cwd) => [asClaude(cwd, 'BeforeTool', 'run_shell_command'), asClaude(cwd, 'AfterAgent')],
  copilot: (cwd) => [
    { sessionId: 'one', timestamp: 1, cwd, toolName: 'bash', toolArgs: '{"command":"git reset --hard"}' },
    { sessionId: 'one', timestamp: 2, cwd, transcriptPath: '', stopReason: 'end_turn' },
  ],
  cursor: (cwd) => [
    {
      ...asCursor(cwd),
      hook_event_name: 'preToolUse',
      tool_name: 'Shell',
      tool_input: { command: 'git reset --hard' },
    },
    { ...asCursor(cwd), hook_event_name: 'stop', status: 'completed', loop_count: 0 },
  ],
};
const hooksOf = (agent) =>
  agent === 'codex'
    ? JSON.parse(JSON.stringify(hooksOf('claude')).replaceAll('--hook claude', '--hook codex'))
    : printedHooks.find((hooks) => commandsIn(hooks)[0].includes(agent));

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
    const env = {
      ...sandbox([made.remote, made.kept]),
      COPIES: made.kept,
      HOME: scratch('home'),
      ...variables,
    };
    machines.push(made.machine(repo, { ...env, PATH: `${bin}:${variables.PATH ?? process.env.PATH}` }));
    return machines.at(-1);
  }
  const where = ({ repo, env }) => ({ cwd: repo, env: { ...process.env, ...env } });
  const follow = (script, machine, input = '') =>
    execFileSync(
      'sh',
      ['-ec', `said=$(exec 2>&1; ${script}\n) || { echo "$said" >&2; exit 1; }; printf %s "$said"`],
      { ...where(machine), input, encoding: 'utf8' },
    );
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

  withShell(
    "an agent's sandbox hands its work to the next, also from a hook that is not given the key",
    async () => {
      const made = inSandbox();
      const variables = { COPIES: 'git+origin', RUN_CONTEXT_KEY: await Key.generate() };
      const [first, second] = [newMachine(made, variables), newMachine(made, variables)];
      follow(recipe("An agent's sandbox"), first);
      const [, stop] = INPUTS.gemini(write(first.repo, { new: 'new' }));
      const hook = { ...first, env: { ...first.env, RUN_CONTEXT_KEY: '' } };
      assert.equal(follow(commandsIn(hooksOf('gemini'))[1], hook, JSON.stringify(stop)), '');
      follow(recipe("An agent's sandbox"), second);
      assert.deepEqual(stateOf(second.repo), stateOf(first.repo));
    },
  );

  needs(minio() && rclone(), 'minio and rclone')('a GPU box copies to its bucket', async () => {
    const [made, server] = [inSandbox(), await new BucketServer().start()];
    try {
      const variables = { ...server.variables(rclone()), BUCKET: await server.newBucket() };
      const box = newMachine(made, variables);
      const [RUN_CONTEXT_KEY] = /AGE-SECRET-KEY-\w+/.exec(follow(recipe('A GPU box with a bucket'), box));
      const withKey = made.machine(box.repo, { ...box.env, RUN_CONTEXT_KEY });
      await isSafeAfterAnEdit(withKey);
      await withKey.run('stop');
      const next = newMachine(made, { ...variables, RUN_CONTEXT_KEY });
      await comesBack(box, next, '--from', `s3://${variables.BUCKET}/copies`);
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

  withShell('a laptop copies its edits in the background', async () => {
    const laptop = newMachine(inSandbox(), { CLAUDE_CODE_REMOTE: '' });
    follow(recipe('A laptop with agents'), laptop);
    write(laptop.repo, { new: 'new' });
    await becomes(async () => (await laptop.history())[0]?.changed, ['new']);
  });

  for (const [agent, inputsAt] of Object.entries(INPUTS)) {
    withShell(`${agent} undoes its command and holds it, with no set-up`, async () => {
      const [machine, commands] = [newMachine(inSandbox()), commandsIn(hooksOf(agent))];
      const inputs = inputsAt(write(machine.repo, { 'file.txt': 'precious' })).map((one) =>
        JSON.stringify(one),
      );
      assert.match(follow(commands[0], machine, inputs[0]), /^(\{\})?$/);
      steps(machine.repo, 'reset -q --hard');
      await machine.json('undo');
      assert.equal(read(machine.repo, 'file.txt'), 'precious');
      assert.ok(
        (await machine.history()).some(
          ({ then }) => then?.agent === agent && then.command === 'git reset --hard',
        ),
      );
      const { reason, followup_message } = JSON.parse(follow(commands[1], machine, inputs[1]));
      assert.match(reason ?? followup_message, /"file\.txt"/);
    });
  }

  withShell('each hook and job goes on where the command is missing', () => {
    const without = (script, ...args) =>
      execFileSync('/bin/sh', [...script, 'sh', ...args], {
        env: { PATH: scratch() },
        encoding: 'utf8',
        stdio: 'pipe',
      });
    assert.equal(commandsIn(printedHooks).length, 8);
    for (const command of commandsIn(printedHooks)) assert.equal(without(['-c', command]), '{}\n');
    assert.equal(without(['-ec', recipe("An agent's sandbox")]), '');
    for (const title of ['A Slurm job', "A container's entrypoint"])
      assert.equal(without(['-c', recipe(title)], 'echo', 'worked'), 'worked\n');
  });

  needs(jq(), 'jq')("every project adds the printed hooks once, and keeps the user's settings", () => {
    const FILES = {
      claude: '.claude/settings.json',
      codex: '.codex/hooks.json',
      copilot: '.copilot/hooks/run-context.json',
      cursor: '.cursor/hooks.json',
      gemini: '.gemini/settings.json',
    };
    const install = (HOME) =>
      follow(recipe('Hooks for every project'), {
        repo: HOME,
        env: { HOME, PATH: `${path.dirname(jq())}:${process.env.PATH}` },
      });
    const home = scratch('home');
    for (const agent of Object.keys(FILES)) fs.mkdirSync(path.join(home, `.${agent}`));
    assert.deepEqual([install(home), install(home)], ['', '']);
    const untyped = (text) => JSON.parse(text, (key, value) => (key === 'type' ? undefined : value));
    for (const [agent, file] of Object.entries(FILES))
      assert.deepEqual(untyped(read(home, file)), untyped(JSON.stringify(hooksOf(agent))));

    const own = { hooks: [{ type: 'command', command: 'own' }] };
    const used = write(scratch('home'), {
      [FILES.claude]: JSON.stringify({ model: 'own', hooks: { Stop: [own] } }),
      [FILES.gemini]: '// A comment\n{}',
    });
    assert.match(install(used), /settings\.json was left as it is/);
    const { model, hooks } = JSON.parse(read(used, FILES.claude));
    assert.deepEqual([model, hooks.Stop], ['own', [own, ...hooksOf('claude').hooks.Stop]]);
    assert.deepEqual(
      [read(used, FILES.gemini), fs.readdirSync(used).sort()],
      ['// A comment\n{}', ['.claude', '.gemini']],
    );
  });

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
