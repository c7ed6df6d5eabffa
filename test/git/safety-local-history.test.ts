// The local history: it needs no set-up, waits for no destination, and follows its folder.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { withoutCrowds, MAX_NEW_FILES } from '../../src/safety/capture/crowds';
import { untrackedFile } from '../../src/at-risk/model';
import { localDay } from '../../src/present/words';
import { Key } from '../../src/safety/store/key';
import { CLOCK_SLACK_MS } from '../../src/system/stamp';
import { cliInProcess } from '../support/cli';
import { configured, scratch, withVariables, write } from '../support/environment';
import { scriptedGit } from '../support/fake-git';
import { posixOnly } from '../support/gates';
import { git } from '../support/git';
import { aDaysWork, lines, onLaptop, shell } from '../support/laptop';
import { steps, withSubmodule } from '../support/rescue';
import {
  commandsIn,
  copiesIn,
  DAY,
  inSandbox,
  later,
  MINUTE,
  ownFolders,
  partsIn,
  read,
  whileWatching,
  writeSettled,
} from '../support/safety';
import { becomes } from '../support/wait';

const withShell = posixOnly('needs a shell');
const PRECIOUS = lines('precious', 30);
const withEdit = () => onLaptop(write(git.cloned().repo, { 'file.txt': PRECIOUS }));
const hasCopies = ({ local }) => fs.existsSync(local) && partsIn(local).length > 0;

describe('the hook with no set-up', () => {
  withShell('copies a work tree into a private folder, which status does not count', async () => {
    const { repo, local, agent, json, run } = withEdit();
    await agent('git checkout -q .');
    await json('undo');
    assert.deepEqual(
      [read(repo, 'file.txt'), fs.statSync(local).mode & 0o777, (await run('status')).status],
      [PRECIOUS, 0o700, 3],
    );
  });

  it('copies no plain folder, and no repository that holds home', async () => {
    const home = git.create(scratch('home'));
    for (const folder of [
      write(scratch(), { a: 'a' }),
      write(home, { a: 'a' }),
      write(path.join(home, 'notes'), { a: 'a' }),
    ]) {
      const laptop = onLaptop(folder, { ...ownFolders(), HOME: home });
      await withVariables({ HOME: home }, laptop.hook);
      assert.equal(hasCopies(laptop), false, folder);
    }
  });

  it('is turned off by stop, unless a config file names a destination', async () => {
    const laptop = withEdit();
    await laptop.run('stop');
    await laptop.hook();
    assert.equal(hasCopies(laptop), false);
    const kept = scratch();
    await onLaptop(laptop.repo, { ...laptop.env, ...configured({ safetyCopies: { to: kept } }) }).hook();
    assert.equal(copiesIn(kept).length, 1);
  });

  it('is not turned off by a stop in a folder around it that was never started', async () => {
    const laptop = withEdit();
    await laptop.at('..').run('stop');
    await laptop.hook();
    assert.equal(hasCopies(laptop), true);
  });

  it('captures nothing with requireKey and no key, or with an empty allow', async () => {
    for (const safetyCopies of [{ requireKey: true }, { allow: [] }]) {
      const laptop = onLaptop(withEdit().repo, { ...ownFolders(), ...configured({ safetyCopies }) });
      assert.deepEqual([(await laptop.hook()).status, hasCopies(laptop)], [0, false]);
    }
  });

  withShell('takes a large file that was rewritten a moment ago', async () => {
    const { repo, hook, agent, json } = withEdit();
    write(repo, { 'big.ipynb': lines('first', 200_000) });
    await hook();
    write(repo, { 'big.ipynb': lines('second', 200_000) });
    await agent('git clean -qf');
    await json('undo');
    assert.match(read(repo, 'big.ipynb'), /^second/);
  });

  it('leaves a file over 50 MB to a process of its own', async () => {
    const { repo, hook, history } = withEdit();
    writeSettled(repo, { 'model.bin': Buffer.alloc(51e6) });
    await hook();
    assert.deepEqual((await history()).at(-1).changed, ['file.txt']);
    await becomes(async () => (await history())[0].changed, ['model.bin']);
  });

  withShell('sees a wipe that comes while another hook is at work', async () => {
    const { repo, env, hook, json } = withEdit();
    await hook();
    const wiper = scriptedGit(
      `${git.program} "$@"; code=$?; case " $* " in *" status "*) mkdir "\${0%/*}/done" 2>/dev/null && ${git.program} -C '${repo}' reset -q --hard;; esac; exit $code`,
    );
    await onLaptop(repo, { ...env, PATH: wiper.folder }).hook();
    await json('undo');
    assert.equal(read(repo, 'file.txt'), PRECIOUS);
  });

  withShell('starts no more gits for stashes that it has seen', async () => {
    const { repo, env } = withEdit();
    const counter = scriptedGit(`exec ${git.program} "$@"`);
    const { hook } = onLaptop(repo, { ...env, PATH: counter.folder });
    const gitsForAnEdit = async (stashes) => {
      await shell(repo, `for n in $(seq ${stashes}); do echo $n >>file.txt; git stash -q; done`);
      await hook();
      const before = counter.calls().length;
      const file = path.join(write(repo, { 'file.txt': `edit ${stashes}` }), 'file.txt');
      // Git is asked again about a file that may have changed while it looked.
      await becomes(() => Date.now() - fs.statSync(file).ctimeMs > CLOCK_SLACK_MS, true);
      await hook();
      return counter.calls().length - before;
    };
    assert.equal(await gitsForAnEdit(1), await gitsForAnEdit(15));
  });

  it('names a crowd of new files at once, and keeps the rest', () => {
    const files = (pattern, count) =>
      Array.from({ length: count }, (_, index) => untrackedFile(pattern.replace('#', index)));
    const site = {
      path: '/app',
      parent: null,
      files: [
        ...files('src/#.py', 3),
        ...files('out/frames/#.png', MAX_NEW_FILES),
        ...files('#.tmp', MAX_NEW_FILES),
      ],
    };
    const { scan, warnings } = withoutCrowds({ sites: [site] }, (_, file) => file.path === '7.tmp');
    assert.match(
      warnings[0].sentence,
      /^50,000 new files in \/app\/out\/ are not copied, as a copy takes at most 50,000/,
    );
    assert.ok(
      scan.sites[0].files.length <= MAX_NEW_FILES &&
        scan.sites[0].files.some((file) => file.path === '7.tmp'),
    );
  });
});

