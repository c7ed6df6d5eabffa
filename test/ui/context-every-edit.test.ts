import { PLACES } from '../support/places';
import { addBranches, makeRandomChanges, showsInStatusBar } from '../support/random-changes';
import { uiTest } from '../support/ui';
import { becomes } from '../support/wait';

describe('the dirty mark and the count', () => {
  uiTest("equal git's after each of 100 random changes", PLACES.sandbox, async (bench, { repo, query }) => {
    addBranches(repo);
    await bench.open(query);
    await becomes(() => bench.itemText('environment'), 'Sandbox');
    await makeRandomChanges(repo, (expected) => showsInStatusBar(bench, expected));
  });
});
