// What the editor does with keys and with a project's own remote, below the screen.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { lockedSentence, secretStoreOf, withoutCommands } from '../../src/present/notices';
import { CheckoutCopies } from '../../src/safety/checkout/copies';
import { addressFor } from '../../src/safety/copying/consent';
import { coverageOf } from '../../src/safety/copying/coverage';
import { WindowCopies } from '../../src/safety/copying/window-copies';
import { knownDestinations } from '../../src/safety/destinations/known';
import { ORIGIN, setUsesOwnRemote, usesOwnRemote } from '../../src/safety/destinations/own-remote';
import { Listing } from '../../src/safety/history/listing';
import { Key, readKey } from '../../src/safety/store/key';
import { keysFor, opensAny, parsedKey, putKeyFirst } from '../../src/safety/store/key-file';
import { scratch } from '../support/environment';
import { placeOf } from '../support/facts';
import { git } from '../support/git';
import { inSandbox } from '../support/safety';
import { becomes } from '../support/wait';

describe('a key that is pasted into the editor', () => {
  it('writes from then on, and the keys before it still open their copies', async () => {
    const keyFile = path.join(scratch(), 'keys/key.txt');
    const { options, copy, open } = inSandbox({}, { settings: { keyFile } });
    const [first, second] = [await Key.generate(), await Key.generate()];
    await putKeyFirst(options.place, first);
    await copy();
    fs.appendFileSync(keyFile, `${second.slice(0, 30)}\n`);
    await putKeyFirst(options.place, second);
    assert.equal(fs.readFileSync(keyFile, 'utf8'), `${second}\n${first}\n# ${second.slice(0, 30)}\n`);
    const { series } = await Listing.ofDestination(await open());
    assert.deepEqual(
      [opensAny(await readKey(options.place), series), opensAny(await parsedKey(second), series)],
      [true, false],
    );
    const kept = `${second}\n${first}`;
    assert.deepEqual(
      [await keysFor(kept, series), await keysFor(kept, []), await keysFor('', [])],
      [first, second, undefined],
    );
  });

  it('never goes into the workspace', async () => {
    const { repo } = inSandbox();
    const place = {
      roots: [repo],
      facts: { declared: { safetyCopies: { keyFile: path.join(repo, 'key') } } },
    };
    await assert.rejects(putKeyFirst(place, await Key.generate()), /inside the workspace/);
  });

  it('can be lent to a machine that has none', async () => {
    const key = await Key.generate();
    const made = inSandbox({}, { variables: { RUN_CONTEXT_KEY: key } });
    await made.copy();
    const { repo, options } = made.next({ RUN_CONTEXT_KEY: '' });
    const locked = async (lent) => {
      const copies = await CheckoutCopies.open(
        repo,
        { kind: 'folder', where: made.kept },
        () => options,
        undefined,
        lent,
      );
      return (await Listing.ofDestination(copies)).lockedSeries.length;
    };
    assert.deepEqual([await locked(undefined), await locked(await parsedKey(key))], [1, 0]);
  });
});

describe("a project's own remote", () => {
  it('is for that project alone, and not for another in its folder', () => {
    const made = inSandbox();
    const [{ repo, env, options }, other] = [made, inSandbox().repo];
    const uses = () => [[repo], [other], [repo, other], []].map((roots) => usesOwnRemote(roots, env));
    setUsesOwnRemote([repo], env, true);
    assert.deepEqual(uses(), [true, false, false, false]);
    assert.deepEqual(addressFor(options.place, { toOwnRemote: true }, true), ORIGIN);
    git.run(repo, 'remote', 'set-url', 'origin', other);
    assert.equal(usesOwnRemote([repo], env), false);
    git.run(repo, 'remote', 'set-url', 'origin', made.remote);
    setUsesOwnRemote([repo], env, false);
    assert.equal(usesOwnRemote([repo], env), false);
  });

  it('is looked at with no key only by someone who chose it before', async () => {
    const { repo, options } = inSandbox();
    const looks = async (chosen) =>
      (await knownDestinations(repo, chosen, options, undefined)).some(
        ({ address }) => address.where === 'origin',
      );
    assert.deepEqual([await looks([]), await looks([ORIGIN])], [false, true]);
  });

  it('fails for want of a key, which the window tells from other failures', async () => {
    const { options, kept } = inSandbox();
    fs.writeFileSync(path.join(kept, 'file'), '');
    const bucket = { kind: 'rclone', where: 's3://bucket' };
    for (const [address, needsKey] of [
      [bucket, true],
      [{ kind: 'folder', where: path.join(kept, 'file') }, false],
    ]) {
      const inputs = {
        ...options,
        address,
        window: '',
        readUnsaved: async () => [],
        currentScan: async () => undefined,
      };
      const copies = new WindowCopies(() => inputs, {
        onChange: () => undefined,
        onOutcome: () => undefined,
      });
      copies.configure();
      await becomes(() => [copies.coverage.state, copies.coverage.needsKey], ['failed', needsKey]).finally(
        () => copies.dispose(),
      );
    }
    assert.equal(coverageOf([{ state: 'pending', dueAt: 5 }, { state: 'pending' }], '').dueAt, 5);
  });
});

describe("the editor's words", () => {
  it('never ask for a command or a flag', () =>
    assert.deepEqual(
      [
        'Nothing is sent. Make one with run-context key, and keep it',
        'That holds no key: see run-context key',
        'It is left out. Add --include-ignored',
        '/mnt/run-context is full',
      ].map(withoutCommands),
      ['Nothing is sent.', 'That holds no key.', 'It is left out.', '/mnt/run-context is full.'],
    ));

  it('tell a missing key from a wrong one, and say where a key is kept', () => {
    assert.match(lockedSentence('there', false), /does not have their key/);
    assert.match(lockedSentence('there', true), /another key/);
    assert.match(secretStoreOf(placeOf({ env: { CODESPACES: 'true' } })), /Codespaces > Secrets/);
    assert.match(secretStoreOf(placeOf({})), /this place/);
  });
});
