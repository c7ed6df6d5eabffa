// The one suite that every destination passes, with a key and, where it takes plain copies, without.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { forget } from '../../src/safety/history/forget';
import { Histories } from '../../src/safety/history/histories';
import { Listing } from '../../src/safety/history/listing';
import { chooseSeries, withWayBack } from '../../src/safety/history/offers';
import { restoreCopy } from '../../src/safety/history/restore-copy';
import { rowsOf } from '../../src/safety/history/rows';
import { undo } from '../../src/safety/history/undo';
import { Key } from '../../src/safety/store/key';
import { write } from './environment';
import { stateOf, steps } from './rescue';
import { inSandbox, later, MINUTE, read, writeSettled } from './safety';
import { fingerprint } from './trees';

/** `prepare` gives the options of a sandbox whose copies go to the destination, and the editor's store if it needs one. */
export function destinationSuite(title, prepare, { test = it, needsKey = false } = {}) {
  for (const hasKey of needsKey ? [true] : [false, true]) {
    const setUp = async () => {
      const { store, variables, ...options } = await prepare();
      const made = inSandbox(
        {},
        { ...options, variables: { ...variables, ...(hasKey && { RUN_CONTEXT_KEY: await Key.generate() }) } },
      );
      const copy = async (machine = made) => (await machine.copier(undefined, store)).copyAll({});
      const list = async (machine = made) => Listing.ofBoth(await machine.open(undefined, store));
      const comeBack = async () => {
        const next = made.next();
        const listing = await list(next);
        const { taken } = await chooseSeries(listing);
        const restore = async (opened, { copy, reasons }) => ({
          ...(await restoreCopy(listing, copy, opened, { into: [next.repo], options: next.options })),
          reasons,
        });
        return { ...(await withWayBack(listing, taken, restore)), repo: next.repo };
      };
      return { ...made, store, copy, list, comeBack };
    };

    describe(`${title}, with ${hasKey ? 'a' : 'no'} key,`, () => {
      test('gives the work back, undoes a wipe, and forgets a copy', async () => {
        const { repo, open, store, copy, list, comeBack } = await setUp();
        steps(repo, 'switch -qc hidden-branch', 'commit -qam mine');
        writeSettled(repo, { 'file.txt': 'precious', 'model.bin': randomBytes(1.1e6) });
        const [state, files] = [stateOf(repo), fingerprint(repo)];
        const first = await copy();
        assert.deepEqual(
          [first.uncovered, (await copy()).written, fingerprint(repo)],
          [[], undefined, files],
        );
        assert.deepEqual(stateOf((await comeBack()).repo), state);

        steps(repo, 'reset -q --hard', 'clean -fdq');
        await copy();
        write(repo, { 'later.md': 'later' });
        assert.ok((await copy()).written.bytes < 20_000);
        await undo(await Histories.around(await open(undefined, store), { patienceMs: Infinity }), {});
        assert.deepEqual([read(repo, 'file.txt'), read(repo, 'later.md')], ['precious', 'later']);

        await copy();
        const listing = await list();
        await forget(listing, [await listing.require(first.copy.name)]);
        const left = await list();
        assert.ok((await rowsOf(left, left.series)).every((row) => row.copy.name !== first.copy.name));
        assert.deepEqual(stateOf((await comeBack()).repo), stateOf(repo));
      });

      test('refuses a changed byte, takes the copy before, and writes the copy again', async () => {
        const { repo, copy, list, comeBack } = await setUp();
        await copy();
        const { destination } = (await list()).copies;
        const names = async () => (await destination.list('')).map(({ name }) => name);
        const known = await names();
        write(repo, { 'file.txt': 'later' });
        await copy();
        const [piece] = (await names()).filter((name) => !known.includes(name) && name.endsWith('.piece'));
        const content = Buffer.from((await destination.get([piece])).get(piece));
        content[4] ^= 1;
        await destination.remove([piece]);
        await destination.put(new Map([[piece, content]]));
        const before = await comeBack();
        assert.deepEqual(
          [read(before.repo, 'file.txt'), /damaged/.test([...before.reasons, ...before.warnings])],
          ['edit', true],
        );

        await destination.remove([piece]);
        assert.ok((await later(MINUTE, copy)).written);
        assert.equal(read((await comeBack()).repo, 'file.txt'), 'later');
      });
    });
  }
}
