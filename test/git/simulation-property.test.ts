import { MACHINE_ENV } from '../../scripts/lib/tools';
import { Key } from '../../src/safety/store/key';
import { simulate } from '../support/simulation';
import { prepared } from '../support/tools';

const RUNS = Number(MACHINE_ENV.SEQUENCES ?? (prepared.stress ? 600 : 120));

describe('owners, checkouts and writers that edit, wipe, restore and die', function () {
  this.timeout(0);
  it('lose nothing that was called copied, and get their own work back', () => simulate(RUNS));

  it('do the same with keys', async () => {
    const keys = await Promise.all([0, 1].map(async () => Key.parse(await Key.generate(), 'It')));
    await simulate(RUNS / 8, keys);
  });
});