describe("a folder's history", () => {
  const CHANGES = {
    'it was moved': ['mv ../widget ../renamed && git checkout -q .', '../renamed'],
    'it was cloned again': ['cd .. && rm -rf widget && git clone -q widget.git widget', '.'],
    'a new clone was moved into its place': [
      'cd .. && git clone -q widget.git new && rm -rf widget && mv new widget',
      '.',
    ],
    'an empty folder took its place': ['cd .. && rm -rf widget && mkdir widget', '.'],
    'its owner changed': ['git config user.email other@example.invalid && git checkout -q .', '.'],
    'its remote moved': ['git remote set-url origin https://example.invalid/fork && git checkout -q .', '.'],
    'the state folder was deleted': ['git checkout -q .', '.', ({ env }) => env.XDG_STATE_HOME],
    'the index of folders was deleted': [
      'cd .. && rm -rf widget && git clone -q widget.git widget',
      '.',
      ({ local }) => path.join(local, '../folders'),
    ],
  };
  for (const [title, [command, folder, deleted]] of Object.entries(CHANGES)) {
    withShell(`is found after ${title}`, async () => {
      const laptop = withEdit();
      await laptop.agent(command);
      if (deleted) fs.rmSync(deleted(laptop), { recursive: true });
      const { repo, hook, json, fails } = laptop.at(folder);
      await hook();
      await json('undo');
      assert.deepEqual(
        [read(repo, 'file.txt'), /no loss to undo/.test(await fails('undo'))],
        [PRECIOUS, true],
      );
    });
  }

  it('finds a wipe that came with a new key', async () => {
    const laptop = withEdit();
    await laptop.hook();
    steps(laptop.repo, 'checkout -q .');
    const keyed = onLaptop(laptop.repo, { ...laptop.env, RUN_CONTEXT_KEY: await Key.generate() });
    await keyed.hook();
    await keyed.json('undo');
    assert.equal(read(laptop.repo, 'file.txt'), PRECIOUS);
  });

  withShell('undoes once a loss that the folder around it saw too', async () => {
    const code = onLaptop(scratch('code'));
    const app = code.at(write(git.create(path.join(code.repo, 'app')), { new: PRECIOUS }));
    await app.hook();
    await code.copy('--to', code.local);
    fs.rmSync(path.join(app.repo, 'new'));
    await code.copy('--to', code.local);
    const { otherLosses } = await app.json('undo');
    assert.deepEqual([read(app.repo, 'new'), otherLosses], [PRECIOUS, []]);
    assert.match(await app.fails('undo'), /no loss to undo/);
  });

  withShell('stays with the folder that moved, and not with a new clone in its old place', async () => {
    const laptop = withEdit();
    await laptop.agent('cd .. && mv widget old && git clone -q widget.git widget');
    const old = laptop.at('../old');
    await old.agent('git checkout -q .');
    await laptop.hook();
    await old.json('undo');
    assert.deepEqual(
      [read(old.repo, 'file.txt'), /no loss to undo/.test(await laptop.fails('undo'))],
      [PRECIOUS, true],
    );
  });

  withShell('goes back to the new clone in its old place once the folder that moved is deleted', async () => {
    const laptop = withEdit();
    await laptop.agent('git checkout -q . && cd .. && mv widget old && git clone -q widget.git widget');
    await laptop.at('../old').hook();
    await laptop.at('../old').run('stop');
    await laptop.agent('rm -rf ../old');
    await laptop.json('undo');
    assert.equal(read(laptop.repo, 'file.txt'), PRECIOUS);
    await laptop.agent('echo the hooks still copy');
    assert.ok(await laptop.idBefore('echo the hooks still copy'));
  });

  withShell('does not go to an unrelated repository in that place', async () => {
    const laptop = withEdit();
    await laptop.agent('git checkout -q . && cd .. && mv widget old');
    await laptop.at('../old').hook();
    git.create(write(laptop.repo, { diary: '' }));
    await laptop.agent('rm -rf ../old');
    assert.match(await laptop.fails('undo'), /no loss to undo/);
  });

  withShell('stays with a folder that only seemed deleted, as it had moved again', async () => {
    const laptop = withEdit();
    await laptop.agent('cd .. && mv widget old && git clone -q widget.git widget');
    await laptop.at('../old').hook();
    await laptop.agent('mv ../old ../older');
    await laptop.hook();
    const older = laptop.at('../older');
    await older.agent('git checkout -q .');
    await older.hook();
    assert.match(await laptop.fails('undo'), /no loss to undo/);
    assert.deepEqual((await older.json('undo')).restored, ['file.txt']);
  });

  withShell('and its destination go to no other project in its place', async () => {
    const [laptop, kept] = [withEdit(), scratch()];
    const other = git.create(write(scratch(), { other: '' }));
    await laptop.run('start', '--to', kept);
    await shell(
      laptop.repo,
      `cd .. && rm -rf widget && git clone -q '${other}' widget && echo theirs >widget/new`,
    );
    await becomes(
      () =>
        partsIn(laptop.env.XDG_STATE_HOME, 'background.log')
          .map((log) => fs.readFileSync(log, 'utf8'))
          .join(),
      /The copier ends, as \S+ holds another project now/,
    );
    await laptop.hook();
    assert.match(await laptop.fails('undo'), /no loss to undo/);
    const sent = await laptop.history('--all', '--from', kept);
    assert.deepEqual(
      [
        JSON.parse((await laptop.run('status', '--json')).stdout).destination,
        sent.some(({ changed }) => changed.includes('new')),
      ],
      [null, false],
    );
  });

  withShell('is read from inside a submodule, for that project alone', async () => {
    const { repo, lib } = withSubmodule();
    const laptop = onLaptop(write(repo, { 'file.txt': PRECIOUS }));
    const inner = laptop.at(write(lib, { 'file.txt': lines('inner', 30) }));
    await inner.agent('git checkout -q . && git -C .. checkout -q file.txt');
    await inner.hook();
    const [{ id }] = (await inner.history()).filter(({ lost }) => lost.length > 0);
    assert.deepEqual((await inner.run('diff', id)).stdout.match(/^diff.*/gm), [
      'diff --git a/lib/file.txt b/lib/file.txt',
    ]);
    assert.deepEqual((await inner.json('restore', id, '--dry-run')).restored, ['lib/file.txt']);
    assert.deepEqual((await inner.history()).find((row) => row.id === id).changed, ['lib/file.txt']);
    assert.match(await inner.fails('forget', id, '--series'), /Nothing was changed: that copy is of all of/);
    assert.deepEqual((await inner.json('undo')).restored, ['lib/file.txt']);
    assert.deepEqual((await laptop.json('undo')).restored, ['file.txt']);
  });

  it('leaves no state behind once the folder has gone', async () => {
    const first = withEdit();
    await first.hook();
    fs.rmSync(first.repo, { recursive: true });
    await onLaptop(git.cloned().repo, first.env).hook();
    assert.deepEqual(
      [
        fs.readdirSync(path.join(first.env.XDG_STATE_HOME, 'run-context/ledgers')).length,
        copiesIn(first.local).length,
      ],
      [1, 1],
    );
  });
});

