import { MACHINE_ENV } from '../../scripts/lib/tools';
import { Key } from '../../src/safety/store/key';
import { simulate } from '../support/simulation';

/** Half are in plain folders, which start no git and so cost least. */
const SEQUENCES = Number(MACHINE_ENV.SEQUENCES ?? 16);

describe('two owners who edit, wipe, move, restore and die', function () {
  this.timeout(0);
  it('lose nothing in plain folders', () => simulate(SEQUENCES / 2, {}));

  it('lose nothing in clones', () => simulate(SEQUENCES / 4, { usesGit: true }));

  it('lose nothing with keys', async () => {
    const keys = await Promise.all([0, 1].map(() => Key.generate()));
    await simulate(SEQUENCES / 4, { usesGit: true, keys });
  });
});
