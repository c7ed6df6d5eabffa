import { scratch, withVariables } from '../support/environment';
import { git as systemGit, newGit } from '../support/git';
import { checkLayout, testFor } from '../support/layout-check';
import { LAYOUTS, buildLayout } from '../support/layouts';

const gits = [...new Set([systemGit, newGit()])];

for (const git of gits) {
  describe(`layouts, against git ${git.version} and then with no git`, () => {
    for (const [name, [, traits = {}]] of Object.entries(LAYOUTS)) {
      // An older git can't make some layouts; the newer one covers them.
      if (traits.since && !git.atLeast(traits.since) && git !== gits.at(-1)) continue;
      testFor(traits, git)(name, async () => {
        const layout = buildLayout(git, name, scratch(name));
        await git.onPath(() => checkLayout(layout, traits, { hasGit: true }));
        await withVariables({ PATH: '' }, () => checkLayout(layout, traits, { hasGit: false }));
      });
    }
  });
}
