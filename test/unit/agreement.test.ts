// Every surface is drawn for random places, and read back as a person would read it.
import assert from 'node:assert/strict';
import fc from 'fast-check';
import { assessExposure } from '../../src/at-risk/exposure';
import { VENUES } from '../../src/place/venues/detect';
import { atRiskSummary } from '../../src/present/at-risk';
import { capabilityRows } from '../../src/present/capability-rows';
import { environmentItem } from '../../src/present/environment-item';
import { placeFields } from '../../src/present/fields';
import { panelHtml } from '../../src/present/panel';
import { markdownReport } from '../../src/present/report';
import { painter, snapshotText } from '../../src/present/terminal';
import { DISK, LAYER, NOW, mount, sceneOf } from '../support/facts';

const markers = VENUES.flatMap(({ markers }) => markers).filter(({ variable, file }) => variable || file);
const FOLDERS = ['/home/dev/widget', '/workspaces/widget', '/workspace/w', '/tmp/w'];
const someFolders = fc.subarray([...FOLDERS, '~', '/'], { maxLength: 1 });

const randomPlace = fc
  .record({
    markers: fc.subarray(markers, { maxLength: 2 }),
    overrides: fc.subarray(
      [
        ['OX_EPHEMERAL', '1'],
        ['OX_PERSIST_DISK', '0'],
        ['RUNNER_ENVIRONMENT', 'github-hosted'],
      ],
      { maxLength: 1 },
    ),
    settings: fc.record({
      ephemeral: fc.constantFrom(false, false, true),
      persistentPaths: someFolders,
      temporaryPaths: someFolders,
    }),
    deadline: fc.constantFrom(undefined, NOW / 1000 - 60, NOW / 1000 + 300, NOW / 1000 + 7200),
    workspace: fc.constantFrom(...FOLDERS),
    mounts: fc.constantFrom([DISK], [LAYER], [DISK, mount('/home', 'nfs4')], [LAYER, mount('/tmp', 'tmpfs')]),
  })
  .map(({ markers, overrides, settings, deadline, ...row }) => ({
    ...row,
    settings: { ...settings, deadline },
    files: markers.flatMap(({ file, withFile }) => [file, withFile]),
    env: Object.fromEntries([
      ...markers.flatMap((marker) => [
        [marker.variable, marker.equals ?? 'true'],
        [marker.with, 'true'],
      ]),
      ...overrides,
    ]),
  }));

const textOf = (html) =>
  html
    .replace(/<[^>]*>/g, ' ')
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))
    .replace(/\s+/g, ' ');

function surfacesOf(scene) {
  const html = panelHtml(scene, '', '');
  const [workspace, home] = [...html.matchAll(/<th scope="row".*?<\/tr>/g)].map(([row]) =>
    [...row.matchAll(/aria-label="(\w+)"/g)].map(([, fate]) => fate),
  );
  const site = {
    path: scene.root,
    files: [{ state: 'modified' }],
    ignored: [],
    data: [],
    stashes: [],
    commits: [],
    probablyPushed: [],
  };
  return {
    html,
    grid: { workspace, home },
    headline: textOf(/<h1.*?<\/h1>/.exec(html)[0]).trim(),
    item: environmentItem(scene),
    rows: Object.fromEntries(capabilityRows(scene).map((row) => [row.key, row])),
    field: placeFields(scene).find(({ key }) => key === 'workspace').value,
    atRisk: atRiskSummary(assessExposure({ sites: [site], problems: [] }, scene.place), scene.place),
    others: [
      snapshotText(scene, false, painter(false)),
      markdownReport(scene, { versions: { extension: '1', editor: '1' } }),
    ],
  };
}

describe('the surfaces of any place', () => {
  const holds = (check) => () =>
    fc.assert(
      fc.property(randomPlace, (row) => check(surfacesOf(sceneOf(row)), sceneOf(row))),
      { numRuns: 600 },
    );

  it(
    'agree with the grid on what is lost, and when',
    holds(({ grid, headline, item, field, atRisk, others }, { place }) => {
      const lossOf = ([stop, rebuild]) => (stop === 'lost' ? 'stop' : rebuild === 'lost' ? 'rebuild' : null);
      const [event, homeEvent] = [lossOf(grid.workspace), lossOf(grid.home)];
      for (const text of [field, atRisk])
        assert.equal(
          /(?<!may be )lost when (.*?)\.?$/.exec(text)?.[1] ?? null,
          event && place.clause(event),
          text,
        );
      if (event) assert.equal(headline, `Files here are lost when ${place.clause(event)}.`);
      else if (homeEvent) assert.equal(headline, `Your home folder is lost when ${place.clause(homeEvent)}.`);
      else
        assert.doesNotMatch(
          headline,
          grid.workspace[0] === 'kept' ? /lost/ : /are lost|kept|Nothing suggests/,
        );
      assert.ok(item || !(event ?? homeEvent));
      for (const text of [...others, item?.tooltip ?? headline]) assert.ok(text.includes(headline), text);
    }),
  );

  it(
    'name every reason that is on',
    holds(({ html, item, others }, scene) => {
      const inSight = textOf(html.split('<table')[0]);
      const mode = placeFields(scene).find(({ key }) => key === 'ephemeral').note;
      for (const { signal } of scene.place.reasons.filter(({ active }) => active))
        for (const text of [inSight, item.tooltip.replaceAll('\\', ''), mode, ...others])
          assert.ok(text.includes(signal === 'user-config' ? 'runContext.ephemeral' : signal), text);
    }),
  );

  it(
    'give each capability a scope that fits the grid and the clock',
    holds(({ grid, rows, item }, { minutesLeft }) => {
      const { persistDisk, envLifetime, daemonViable } = rows;
      if (/files here are lost/.test(persistDisk.sentence)) assert.equal(grid.workspace[0], 'lost');
      if (persistDisk.mood === 'good')
        assert.ok(![...grid.workspace.slice(0, 2), ...grid.home.slice(0, 2)].includes('lost'));
      if (grid.home[0] !== 'kept') assert.notEqual(persistDisk.value, 'yes');
      for (const { mood, value, brief } of Object.values(rows))
        if (mood === 'good') assert.doesNotMatch(`${value} ${brief}`, /may not|until|only for/);
      if (minutesLeft === 0)
        assert.deepEqual(
          [envLifetime.value, daemonViable.mood, /ended$/.test(item.text)],
          ['time is up', 'bad', true],
        );
      assert.equal(item?.colour === 'error', minutesLeft !== null && minutesLeft <= 10);
    }),
  );

  it(
    'are short, and free of our working words',
    holds(({ html, item, rows }) => {
      assert.ok(textOf(html.replace(/<\/summary>.*?<\/details>/g, '')).split(' ').length <= 120);
      const everything = [
        textOf(html),
        item?.tooltip,
        ...Object.values(rows).flatMap(({ brief, sentence }) => [brief, sentence]),
      ].join(' ');
      assert.doesNotMatch(
        everything,
        /second-hand|user-config|\(documented\)|\b(venue|salt|decides|undefined|null)\b/i,
      );
      assert.ok(!/no setting cancels/.test(everything) || !/To switch ephemeral mode off/.test(everything));
    }),
  );
});
