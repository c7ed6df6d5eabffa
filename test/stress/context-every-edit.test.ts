import path from 'node:path';
import { write } from '../support/environment';
import { git } from '../support/git';
import { addBranches, makeRandomChanges, whileWatched } from '../support/random-changes';
import { inSandbox } from '../support/safety';
import { becomes } from '../support/wait';

describe('rescue --watch', function () {
  this.timeout(300_000);

  it('sees the work that git does after each of 100 random changes, and goes on copying', async () => {
    const made = inSandbox();
    addBranches(made.repo);
    await whileWatched(made, async (sees) => {
      await makeRandomChanges(made.repo, sees);
      const last = path.posix.join(
        path.posix.dirname(git.run(made.repo, 'ls-files').split('\n').at(-1)),
        'last',
      );
      write(made.repo, { [last]: 'last' });
      await becomes(async () => (await made.exported()).read(`repositories/1/files/${last}`), 'last');
    });
  });
});