describe('a destination', () => {
  it('gets the copy that is current when it is chosen, and no older history', async () => {
    const [{ repo, hook, json, holds }, kept] = [withEdit(), scratch()];
    await hook();
    write(repo, { 'file.txt': lines('other', 30) });
    await hook();
    await json('rescue', '--to', kept);
    const there = onLaptop(repo);
    assert.deepEqual([await holds('precious'), (await there.history('--from', kept)).length], [true, 1]);
    assert.doesNotMatch(
      (await there.exported('--from', kept)).read('repositories/1/files/file.txt'),
      /precious/,
    );
  });

  const RETURNS = {
    'for one copy': ({ json }, kept) => json('rescue', '--to', kept),
    async 'in a new clone'({ repo, run }, kept) {
      await shell(repo, 'cd .. && rm -rf widget && git clone -q widget.git widget && echo new >widget/new');
      await run('start', '--to', kept);
      await run('stop');
    },
  };
  for (const [how, comeBack] of Object.entries(RETURNS)) {
    withShell(`that is chosen again ${how} gets nothing that was copied for another meanwhile`, async () => {
      const [laptop, first, second] = [onLaptop(write(git.cloned().repo, { new: '' })), scratch(), scratch()];
      await laptop.json('rescue', '--to', first);
      write(laptop.repo, { client: PRECIOUS });
      await laptop.run('start', '--to', second);
      await laptop.agent('rm client');
      await laptop.run('stop');
      await comeBack(laptop, first);
      const holds = (place) => commandsIn(laptop.repo, laptop.env, place).holds('precious');
      assert.deepEqual([await holds(first), await holds(second)], [false, true]);
    });
  }

  it('that is named for one copy gets what it missed while it was away, though another was once used', async () => {
    const [{ repo, env, run, json, fails }, usual, disk] = [withEdit(), scratch(), scratch()];
    await run('start', '--to', usual);
    await run('stop');
    await json('rescue', '--to', disk);
    fs.renameSync(disk, `${disk}-away`);
    await fails('rescue', write(repo, { new: lines('missed', 30) }), '--to', disk);
    steps(repo, 'clean -qf');
    fs.renameSync(`${disk}-away`, disk);
    await json('rescue', '--to', disk);
    assert.equal(await commandsIn(repo, env, disk).holds('missed'), true);
  });

  it('does not get again what was removed there on purpose', async () => {
    const { repo, kept, copy, next, holds } = inSandbox();
    const { output } = await copy(write(repo, { leak: PRECIOUS }));
    fs.rmSync(path.join(repo, 'leak'));
    await copy();
    await next().json('forget', output);
    await later(MINUTE, () => copy(write(repo, { new: 'new' })));
    assert.deepEqual([await holds('precious'), copiesIn(kept).length], [false, 2]);
  });

  it('gets what a folder had not yet sent before it was cloned again', async () => {
    const { repo, remote, kept, copy, hook, holds } = inSandbox();
    await copy();
    fs.renameSync(kept, `${kept}-away`);
    write(repo, { new: PRECIOUS });
    await hook();
    fs.rmSync(repo, { recursive: true });
    git.run(scratch(), 'clone', '-q', remote, repo);
    fs.renameSync(`${kept}-away`, kept);
    await copy();
    assert.equal(await holds('precious'), true);
  });

  it("keeps to a watcher's --exclude for other writers too, which say so, until it is chosen again", async () => {
    const { repo, env, hook, holds, run } = inSandbox();
    write(repo, { 'private.txt': PRECIOUS });
    await whileWatching({ repo, env }, () => undefined, ['--exclude', 'private.txt']);
    await hook();
    const { status, stdout } = await run('status');
    assert.deepEqual(
      [await holds('precious'), status, /private\.txt is not sent/.test(stdout)],
      [false, 3, true],
    );
    for (const command of ['start', 'stop']) await run(command);
    assert.equal(await holds('precious'), true);
  });

  it('that is away holds up neither undo nor history, which say so', async () => {
    const { repo, kept, copy, hook, run, fails, next } = inSandbox();
    const { output } = await copy();
    fs.renameSync(kept, `${kept}-away`);
    write(repo, { new: PRECIOUS });
    await hook();
    steps(repo, 'clean -qf');
    assert.deepEqual([(await run('undo')).status, read(repo, 'new')], [0, PRECIOUS]);
    assert.match(
      (await run('history')).stderr,
      /Only this machine's history was read, as .* does not exist.* add --from/,
    );
    assert.match(await fails('forget', output), /Nothing was removed/);
    assert.match(await next().fails('restore'), /does not exist/);
  });

  it("gives an undo what this machine's history has lost, as far as that is whole", async () => {
    const { repo, kept, copy, machine } = inSandbox();
    await copy(write(repo, { 'old.bin': randomBytes(50_000) }));
    await copy(write(repo, { 'file.txt': PRECIOUS }));
    steps(repo, 'reset -q --hard', 'clean -qf');
    await copy();
    fs.rmSync(partsIn(kept, '.piece').sort((a, b) => fs.statSync(b).size - fs.statSync(a).size)[0]);
    const { run, history } = machine(repo);
    assert.equal((await history()).find(({ lost }) => lost.length > 0).problem, 'damaged');
    const { status, stdout } = await run('undo');
    assert.deepEqual([status, read(repo, 'file.txt'), /old\.bin/.test(stdout)], [1, PRECIOUS, true]);
  });

  it("has a wipe pinned that happened while this machine's history was gone", async () => {
    const { repo, copy, machine, next } = inSandbox();
    await copy();
    steps(repo, 'reset -q --hard');
    await machine(repo).copy();
    const fresh = next();
    await fresh.json('restore');
    assert.equal(read(fresh.repo, 'file.txt'), 'edit');
  });

  it('is not trusted with a damaged part after the state folder is gone', async () => {
    const { repo, kept, env, copy, next } = inSandbox();
    await copy(write(repo, { 'old.txt': lines('old', 9000) }));
    const [largest] = partsIn(kept).sort((a, b) => fs.statSync(b).size - fs.statSync(a).size);
    fs.writeFileSync(largest, fs.readFileSync(largest).fill(7, 500, 510));
    fs.rmSync(env.XDG_STATE_HOME, { recursive: true });
    await copy(write(repo, { 'file.txt': 'later' }));
    const fresh = next();
    await fresh.json('restore');
    assert.equal(read(fresh.repo, 'old.txt'), lines('old', 9000));
  });

  it('takes a large file through a chain of sandboxes, within its limit', async () => {
    let machine = inSandbox({}, { settings: { maxTotal: '5MB' } });
    const { next } = machine;
    await machine.copy(writeSettled(machine.repo, { 'data.bin': randomBytes(1.5e6) }));
    for (let count = 0; count < 4; count++) {
      await (machine = next()).json('restore');
      assert.equal((await machine.copy(write(machine.repo, { 'file.txt': `edit ${count}` }))).complete, true);
    }
    assert.equal(fs.statSync(path.join(machine.repo, 'data.bin')).size, 1.5e6);
  });

  it('gets a large file straight from the work tree while the disk is nearly full', async () => {
    const { repo, local, copier, next } = inSandbox();
    const [writer, model] = [await copier(), randomBytes(1.5e6)];
    writer.copies.local.freeBytes = async () => 1e9;
    writeSettled(repo, { model });
    assert.deepEqual((await writer.copyAll({})).uncovered, []);
    const fresh = next();
    await fresh.json('restore');
    assert.ok(fs.readFileSync(path.join(fresh.repo, 'model')).equals(model));
    assert.ok(partsIn(local).every((part) => fs.statSync(part).size < 1e5));
  });
});

