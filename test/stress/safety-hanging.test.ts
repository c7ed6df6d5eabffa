import { scratch } from '../support/environment';
import { posixOnly } from '../support/gates';
import { HANGING, workThroughAHang } from '../support/hanging';
import { backgroundCopiers, inSandbox } from '../support/safety';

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
        await workThroughAHang({ here, hang, undo: () => here.json('undo'), kill, next: here.next });
      } finally {
        kill();
        await stop?.();
      }
    });
  }
});
