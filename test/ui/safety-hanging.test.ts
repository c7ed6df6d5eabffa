import assert from 'node:assert/strict';
import { write } from '../support/environment';
import { git } from '../support/git';
import { HANGING, workThroughAHang } from '../support/hanging';
import { PLACES } from '../support/places';
import { freshTarget } from '../support/rescue';
import { commandsIn, ownFolders } from '../support/safety';
import { declareKept, uiTest } from '../support/ui';
import { becomes, eventually } from '../support/wait';

describe('a window whose destination hangs', () => {
  for (const [kind, make] of Object.entries(HANGING)) {
    uiTest(`loses nothing with ${kind}`, PLACES.sandbox, async (bench, made) => {
      const kept = declareKept(bench);
      const seenAs = bench.machine.inside('/home/dev/persist');
      const { to, variables, hang, stop } = await make(kept, seenAs);
      declareKept(bench, { to });
      Object.assign(bench.machine.env, variables);
      const local = bench.machine.outside('/home/dev/.local/share/run-context/copies');
      write(made.repo, { 'file.txt': 'edit' });
      try {
        await bench.open(made.query);
        await workThroughAHang({
          repo: made.repo,
          hang,
          localCopies: () => commandsIn(made.repo, variables).history('--from', local),
          isSent: () =>
            eventually(async () => assert.match(await bench.itemText('environment'), /copied \d/), 100_000),
          async undo() {
            await becomes(() => bench.itemText('environment'), /2 files lost/);
            await bench.item('environment').click();
            await bench.answer('Bring back', 'Bring Back');
          },
          async moveOn() {
            await bench.server.stop();
            const fresh = freshTarget(made.remote);
            git.run(fresh, 'remote', 'set-url', 'origin', git.run(made.repo, 'remote', 'get-url', 'origin'));
            const from = to.replace(seenAs, kept);
            await commandsIn(fresh, { ...ownFolders(), ...variables }).json('restore', '--from', from);
            return fresh;
          },
        });
      } finally {
        await stop?.();
      }
    });
  }
});
