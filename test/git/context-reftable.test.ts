import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { captureRunContext } from '../../src/core';
import { findReftableRef, searchTable } from '../../src/git/refs/reftable';
import { scratch, write } from '../support/environment';
import { answersOrIsUnfamiliar, fileOf, mutationsOf } from '../support/fuzz';
import { withGit } from '../support/gates';
import { newGit } from '../support/git';

const git = newGit();
/** The fixtures set a table's block size, which git reads from 2.46 on. */
const withReftable = withGit(git, '2.46');

const nameOf = (index) => `refs/heads/team-${index % 7}/branch-${index}`;

function repositoryWith(count, { hash = 'sha1', blockSize = 4096, restartInterval = 16 } = {}) {
  const repo = git.create(scratch(), '--ref-format=reftable', `--object-format=${hash}`);
  git.run(repo, 'config', 'reftable.blockSize', String(blockSize));
  git.run(repo, 'config', 'reftable.restartInterval', String(restartInterval));
  const ids = [git.run(repo, 'rev-parse', 'HEAD'), git.commit(repo, 'second')];
  git.run(repo, 'tag', '-am', 'annotated', 'v1');
  git.feed(
    repo,
    Array.from({ length: count }, (_, index) => `create ${nameOf(index)} ${ids[index % 2]}\n`).join(''),
    'update-ref',
    '--stdin',
  );
  git.run(repo, 'pack-refs');
  return { repo, folder: path.join(repo, '.git', 'reftable'), idLength: ids[0].length };
}

const tablesIn = (folder) => fs.readFileSync(path.join(folder, 'tables.list'), 'utf8').trim().split('\n');

describe('reftable', () => {
  const shapes = {
    'one block': [20],
    'a few blocks with no index': [200],
    'an index': [3000],
    'an index of several levels': [3000, { blockSize: 256, restartInterval: 2 }],
    'SHA-256': [1000, { hash: 'sha256', blockSize: 512 }],
  };
  for (const [shape, [count, options]] of Object.entries(shapes)) {
    withReftable(`finds every ref and no other in ${shape}, under a table of deletions`, () => {
      const { repo, folder, idLength } = repositoryWith(count, options);
      git.spawn(repo, ['update-ref', '-d', nameOf(3)], {
        env: { ...git.env, GIT_TEST_REFTABLE_AUTOCOMPACTION: 'false' },
      });
      assert.ok(tablesIn(folder).length > 1);
      for (const line of git.run(repo, 'show-ref').split('\n')) {
        const [id, name] = line.split(' ');
        assert.deepEqual(findReftableRef(folder, name, idLength), { id }, name);
        assert.equal(findReftableRef(folder, `${name}!`, idLength), null);
      }
      assert.deepEqual(findReftableRef(folder, 'HEAD', idLength), { target: 'refs/heads/main' });
      for (const absent of ['A', nameOf(3), 'refs/zzz'])
        assert.equal(findReftableRef(folder, absent, idLength), null);
    });
  }

  withReftable('gives an answer or "unfamiliar" for a damaged table', () => {
    for (const count of [3, 60]) {
      const { folder } = repositoryWith(count, { blockSize: 256, restartInterval: 2 });
      const table = fs.readFileSync(path.join(folder, tablesIn(folder)[0]));
      fc.assert(
        fc.property(
          mutationsOf(table),
          fc.constantFrom('HEAD', nameOf(1), nameOf(40), 'refs/zzz'),
          (bytes, name) => answersOrIsUnfamiliar(() => searchTable(fileOf(bytes), name, 40)),
        ),
        { numRuns: 5000 },
      );
    }
  });

  withReftable(
    'names the cause when the stack lists a table that is missing or lies outside it',
    async () => {
      const { repo, folder } = repositoryWith(1);
      for (const [list, cause] of [
        ['gone.ref\n', /gone.ref is missing/],
        ['../config\n', /unfamiliar/],
      ]) {
        write(folder, { 'tables.list': list });
        const { git: state, problems } = await captureRunContext(repo, { trusted: false });
        assert.deepEqual([state.commitSha, state.branch], [null, null]);
        assert.match(problems[0].message, cause);
      }
    },
  );
});
