// The plain copies that an earlier release wrote, for the destinations that take none any more.
import assert from 'node:assert/strict';
import path from 'node:path';
import { Key } from '../../src/safety/store/key';
import fixture from '../fixtures/copies-layout-2.json';
import { scratch, write } from './environment';
import { git } from './git';
import { freshTarget } from './rescue';
import { inSandbox, read } from './safety';

const decoded = (text) => Buffer.from(text, 'base64');
const bundleOf = (text) => path.join(write(scratch(), { bundle: decoded(text) }), 'bundle');

export const plainParts = () =>
  new Map(Object.entries(fixture.plain).map(([name, text]) => [name, decoded(text)]));

export const addPlainRefs = (repository) =>
  git.run(repository, 'fetch', '-q', bundleOf(fixture.gitBundle), 'refs/*:refs/*');

/** The newest copy in `from` comes back by its name, with no key and with one, and nothing is added there. */
export async function assertPlainCopiesRestore(from, variables, listNames) {
  const [{ machine }, before] = [inSandbox({}, { variables }), await listNames()];
  const remote = path.join(scratch(), 'widget.git');
  git.run(scratch(), 'clone', '-q', '--bare', '-b', 'main', bundleOf(fixture.remoteBundle), remote);
  for (const RUN_CONTEXT_KEY of ['', await Key.generate()]) {
    const { repo, history, json } = machine(freshTarget(remote), { RUN_CONTEXT_KEY });
    const [{ id }] = await history('--from', from, '--all');
    assert.equal((await json('restore', id, '--from', from)).outcome, 'restored');
    assert.deepEqual(
      [read(repo, 'later.txt').trim(), git.run(repo, 'branch', '--show-current')],
      ['later', 'topic'],
    );
    if (!RUN_CONTEXT_KEY) assert.deepEqual(await listNames(), before);
  }
}
