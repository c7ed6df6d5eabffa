import assert from 'node:assert/strict';
import path from 'node:path';
import { scratch, write } from '../support/environment';
import { posixOnly } from '../support/gates';
import { HANGING, unreadableRecordIn, workThroughAHang } from '../support/hanging';
import { steps } from '../support/rescue';
import { backgroundCopiers, copiesIn, inSandbox } from '../support/safety';
import { becomes, eventually } from '../support/wait';

describe('a background copier whose destination hangs', function () {
  this.timeout(300_000);
  for (const [kind, make] of Object.entries(HANGING)) {
    posixOnly('needs signals and pipes')(`loses nothing with ${kind}`, async () => {
      const kept = scratch('kept');
      const { to, variables, hang, stop } = await make(kept);
      const here = inSandbox({}, { to: () => to, variables, lasting: [kept] });
      const kill = () => backgroundCopiers(here).forEach((pid) => process.kill(pid, 'SIGKILL'));
      try {
        await here.run('start');
        await workThroughAHang({
          repo: here.repo,
          hang,
          localCopies: () => here.history('--from', here.local),
          isSent: () => eventually(async () => assert.equal((await here.run('status')).status, 0), 100_000),
          undo: () => here.json('undo'),
          async moveOn() {
            kill();
            const fresh = here.next();
            await fresh.json('restore');
            return fresh.repo;
          },
        });
      } finally {
        kill();
        await stop?.();
      }
    });
  }

  posixOnly('needs signals and pipes')('goes on copying each worktree, and takes up new ones', async () => {
    const here = inSandbox();
    const addWorktree = (name) => {
      steps(here.repo, `worktree add -q --detach ../${name}`);
      return write(path.join(here.repo, '..', name), { 'file.txt': 'edit' });
    };
    const isInLocalHistory = (folder, name) =>
      becomes(async () => {
        const copies = await here.history('--from', here.local, '--all');
        return copies.some((copy) => copy.folder === folder && copy.changed.includes(name));
      }, true);
    const seriesThere = () => [...new Set(copiesIn(here.kept).map(path.dirname))];
    // Node has four threads for files, and each of these checkouts could keep one waiting.
    const checkouts = [here.repo, ...['one', 'two', 'three', 'four'].map(addWorktree)];
    try {
      await here.run('start');
      await becomes(() => seriesThere().length, checkouts.length);
      for (const folder of seriesThere()) unreadableRecordIn(folder);
      checkouts.push(addWorktree('five'));
      for (const name of ['first', 'second'])
        for (const folder of checkouts) await isInLocalHistory(write(folder, { [name]: name }), name);
    } finally {
      for (const pid of backgroundCopiers(here)) process.kill(pid, 'SIGKILL');
    }
  });
});