describe('a copy that this machine no longer has whole', () => {
  /** Copies a large file and some notes while the disk is nearly full, and sends nothing. */
  async function withUnsentWork() {
    const made = inSandbox();
    await made.copy();
    const writer = await made.copier();
    writer.copies.local.freeBytes = async () => 1e9;
    writeSettled(made.repo, { model: randomBytes(1.5e6), notes: PRECIOUS });
    await writer.captureAll({});
    return made;
  }
  const restoredBy = async (fresh, ...name) => {
    const { warnings } = JSON.parse((await fresh.run('restore', ...name, '--json')).stdout);
    return [read(fresh.repo, 'notes'), /model was gone from this machine/.test(warnings.join())];
  };

  it('is sent without the file that a wipe took', async () => {
    const { repo, copy, next } = await withUnsentWork();
    steps(repo, 'reset -q --hard', 'clean -qf');
    await copy();
    assert.deepEqual(await restoredBy(next()), [PRECIOUS, true]);
  });

  it('from before a new clone is sent too, and holds up no later copy', async () => {
    const { repo, remote, copy, next, holds } = await withUnsentWork();
    fs.rmSync(repo, { recursive: true });
    git.run(scratch(), 'clone', '-q', remote, repo);
    await copy(write(repo, { newer: 'in the new clone' }));
    const { id } = (await next().history()).find(({ changed }) => changed.includes('notes'));
    assert.deepEqual(
      [await holds('in the new clone'), await restoredBy(next(), id)],
      [true, [PRECIOUS, true]],
    );
  });
});

