// Steps: what ran after a copy, how `history` shows it, and how it is taken back.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { noteSave } from '../../src/safety/steps/running-step';
import { Key } from '../../src/safety/store/key';
import { scratch, write } from '../support/environment';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { aDaysWork, database, lines, onLaptop, shell } from '../support/laptop';
import { stateOf, steps } from '../support/rescue';
import { inSandbox, later, MINUTE, read, writeSettled } from '../support/safety';
import { fingerprint } from '../support/trees';

const withShell = posixOnly('needs a shell');
const filesOf = (repo) => fingerprint(repo, { skipGit: true });
const exists = (repo, name) => fs.existsSync(path.join(repo, name));

describe('a step', () => {
  withShell('that lost nothing is named by undo, taken back by its id, and later work stays', async () => {
    const laptop = aDaysWork();
    const { repo, agent, run, fails } = laptop;
    const [before, command] = [filesOf(repo), 'sed -i.bak s/line/LINE/ src/*.py'];
    await agent(command);
    const [, id] =
      /The last step was sed.*, which changed 3 files, added 4\. To take that back: run-context undo (\w{7})/.exec(
        await fails('undo'),
      );
    await agent('echo later >later.md && echo later >>src/c.py');
    assert.equal(await laptop.idBefore(command), id);
    assert.match(
      (await run('undo', id.toUpperCase())).stdout,
      /Removed src\/a\.py\.bak.*\nsrc\/c\.py stays as it is/,
    );
    const { 'later.md': later, 'src/c.py': edited, 'src/c.py.rescued': beside, ...rest } = filesOf(repo);
    assert.deepEqual([{ ...rest, 'src/c.py': beside }, Boolean(later && edited)], [before, true]);
  });

  withShell('of an undo is taken back by name, and raises no alarm', async () => {
    const laptop = aDaysWork();
    const { repo, agent, json, fails } = laptop;
    await agent('seq 100 >made.txt');
    const after = stateOf(repo);
    const { deleted, before } = await json('undo', await laptop.idBefore('seq 100 >made.txt'));
    assert.deepEqual([deleted, exists(repo, 'made.txt')], [['made.txt'], false]);
    assert.match(await fails('undo'), /no loss to undo\. The last step was an undo/);
    await json('undo', before);
    assert.deepEqual(stateOf(repo), after);
  });

  withShell('takes HEAD back with the files, and keeps the newer tip', async () => {
    const laptop = aDaysWork();
    const { repo, agent, run } = laptop;
    const [before, command] = [stateOf(repo), 'git add -A && git commit -qm all'];
    await agent(command);
    const tip = git.run(repo, 'rev-parse', 'HEAD');
    assert.match((await run('undo', await laptop.idBefore(command))).stdout, /kept as refs\/rescued\//);
    assert.deepEqual(
      [stateOf(repo), git.run(repo, 'for-each-ref', '--format=%(objectname)', 'refs/rescued')],
      [before, tip],
    );
  });

  withShell('ends a rebase that it began', async () => {
    const laptop = onLaptop(git.cloned().repo);
    const { repo, agent, json } = laptop;
    await shell(
      repo,
      'git switch -qc topic && echo mine >file.txt && git commit -qam mine && git switch -q main',
    );
    await shell(repo, 'echo theirs >file.txt && git commit -qam theirs && git switch -q topic');
    const [before, command] = [stateOf(repo), 'git rebase main || true'];
    await agent(command);
    await json('undo', await laptop.idBefore(command));
    assert.deepEqual(
      [stateOf(repo), exists(repo, '.git/rebase-merge') || exists(repo, '.git/rebase-apply')],
      [before, false],
    );
  });

  withShell('does not take in what the editor saved, or what came after a gap', async () => {
    const laptop = aDaysWork();
    const { repo, agent, json, options } = laptop;
    await agent('echo made >made.txt');
    write(repo, { 'typed.txt': 'typed' });
    noteSave(path.join(repo, 'typed.txt'), options);
    writeSettled(repo, { 'later.txt': 'later' }, -60);
    assert.deepEqual((await json('undo', await laptop.idBefore('echo made >made.txt'))).deleted, [
      'made.txt',
    ]);
  });

  withShell('starts at its first change, however long the command waited for approval', async () => {
    const { repo, agent, json, idBefore } = aDaysWork();
    const [before, command] = [filesOf(repo), 'rm src/c.py && sed -i.bak s/line/LINE/ src/a.py'];
    await later(-MINUTE, () => agent(command));
    await json('undo', await idBefore(command));
    assert.deepEqual(filesOf(repo), before);
  });

  it('that no command made removes no file, and names what it left', async () => {
    const { repo, copy, run } = inSandbox();
    const { output } = await copy();
    await copy(write(repo, { 'file.txt': 'edit and more', new: 'new' }));
    assert.match((await run('undo', output)).stdout, /^Brought back file\.txt .*\nLeft new in place/);
    assert.deepEqual([read(repo, 'file.txt'), read(repo, 'new')], ['edit', 'new']);
  });

  withShell('that rewrote all history and took the remote away is undone', async () => {
    const { repo, agent, json } = aDaysWork();
    const before = stateOf(repo);
    await agent(
      'only=$(git commit-tree -m only $(git ls-tree HEAD mine.txt | git mktree)) && git remote remove origin && git reset -q --hard $only && git reflog expire --expire=now HEAD refs/heads/topic && git gc -q --prune=now',
    );
    await json('undo');
    assert.deepEqual([stateOf(repo), git.run(repo, 'remote')], [before, 'origin']);
  });
});

describe('undo with no name', () => {
  withShell('says how to get back a project that was deleted whole', async () => {
    const laptop = aDaysWork();
    await laptop.agent('cd .. && rm -rf widget');
    assert.match(await laptop.at('..').fails('undo'), /no safety copies.*run-context restore --into/);
    await laptop.at('..').run('restore', '--into', 'widget');
    assert.equal(read(laptop.repo, 'notes.md'), lines('note', 50));
  });

  // The hook ran a minute before any file's time, as it would seem after work by hand in the same folders.
  const BY_HAND = [
    ['git clean -fdq', 'echo later >later.txt && echo later >src/later.txt && echo later >>mine.txt'],
    ['git stash drop -q', 'echo later >later.txt && git add later.txt && git commit -qm later later.txt'],
    ['ls', 'echo later >later.txt && rm notes.md && git switch -qc later'],
  ];
  for (const [command, work] of BY_HAND) {
    withShell(`takes back only the loss of ${command}, and leaves: ${work}`, async () => {
      const { repo, agent, json } = aDaysWork();
      await later(-MINUTE, () => agent(command));
      await shell(repo, work);
      const stateNow = () => [git.run(repo, 'log', '-1', '--format=%H %D'), read(repo, 'mine.txt')];
      const byHand = stateNow();
      await json('undo');
      assert.deepEqual(
        [
          stateNow(),
          ['later.txt', 'notes.md'].map((name) => exists(repo, name)),
          git.run(repo, 'stash', 'list') !== '',
        ],
        [byHand, [true, true], true],
      );
    });
  }

  withShell(
    'names the rest of a command that waited for approval, which its id then takes back',
    async () => {
      const { repo, agent, run, json } = aDaysWork();
      const before = filesOf(repo);
      await later(-MINUTE, () => agent('rm notes.md && echo more >>src/c.py'));
      const [, id] = /The same step changed src.c.py, .*undo (\w+)/.exec((await run('undo')).stdout);
      await json('undo', id);
      assert.deepEqual(filesOf(repo), before);
    },
  );

  withShell('finds no loss in files that were renamed and committed in one command', async () => {
    const { agent, fails } = aDaysWork();
    await agent('mv notes.md src/ && git mv src/b.py b.py && git add -A && git commit -qm tidy');
    assert.match(await fails('undo'), /no loss to undo/);
  });

  withShell('counts each commit that a reset dropped', async () => {
    const { repo, agent, run } = onLaptop(git.cloned().repo);
    for (const message of ['one', 'two', 'three']) git.commit(repo, message);
    await agent('git reset -q --hard origin/main');
    assert.match((await run('history')).stdout, /lost 3 commits/);
  });

  withShell('brings back files that have the names of object properties', async () => {
    const names = ['__proto__', 'constructor', 'prototype', 'toString'];
    const laptop = onLaptop(
      write(git.cloned().repo, Object.fromEntries(names.map((name) => [name, lines(name, 30)]))),
    );
    await laptop.agent('git clean -fdq');
    await laptop.hook();
    assert.deepEqual((await laptop.json('undo')).restored, names);
  });

  withShell('says that copies need their key, and not that there is no loss', async () => {
    const { repo, env } = aDaysWork();
    await onLaptop(repo, { ...env, RUN_CONTEXT_KEY: await Key.generate() }).agent('git clean -fdq');
    assert.match(await onLaptop(repo, env).fails('undo'), /No loss was found.*no key is set/);
  });

  it('copies nothing again once all copies have been forgotten', async () => {
    const { hook, json, history, fails } = aDaysWork();
    await hook();
    await json('forget', (await history())[0].id, '--series');
    assert.match(await fails('undo'), /no safety copies on this machine/);
    assert.deepEqual(await history(), []);
  });

  withShell('takes a fresh wipe, and not an older discard', async () => {
    const { repo, agent, json } = aDaysWork();
    await agent('git checkout -q src/b.py');
    await agent('true');
    await later(MINUTE, async () => {
      await agent('rm notes.md src/new.py');
      const { restored, otherLosses } = await json('undo');
      assert.deepEqual(
        [restored.sort(), otherLosses.map(({ lost }) => lost)],
        [['notes.md', 'src/new.py'], [['src/b.py']]],
      );
    });
    assert.doesNotMatch(read(repo, 'src/b.py'), /edited/);
  });

  withShell('passes over a minor loss only for one that is at most an hour older', async () => {
    for (const [minutes, expected] of [
      [30, ['notes.md', 'src/new.py']],
      [90, ['scratch']],
    ]) {
      const { agent, json } = aDaysWork();
      for (const command of ['rm notes.md src/new.py', 'echo x >scratch']) await agent(command);
      await later(minutes * MINUTE, async () => {
        await agent('rm scratch');
        assert.deepEqual((await json('undo')).restored.sort(), expected);
      });
    }
  });

  withShell('puts an ignored database beside one that is there', async () => {
    const { repo, agent, json } = aDaysWork();
    await agent('git clean -qfX');
    await agent('true');
    write(repo, { 'app.db': database('new rows') });
    await json('undo');
    assert.deepEqual(
      [read(repo, 'app.db').slice(-8), read(repo, 'app.db.rescued').slice(-5)],
      ['new rows', '\0rows'],
    );
  });
});

describe('a whole restore', () => {
  it('is a step that can be taken back', async () => {
    const made = inSandbox();
    steps(made.repo, 'switch -qc topic', 'commit -qam mine');
    await made.copy(write(made.repo, { new: 'new' }));
    const fresh = made.next();
    const [files, head] = [filesOf(fresh.repo), stateOf(fresh.repo).head];
    const [, id] = /To take that back: run-context undo (\w{7})/.exec((await fresh.run('restore')).stdout);
    await fresh.json('undo', id);
    assert.deepEqual([filesOf(fresh.repo), stateOf(fresh.repo).head], [files, head]);
  });

  it('does not call work that differs already here', async () => {
    const { repo, copy, run } = inSandbox({ a: 'a' });
    const { output } = await copy();
    write(repo, { a: 'changed' });
    assert.match(
      (await run('restore', output)).stdout,
      /^Nothing was changed: .* but a differs from it\.\n.*\nSee how: run-context diff/,
    );
  });

  withShell("takes a main checkout's work first, and puts a worktree's back into a worktree", async () => {
    const made = inSandbox();
    await shell(made.repo, 'git worktree add -qb side ../side && seq 50 >../side/theirs.txt');
    const side = made.machine(path.join(made.repo, '../side'), made.env);
    await made.copy();
    const { output } = await side.copy();
    const before = stateOf(side.repo);
    fs.rmSync(side.repo, { recursive: true });
    const fresh = made.next();
    await fresh.json('restore');
    assert.deepEqual(
      [read(fresh.repo, 'file.txt'), git.run(fresh.repo, 'branch', '--show-current')],
      ['edit', 'main'],
    );
    await made.json('restore', output);
    assert.deepEqual([stateOf(side.repo), git.run(made.repo, 'branch', '--show-current')], [before, 'main']);
  });
});

describe('history', () => {
  it('says of other checkouts alone that their work is dealt with', async () => {
    const { repo, copy, run, next } = inSandbox();
    await copy();
    steps(repo, 'commit -qam done', 'push -q');
    await copy();
    const saysSo = async (history) => /pushed, restored or dismissed/.test((await history).stdout);
    assert.deepEqual([await saysSo(run('history')), await saysSo(next().run('history'))], [false, true]);
  });

  withShell('shows three agents in three worktrees in 100 columns, and a command as text', async () => {
    const main = aDaysWork();
    await shell(main.repo, 'git worktree add -qb one ../one main && git worktree add -qb two ../two main');
    const [one, two] = [main.at('../one'), main.at('../two')];
    await main.agent('git reset -q --hard HEAD~', 'first');
    await one.agent('sed -i.bak s/line/LINE/ src/*.py', 'second');
    await two.agent(`echo '\x1b[2J${'長い'.repeat(60)}' >out.txt\nrm file.txt`, 'third');
    await main.agent('git switch -q --detach', 'first');
    for (const agent of [one, two]) await agent.agent('true');

    const { stdout } = await main.run('history');
    const rows = stdout
      .replaceAll(path.dirname(main.repo), '')
      .replace(/^\w{7} {2}\d\d:\d\d:\d\d/gm, 'ID  TIME')
      .replace(/ {2,}/g, '  ');
    assert.match(
      rows,
      /^\/widget, on topic\nID {2}TIME {2}then git switch -q --detach {2}moved HEAD\nID {2}TIME {2}then git reset -q --hard HEAD~ {2}lost 2 files \(80 lines\) and 1 commit\n\n/,
    );
    assert.match(
      rows,
      /\/one, on one\n.*\nID {2}TIME {2}then sed -i\.bak s\/line\/LINE\/ src\/\*\.py {2}changed 3 files, added 3\n/,
    );
    assert.match(
      rows,
      /\/two, on two\n.*\nID {2}TIME {2}then echo '\\u001b\[2J[長い]+… {2}added 1 file, deleted 1\n/,
    );
    assert.ok(stdout.split('\n').every((line) => line.replace(/[長い]/g, '..').length <= 100));
    const { then } = (await main.history()).find((row) => row.then?.session === 'second');
    assert.deepEqual(then, {
      agent: 'claude',
      session: 'second',
      tool: 'Bash',
      command: 'sed -i.bak s/line/LINE/ src/*.py',
    });
  });

  withShell("keeps an agent's step out of another's worktree inside the checkout", async () => {
    const main = aDaysWork();
    await shell(main.repo, 'git worktree add -qb inner .agents/inner main');
    await main.agent('echo mine >made.txt');
    await main.at('.agents/inner').agent('echo theirs >theirs.txt', 'two');
    await main.json('undo', await main.idBefore('echo mine >made.txt'));
    assert.deepEqual(
      [exists(main.repo, 'made.txt'), exists(main.repo, '.agents/inner/theirs.txt')],
      [false, true],
    );
  });
});

describe('what git ignores', () => {
  it('is named by status and start with its size, until it is asked for', async () => {
    const { repo, run, json, holds, hook } = inSandbox({ '.gitignore': 'data/\n' });
    write(repo, { 'data/set.csv': lines('row', 1000) });
    try {
      assert.match((await run('start')).stdout, /No destination holds data \(7\.9 kB\), which git ignores/);
      assert.deepEqual(
        [(await json('status')).ignored, await holds('row 999')],
        [[{ path: 'data', bytes: 7890 }], false],
      );
      await run('start', '--include-ignored', 'data');
      assert.deepEqual((await json('status')).ignored, []);
    } finally {
      await run('stop');
    }
    write(repo, { 'data/set.csv': 'newer rows' });
    await hook();
    assert.equal(await holds('newer rows'), true);
  });

  it('is printed by diff only when it is named', async () => {
    const { repo, hook, run } = aDaysWork();
    await hook();
    write(repo, { '.env': 'KEY=other\n' });
    assert.deepEqual(
      [(await run('diff')).stdout, /-KEY=made-up 0/.test((await run('diff', '--only', '.env')).stdout)],
      ['', true],
    );
  });

  it('is encrypted on this machine where there is a key', async () => {
    const { repo, env } = aDaysWork();
    const key = path.join(
      write(scratch(), { 'run-context/key.txt': (await onLaptop(repo).run('key')).stdout }),
    );
    const { hook, json, local } = onLaptop(repo, { ...env, XDG_CONFIG_HOME: key });
    await hook('rm .env');
    fs.rmSync(path.join(repo, '.env'));
    await json('undo');
    const stored = Object.keys(fingerprint(local)).map((name) => read(local, name));
    assert.deepEqual(
      [read(repo, '.env'), stored.every((text) => text.startsWith('age-encryption'))],
      [lines('KEY=made-up', 5), true],
    );
  });
});
