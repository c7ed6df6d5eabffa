import assert from 'node:assert/strict';
import { scratch } from '../support/environment';
import { posixOnly } from '../support/gates';
import { HANGING, workThroughAHang } from '../support/hanging';
import { backgroundCopiers, inSandbox } from '../support/safety';
import { eventually } from '../support/wait';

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
});