describe('room and clocks', () => {
  it('never costs an undo the copy that it needs', async () => {
    const { repo, copy, json } = inSandbox({ b: 'b' }, { settings: { maxTotal: '300kB' } });
    const text = randomBytes(2e5).toString('base64');
    await copy(write(repo, { 'file.txt': text }));
    steps(repo, 'checkout -q .');
    await copy();
    write(repo, { b: randomBytes(2e5).toString('base64') });
    await json('undo');
    assert.equal(read(repo, 'file.txt'), text);
  });

  it("lets one copy from a fast clock spoil no later one's time, here or on the next machines", async () => {
    const { repo, copy, run, next } = inSandbox();
    await later(DAY, () => copy(write(repo, { 'f.js': 'one\n' })));
    await copy(write(repo, { 'f.js': 'two\n' }));
    await later(10 * MINUTE, async () => {
      await copy(write(repo, { 'f.js': 'three\n' }));
      assert.match((await run('diff', '--at', '5m', '--only', 'f.js')).stdout, /^-two$/m);
      const [second, third] = [next(), next()];
      assert.match(
        (await second.run('restore')).stdout,
        new RegExp(`the copy from ${localDay(Date.now())} `),
      );
      await second.copy(write(second.repo, { 'f.js': 'newest\n' }));
      await third.json('restore');
      assert.equal(read(third.repo, 'f.js'), 'newest\n');
    });
  });

  withShell('of a hook that runs out of time leaves the copy to a process of its own', async () => {
    const { repo, env, history } = aDaysWork();
    const slow = scriptedGit(
      `case " $* " in *" status "*) mkdir "\${0%/*}/once" 2>/dev/null && exec sleep 100;; esac; exec ${git.program} "$@"`,
    );
    const limit = new AbortController();
    const hook = cliInProcess(['rescue', '--hook', 'claude'], {
      env: { ...env, PATH: slow.folder },
      input: JSON.stringify({ cwd: repo }),
      signal: limit.signal,
    });
    await becomes(() => fs.existsSync(path.join(slow.folder, 'once')), true).finally(() => limit.abort());
    assert.equal((await hook).status, 0);
    await becomes(async () => (await history()).length, 1);
  });
});
