import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { TreeWatcher } from '../../src/system/tree-watcher';
import { scratch, write } from '../support/environment';
import { linuxOnly, posixOnly } from '../support/gates';
import { activeWatches } from '../support/tracking';
import { becomes } from '../support/wait';

describe('the tree watcher', () => {
  let watcher;
  afterEach(() => {
    watcher.dispose();
    return becomes(activeWatches, 0);
  });

  async function watchTree(files, maxWatches?) {
    const [root, seen] = [write(scratch(), files), new Set()];
    const listener = {
      onChange: (changed) => seen.add(changed),
      mayHoldWork: (folder) => path.basename(folder) !== 'skipped',
    };
    watcher = new TreeWatcher(root, listener, maxWatches);
    watcher.refresh('first');
    await becomes(() => seen.has(undefined), true);
    const reportsEdit = async (name) => {
      const file = path.join(root, name);
      await becomes(() => watcher.isWatching(path.dirname(file)), true);
      seen.delete(file);
      fs.appendFileSync(file, 'edit');
      await becomes(() => seen.has(file), true);
    };
    return { root, seen, reportsEdit };
  }

  it('watches each folder that can hold work, and those that appear', async () => {
    const { root, reportsEdit } = await watchTree({
      'a/b/file': '',
      'skipped/c/file': '',
      '.git/refs/x': '',
    });
    assert.deepEqual([watcher.watchCount, watcher.isIncomplete], [3, false]);
    await reportsEdit('a/b/file');
    write(root, { 'new/deep/er/file': '' });
    await reportsEdit('new/deep/er/file');
  });

  posixOnly('Windows keeps a watched folder in its place')('follows a move, and a new root', async () => {
    const { root, seen, reportsEdit } = await watchTree({ 'a/b/c/file': '' });
    fs.renameSync(path.join(root, 'a'), path.join(root, 'moved'));
    await reportsEdit('moved/b/c/file');
    assert.equal(watcher.watchCount, 4);
    seen.clear();
    fs.rmSync(root, { recursive: true });
    write(root, { 'moved/b/c/file': '' });
    await becomes(() => seen.has(undefined), true);
    await reportsEdit('moved/b/c/file');
  });

  linuxOnly('needs a name that is no UTF-8')('reports the folder of a file that it cannot name', async () => {
    const { root, seen } = await watchTree({ 'a/file': '' });
    fs.writeFileSync(Buffer.from(`${root}/a/\xff`, 'latin1'), '');
    await becomes(() => seen.has(path.join(root, 'a')), true);
  });

  it('keeps to its limit, and says so', async () => {
    await watchTree({ 'a/b/c/file': '' }, 2);
    assert.deepEqual([watcher.watchCount, watcher.isIncomplete], [2, true]);
  });
});
