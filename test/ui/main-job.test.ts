// The packaged extension's main job. This file is part of `npm test`, so it stays short.
import assert from 'node:assert/strict';
import { xxhash3 } from 'hash-wasm';
import { write } from '../support/environment';
import { git } from '../support/git';
import { PLACES } from '../support/places';
import { uiTest } from '../support/ui';
import { becomes } from '../support/wait';

const settings = { 'git.enabled': false, 'files.watcherExclude': { '**/.git/**': true } };

async function followsChangesFromOutside(bench, repo) {
  const shows = (position) =>
    becomes(
      () => bench.itemText('repository'),
      `widget · ${position} · ${git.run(repo, 'rev-parse', '--short=7', 'HEAD')}`,
    );
  await shows('main');
  assert.match(await bench.item('repository').getAttribute('aria-label'), /widget, main, clean/);
  git.run(repo, 'switch', '-qc', 'feature/x');
  await shows('feature/x');
  write(repo, { 'src/index.js': 'edited\n' });
  await shows('feature/x*');
  git.run(repo, 'commit', '-qam', 'edit');
  await shows('feature/x');
  await bench.page.evaluate("document.hasFocus = () => false; window.dispatchEvent(new Event('blur'))");
  git.run(repo, 'switch', '-q', '--detach', 'main');
  await shows('detached');
  assert.deepEqual(
    [await bench.itemText('environment'), await bench.notification('Run Context').count()],
    [null, 0],
  );
  await bench.page.evaluate("delete document.hasFocus; window.dispatchEvent(new Event('focus'))");
}

async function copiesFields(bench) {
  await bench.command('Run Context: Copy Workspace ID');
  await becomes(() => bench.clipboard(), await xxhash3('git.example.com/acme/widget'));
  await bench.command('Run Context: Show Run Context');
  await bench.pick('Workspace');
  await becomes(() => bench.clipboard(), 'widget');
}

async function turnsEphemeralWithTheSetting(bench) {
  await bench.showOnly('Capabilities');
  await becomes(
    async () => (await bench.rows('Capabilities')).join(),
    /^Persistent disk: yes · no sign of loss,Browser: yes.*,Lifetime: persistent.*,Background jobs: yes.*,Temp folder: yes.*,Network: yes.*,CPU: .*,Memory: .*,Free disk: /,
  );
  await bench.showOnly('Ephemeral Mode', 'Capabilities');
  await becomes(
    () => bench.panelText(),
    /Nothing suggests that files here are temporary.*It is off, because/,
  );
  bench.configure({ 'runContext.ephemeral': true });
  await becomes(() => bench.panelText(), /Files here are lost.*It is on, because.*runContext\.ephemeral/);
  await becomes(async () => (await bench.rows('Capabilities'))[0], 'Persistent disk: no · temporary place');
  await becomes(() => bench.itemText('environment'), 'Temporary · 1 at risk');
  bench.configure({ 'runContext.ephemeral': false });
  await becomes(() => bench.itemText('environment'), null);
}

describe('the main job', () => {
  uiTest(
    'one quiet item follows changes from outside, the commands copy, and the sidebar turns ephemeral with the setting',
    PLACES.laptop,
    async (bench, { repo, query }) => {
      await bench.open(query, { settings });
      await followsChangesFromOutside(bench, repo);
      await copiesFields(bench);
      await turnsEphemeralWithTheSetting(bench);
    },
  );
});
