import fc from 'fast-check';
import { posixOnly } from '../support/gates';
import { killRound, randomRound } from '../support/kill';

const withSignals = posixOnly('needs SIGKILL and a shell');

describe('a machine that is killed under --watch', function () {
  this.timeout(600_000);
  for (const [kind, moment, numRuns] of [
    ['folder', undefined, 3],
    ['git', undefined, 2],
    ['folder', 'a new base', 1],
    ['folder', 'pruning', 1],
  ]) {
    withSignals(`during ${moment ?? 'work'} comes back from a ${kind} as it really was`, () =>
      fc.assert(
        fc.asyncProperty(randomRound, async (round) => void (await killRound(kind, round, moment))),
        { numRuns, endOnFailure: true },
      ),
    );
  }
});
