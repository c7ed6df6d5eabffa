// Whose copies count where several people share a destination.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { catalogOf } from '../../src/safety/store/catalog';
import { Key } from '../../src/safety/store/key';
import { stateFolder } from '../../src/system/state-folder';
import { configured, scratch, withVariables, write } from '../support/environment';
import { posixOnly } from '../support/gates';
import { copiesIn, inSandbox, partsIn, read } from '../support/safety';

/** Runs `action` as if this were another Unix user than the one who wrote the files. */
async function asAnotherUser(action) {
  const real = process.geteuid;
  process.geteuid = () => real() + 1;
  try {
    return await action();
  } finally {
    process.geteuid = real;
  }
}

describe('with one key for a team', () => {
  const team = async (owner) =>
    inSandbox(
      {},
      { variables: { RUN_CONTEXT_KEY: await Key.generate(), ...(owner && { RUN_CONTEXT_OWNER: owner }) } },
    );

  it("a restore takes a colleague's work only by name, and forget only by force", async () => {
    const { kept, copy, next } = await team('one');
    const { output } = await copy();
    const other = next({ RUN_CONTEXT_OWNER: 'two' });
    assert.match(await other.fails('restore'), /are another owner's/);
    assert.equal((await next({ RUN_CONTEXT_OWNER: 'One' }).json('restore', '--dry-run')).copy, output);
    assert.equal((await other.json('restore', output, '--dry-run')).copy, output);
    assert.match(await other.fails('forget', output), /Nothing was removed.*--force/);
    assert.equal(copiesIn(kept).length, 1);
    await other.json('forget', output, '--force');
    assert.deepEqual(copiesIn(kept), []);
  });

  it("copies with no owner are anybody's", async () => {
    const { copy, next } = await team();
    const { output } = await copy();
    assert.equal((await next({ RUN_CONTEXT_OWNER: 'two' }).json('restore')).copy, output);
  });

  it("a colleague who restores or dismisses one's work does not end its offer", async () => {
    const { copy, next } = await team('one');
    const { output } = await copy();
    const other = next({ RUN_CONTEXT_OWNER: 'two' });
    await other.json('restore', output);
    await other.copy();
    await other.json('forget', output, '--keep');
    assert.deepEqual((await other.json('status')).waiting, []);
    assert.equal((await next().json('restore')).copy, output);
  });

  it('a record that was given a later time, or moved to another checkout, is refused', async () => {
    for (const rename of [
      (file) => file.replace(/\/\d{4}(\d{4}T)/, '/2099$1'),
      (file) => file.replace(/-[0-9a-f]{12}\//, '-0123456789ab/'),
    ]) {
      const { kept, copy, next } = await team();
      await copy();
      for (const name of partsIn(kept).map((file) => file.slice(kept.length))) {
        const content = fs.readFileSync(kept + name);
        fs.rmSync(kept + name);
        write(kept, { [rename(name)]: content });
      }
      const other = next();
      assert.deepEqual(
        (await other.history()).map(({ problem }) => problem),
        ['damaged'],
      );
      await other.fails('restore');
      assert.notEqual(read(other.repo, 'file.txt'), 'edit');
    }
  });
});

describe('a mark', () => {
  const [KEYED, ID, TIME] = ['k0123456789ab', 'aaaaaaaaaaaa', '20270105T091500123Z'];
  const folder = (owner, id) => `v2-${owner}-0123456789abcdef-${id}`;
  const settled = (owner) => `${folder(owner, 'bbbbbbbbbbbb')}/${TIME}_${ID}-1-01234567.settled`;
  const OLD = `widget/${TIME}-${ID}.settled`;

  for (const [whose, owners, mark, counts] of [
    ['the same key', [KEYED], { name: settled(KEYED) }, true],
    ['a writer with no key', [KEYED], { name: settled('nobody') }, false],
    ['another Unix user', [KEYED], { name: settled(KEYED), isForeign: true }, false],
    ['the old layout, beside a key', [KEYED], { name: OLD }, false],
    ['the old layout, with no key', ['nobody'], { name: OLD }, true],
  ])
    it(`of ${whose} ${counts ? 'counts' : 'does not count'}`, () => {
      const [series] = catalogOf(
        [{ name: `${folder(owners[0], ID)}/${TIME}-1-01234567.copy` }, mark],
        owners,
      );
      assert.equal(series.isSettled, counts);
    });

  it('is not written to a destination that may get nothing', async () => {
    const { kept, copy, next } = inSandbox();
    const [{ output }, before] = [await copy(), partsIn(kept)];
    const { fails } = next(configured({ safetyCopies: { to: kept, allow: ['git'] } }));
    assert.match(await fails('forget', output, '--keep'), /not allowed here/);
    assert.deepEqual(partsIn(kept), before);
  });
});

describe('among Unix users', () => {
  posixOnly('needs user ids')(
    'a restore takes what another wrote into a sticky folder only by name',
    async () => {
      const { kept, copy, next } = inSandbox();
      const [{ output }, { json, fails }] = [await copy(), next()];
      await asAnotherUser(async () => {
        assert.equal((await json('restore', '--dry-run')).copy, output);
        fs.chmodSync(kept, 0o1777);
        assert.match(await fails('restore'), /another owner's/);
        assert.match(await fails('forget', output), /--force/);
        assert.equal((await json('restore', output, '--dry-run')).copy, output);
      });
    },
  );

  posixOnly('needs file modes')('a temp folder for state is never one that others can enter, or a link', () =>
    withVariables({ TMPDIR: scratch() }, () => {
      const first = path.join(os.tmpdir(), `run-context-state-${process.getuid()}`);
      fs.mkdirSync(first);
      fs.chmodSync(first, 0o777);
      fs.symlinkSync(fs.mkdtempSync(`${first}-elsewhere`), `${first}-2`);
      const folder = stateFolder({ XDG_STATE_HOME: path.join(__filename, 'no-folder') });
      assert.deepEqual([folder, fs.statSync(folder).mode & 0o777], [`${first}-3`, 0o700]);
    }),
  );
});
