import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gunzipSync } from 'node:zlib';
import { age, PROJECT } from '../../scripts/lib/tools';
import { Key } from '../../src/safety/store/key';
import { namePart, parsePart } from '../../src/safety/store/names';
import { cliInProcess } from '../support/cli';
import { configured, scratch, write } from '../support/environment';
import { needs, posixOnly } from '../support/gates';
import { runScript, stateOf, steps } from '../support/rescue';
import { copiesIn, inSandbox, partsIn, read } from '../support/safety';
import { freshTarget } from '../support/rescue';

const withAge = needs(age(), 'age');
const withKey = async (key = Key.generate()) => inSandbox({}, { variables: { RUN_CONTEXT_KEY: await key } });

describe('a key', () => {
  withAge(
    'hides content and names, and the real age opens each part and writes parts that we read',
    async () => {
      const keyFile = path.join(scratch(), 'key.txt');
      execFileSync(`${age()}-keygen`, ['-o', keyFile], { stdio: 'ignore' });
      const { repo, kept, copy, json, next } = inSandbox(
        {},
        { settings: { keyFile, owner: 'alice@example.invalid' } },
      );
      steps(write(repo, { 'file.txt': 'precious', '.env': 'made-up' }), 'switch -qc hidden-branch');
      await copy();
      const stored = partsIn(kept).map((file) => file.slice(kept.length) + fs.readFileSync(file, 'latin1'));
      assert.doesNotMatch(
        stored.join(),
        new RegExp(`precious|hidden-branch|file\\.txt|alice|${(await json('id')).id}`),
      );

      for (const file of partsIn(kept)) {
        const packed = execFileSync(age(), ['-d', '-i', keyFile, file]);
        assert.doesNotMatch(gunzipSync(packed).toString(), /AGE-SECRET-KEY/);
        const again = execFileSync(age(), ['-e', '-i', keyFile], { input: packed });
        const { kind, id } = parsePart(path.basename(file));
        fs.rmSync(file);
        write(path.dirname(file), { [namePart(kind, id, again).file]: again });
      }
      const other = next();
      await other.json('restore');
      assert.deepEqual(stateOf(other.repo), stateOf(repo));
    },
  );

  it('is printed by the command, and is read as people paste it', async () => {
    const { stdout, stderr } = await cliInProcess(['key'], { isTTY: true });
    assert.match(stdout + stderr, /^AGE-SECRET-KEY-1\w+\nKeep this key/);
    const { copy, next } = await withKey(stdout);
    await copy();
    const key = stdout.trim();
    for (const pasted of [
      `"${key}"`,
      `\ufeff# created: today\r\n${key.toLowerCase()} \r\n`,
      `${await Key.generate()}\n${key}`,
    ])
      assert.equal((await next({ RUN_CONTEXT_KEY: pasted }).json('restore')).outcome, 'restored');
  });

  it('that is missing, wrong or cut short says so, and never reads as no copies', async () => {
    const { env, copy, next, repo, machine } = await withKey();
    const { output } = await copy();
    for (const [key, cause] of [
      ['', /no key is set/],
      [await Key.generate(), /to another key/],
    ]) {
      const other = next({ RUN_CONTEXT_KEY: key });
      for (const args of [['restore'], ['restore', output], ['diff'], ['diff', '--at', '1s']])
        assert.match(await other.fails(...args), cause);
      assert.match((await other.run('history')).stderr, cause);
      assert.match((await other.run('status')).stdout, cause);
      assert.match((await other.run()).stdout, /Some copies need a key/);
    }
    const cut = env.RUN_CONTEXT_KEY.slice(0, -4);
    const complaint = await next({ RUN_CONTEXT_KEY: cut }).fails('rescue');
    assert.deepEqual(
      [/RUN_CONTEXT_KEY holds no whole age key/.test(complaint), complaint.includes(cut)],
      [true, false],
    );
    const named = configured({ safetyCopies: { keyFile: path.join(scratch(), 'gone') } });
    assert.match(
      await machine(repo, { ...named, RUN_CONTEXT_KEY: '' }).fails('rescue', '--to', scratch()),
      /The key file .* can't be read/,
    );
  });

  it('once used, keeps a writer without it from writing, until its copies are forgotten', async () => {
    const { repo, kept, env, copy, machine } = await withKey();
    const { output } = await copy();
    write(repo, { new: 'new' });
    await copy();
    const before = partsIn(kept);
    const [sameMachine, afterReset] = [env, {}].map((state) =>
      machine(repo, { ...state, RUN_CONTEXT_KEY: '' }),
    );
    for (const plain of [sameMachine, afterReset])
      assert.match(await plain.fails('rescue'), /are encrypted, and their key is not set here/);
    await afterReset.history();
    assert.deepEqual(partsIn(kept), before);
    assert.match(await sameMachine.fails('forget', output, '--series'), /another key.*--force/);
    assert.match(await sameMachine.fails('forget', output, '--force'), /with --series/);
    await sameMachine.json('forget', output, '--series', '--force');
    assert.equal((await sameMachine.copy()).written, true);
  });

  posixOnly('needs a link')(
    "whose file can't be read sends nothing, while undo still has the work",
    async () => {
      for (const spoil of [(file) => fs.mkdirSync(file), (file) => fs.symlinkSync('not-mounted', file)]) {
        const XDG_CONFIG_HOME = write(scratch(), { 'run-context/config.json': '{}' });
        spoil(path.join(XDG_CONFIG_HOME, 'run-context/key.txt'));
        const { repo, kept, fails, json } = inSandbox({}, { variables: { XDG_CONFIG_HOME } });
        assert.match(await fails('rescue'), /The key file .* can't be read/);
        steps(repo, 'reset -q --hard');
        await json('undo');
        assert.deepEqual([read(repo, 'file.txt'), partsIn(kept)], ['edit', []]);
      }
    },
  );

  it('has status name the plain copies from before it, until they are removed as it says', async () => {
    const { repo, env, copy, machine } = inSandbox();
    const { output } = await copy();
    const keyed = machine(repo, { ...env, RUN_CONTEXT_KEY: await Key.generate() });
    const { output: encrypted } = await keyed.copy(write(repo, { new: '' }));
    assert.match((await keyed.run('status')).stdout, /still holds plain copies.*forget --series --force/);
    await keyed.json('forget', output, '--series', '--force');
    assert.deepEqual((await keyed.json('status')).problems, []);
    assert.deepEqual(
      (await keyed.history('--all')).map(({ name }) => name),
      [encrypted],
    );
  });

  it('takes a plain copy only by name, and refuses one that poses as encrypted', async () => {
    const { repo, kept, copy, machine, next } = inSandbox();
    const { output } = await copy();
    const key = { RUN_CONTEXT_KEY: await Key.generate() };
    assert.match(
      await next(key).fails('restore'),
      /not encrypted to this key, and are restored only by name/,
    );
    assert.equal((await next(key).json('restore', output)).outcome, 'restored');

    const plain = partsIn(kept);
    await machine(repo, key).copy();
    const folder = path.dirname(copiesIn(kept).at(-1));
    for (const file of partsIn(kept).filter((part) => part.startsWith(folder))) fs.rmSync(file);
    for (const file of plain) fs.renameSync(file, path.join(folder, path.basename(file)));
    assert.match(await next(key).fails('restore', output), /record is damaged/);
  });

  it('can be required by a layer that no other loosens, and its file is never copied', async () => {
    const home = scratch();
    const user = {
      XDG_CONFIG_HOME: write(home, {
        'run-context/config.json': '{ "safetyCopies": { "requireKey": false } }',
      }),
    };
    const { repo, fails, machine } = inSandbox({}, { settings: { requireKey: true }, variables: user });
    assert.match(await fails('rescue'), /safetyCopies\.requireKey is set/);
    const inside = machine(write(repo, { 'run-context/key.txt': await Key.generate() }), {
      XDG_CONFIG_HOME: repo,
    });
    await inside.copy();
    assert.deepEqual([await inside.holds('edit'), await inside.holds('AGE-SECRET')], [true, false]);
  });
});

describe('the commands on the page of the format', () => {
  const [, script] = /^```sh\n([^]*?)^```$/m.exec(read(PROJECT, 'docs/copy-format.md'));

  for (const hasKey of [false, true]) {
    withAge(`rebuild a copy that has ${hasKey ? 'a' : 'no'} key`, async () => {
      const keyFile = path.join(write(scratch(), { key: await Key.generate() }), 'key');
      const { repo, remote, kept, copy } = inSandbox({ gone: '' }, { settings: hasKey ? { keyFile } : {} });
      steps(repo, 'switch -qc topic', 'commit -qam mine', 'rm -q gone');
      const many = Array.from({ length: 40 }, (_, index) => [
        `-deep/größe %s ${index}`,
        `${index}\n`.repeat(index * 1000),
      ]);
      write(repo, { ...Object.fromEntries(many), 'ends in a newline\n': 'text' });
      fs.symlinkSync('no where', path.join(repo, 'link'));
      await copy();
      fs.rmSync(path.join(repo, many[3][0]));
      fs.appendFileSync(path.join(repo, many[39][0]), 'more');
      fs.chmodSync(path.join(repo, many[5][0]), 0o755);
      await copy();

      const [folder, archive] = [scratch(), path.join(scratch(), 'rebuilt.tar.gz')];
      const env = {
        ...process.env,
        PATH: `${path.dirname(age())}:${process.env.PATH}`,
        COPY: copiesIn(kept).at(-1),
        KEY_FILE: keyFile,
      };
      execFileSync('sh', ['-c', script], { cwd: folder, env });
      execFileSync('tar', ['-czf', archive, '.'], { cwd: folder });
      const target = freshTarget(remote);
      assert.equal(runScript(archive, target).status, 0);
      assert.deepEqual(stateOf(target), stateOf(repo));
    });
  }
});
