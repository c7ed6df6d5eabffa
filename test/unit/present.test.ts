import assert from 'node:assert/strict';
import { assessExposure } from '../../src/at-risk/exposure';
import { composeWithoutFolder } from '../../src/context/compose';
import { atRiskSummary, describeItem, GROUP_LABELS, holdReason } from '../../src/present/at-risk';
import { capabilityRows, resourceRows } from '../../src/present/capability-rows';
import { environmentItem } from '../../src/present/environment-item';
import { copiesText } from '../../src/present/headline';
import { panelHtml } from '../../src/present/panel';
import { jsonReport, markdownReport } from '../../src/present/report';
import { DEFAULT_FORMAT, repositoryItem } from '../../src/present/repository-item';
import { gapLabel } from '../../src/present/history';
import { localTime, timeLeft } from '../../src/present/words';
import { withoutLinks } from '../../src/system/text';
import { inUtc, withVariables } from '../support/environment';
import { LAYER, NOW, mount, placeOf, sceneOf, snapshotOf } from '../support/facts';

const EXTRAS = { versions: { extension: '1.2.3', editor: 'Code 1.99' } };
const SANDBOX = { env: { CLAUDE_CODE_REMOTE: 'true' } };
const CODESPACE = { env: { CODESPACES: 'true' }, workspace: '/workspaces/widget' };
const off = { branch: null, branchSource: null };

describe('the repository item', () => {
  const ROWS = {
    'widget · main · 1a2b3c4': {},
    'widget · main* · 1a2b3c4': { dirty: true },
    'widget · main? · 1a2b3c4': { dirty: null },
    'widget · detached · 1a2b3c4': { ...off, head: 'detached' },
    'widget · no branch · 1a2b3c4': off,
    'widget · topic (rebasing)* · 1a2b3c4': {
      ...off,
      head: 'detached',
      dirty: true,
      operation: { kind: 'rebase', branch: 'topic' },
    },
    'widget · main · no commits': { commitSha: null, head: 'unborn' },
    'widget · main? · commit unknown': { commitSha: null, head: 'unknown', dirty: null },
    'widget · branch unknown': { ...off, commitSha: null, head: 'unknown', dirty: null },
    'widget · no repository': { ...off, commitSha: null, head: 'no-repository', dirty: null },
    'widget · feature/long-lon…g-long-long-end · 1a2b3c4': { branch: `feature/${'long-'.repeat(20)}end` },
    'widget · \\$(alert)${commit} · 1a2b3c4': { branch: '$(alert)${commit}' },
    'widget · a\\u202eb · 1a2b3c4': { branch: 'a\u202eb' },
  };
  for (const [text, git] of Object.entries(ROWS))
    it(text, () => assert.equal(repositoryItem(snapshotOf({ git }), DEFAULT_FORMAT).text, text));

  it('follows a format, and never goes blank', () => {
    assert.equal(
      repositoryItem(snapshotOf(), '$(git-branch) ${branch}@${id} ${nope}').text,
      '$(git-branch) main@71379b8785207db3 ${nope}',
    );
    assert.equal(repositoryItem(snapshotOf(), ' ').text, 'widget · main · 1a2b3c4');
  });

  it('has a tooltip in which a name is no link, and which says when watching failed', () => {
    const problems = [{ field: 'watch', message: 'No watches left' }];
    const { tooltip, spoken } = repositoryItem(
      snapshotOf({ git: { branch: '[x](command:y)', branchSource: 'ci', dirty: null }, problems }),
      DEFAULT_FORMAT,
    );
    assert.ok(tooltip.includes('\\[x\\]\\(command:y\\) \\(named by CI'));
    assert.match(tooltip, /No watches left/);
    assert.match(spoken, /changes unknown/);
    assert.doesNotMatch(withoutLinks('[x](command:y)'), /\]\(/);
  });
});

describe('the environment item', () => {
  const atRisk = (count, isComplete = true) => ({
    alarm: { count, doomed: count, isComplete, losesIgnored: true },
  });
  const copying = (state, uncopied = null) => ({
    ...atRisk(3),
    copies: { state, label: '/persist', problem: 'It is full', copiedAt: NOW, uncopied },
  });
  const endsIn = (minutes) => ({
    env: { SLURM_JOB_ID: '1', SLURM_JOB_END_TIME: String(NOW / 1000 + minutes * 60) },
  });
  const LOSS = { at: NOW, files: { a: null, b: null }, tips: [], editors: [] };
  const waitingTurn = { ...copying('pending'), copies: { ...copying('pending').copies, dueInSeconds: 45 } };
  const ROWS = [
    [undefined, {}],
    [undefined, { unwritable: ['home'] }],
    ['$(history) Temporary', { env: { OX_EPHEMERAL: '1' } }],
    [
      '$(warning) Sandbox · 3 at risk · 42m warning',
      { ...SANDBOX, settings: { deadline: NOW / 1000 + 42 * 60 } },
      atRisk(3),
    ],
    ['$(warning) Sandbox · 3+ at risk warning', SANDBOX, atRisk(3, false)],
    ['$(history) Sandbox · ? at risk', SANDBOX, atRisk(0, false)],
    ['$(history) Codespace', CODESPACE],
    ['$(history) Container', { files: ['/.dockerenv'], mounts: [LAYER] }],
    ['$(watch) Slurm job · 2h', endsIn(125)],
    [
      '$(warning) Slurm job · 2 at risk · 2h warning',
      endsIn(125),
      { alarm: { count: 2, doomed: 0, mayEndWithPlace: true, isComplete: true } },
    ],
    [
      '$(watch) Slurm job · 2 at risk · 2h',
      endsIn(125),
      { alarm: { count: 2, doomed: 0, isComplete: true } },
    ],
    ['$(watch) Slurm job · 3d', endsIn(4320)],
    ['$(watch) Slurm job · 10m error', endsIn(10)],
    ['$(watch) Temporary', { mounts: [mount('/', 'tmpfs')], settings: { persistentPaths: ['/'] } }],
    ['$(history) \\$(bug)', { settings: { ephemeral: true, name: '$(bug)' } }],
    ['$(history) Sandbox · copying', SANDBOX, copying('pending')],
    ['$(check) Sandbox · copied 07:00', SANDBOX, copying('current', 0)],
    ['$(warning) Sandbox · 1 at risk warning', SANDBOX, copying('current', 1)],
    ...['slow', 'temporary'].map((state) => [
      '$(warning) Sandbox · 3 at risk warning',
      SANDBOX,
      copying(state),
    ]),
    ['$(error) Sandbox · copies failing warning', SANDBOX, copying('failed')],
    ['$(error) copies failing warning', {}, { ...copying('failed'), alarm: null }],
    ['$(warning) no copy warning', {}, { ...copying('temporary'), alarm: null }],
    ['$(discard) 2 files lost warning', {}, { history: { loss: LOSS } }],
    ['$(error) copies failing warning', {}, { ...copying('failed'), history: { loss: LOSS } }],
    ['$(history) Sandbox · next copy in 45s', SANDBOX, waitingTurn],
    ['$(cloud-download) work to restore', {}, { history: { waiting: 2 } }],
  ];
  for (const [text, row, shown] of ROWS) {
    it(text ?? `is hidden for ${JSON.stringify(row)}`, async () => {
      const item = await inUtc(() => environmentItem(sceneOf(row, shown)));
      assert.equal(item ? [item.text, item.colour ?? []].flat().join(' ') : undefined, text);
    });
  }

  it('says how long a copy waits, and that a key is missing', () => {
    const locked = { copies: { ...copying('failed').copies, needsKey: true } };
    assert.match(copiesText(waitingTurn), /^The next copy goes to .* in 45 seconds\.$/);
    assert.match(copiesText(locked), /until this machine has your key/);
    assert.match(
      panelHtml(sceneOf(SANDBOX, locked), '', ''),
      /role="button" href="command:runContext.enterKey"/,
    );
  });

  it('names a time by the local day, and names the zone only where it is UTC', async () => {
    const times = () =>
      [-32, -8, 0, 12, 18].map((hours) => localTime(NOW + hours * 3_600_000, NOW)).join(', ');
    assert.deepEqual(
      [await inUtc(times), await withVariables({ TZ: 'Asia/Tokyo' }, times)],
      [
        '2027-01-13 23:00 UTC, yesterday 23:00 UTC, today 07:00 UTC, today 19:00 UTC, tomorrow 01:00 UTC',
        'yesterday 08:00, today 08:00, today 16:00, tomorrow 04:00, tomorrow 10:00',
      ],
    );
  });

  it('has words for times, for failing copies and for gaps', () => {
    assert.deepEqual([0, 125, 4320].map(timeLeft), ['time is up', '2 h 5 min left', '3 days left']);
    assert.deepEqual(
      [copiesText(copying('failed')), gapLabel({ kind: 'too-big' })],
      ['Safety copies are failing: It is full.', 'not copied: too big'],
    );
  });
});

describe('the capability rows', () => {
  it('come in order, say their scope, and do not look good while home is lost on rebuild', () => {
    const rows = capabilityRows(sceneOf(CODESPACE));
    assert.deepEqual(
      rows.map(({ label }) => label),
      ['Persistent disk', 'Browser', 'Lifetime', 'Background jobs', 'Temp folder', 'Network'],
    );
    assert.deepEqual(
      [rows[0].value, rows[0].brief, rows[0].mood],
      ['only until it is rebuilt', undefined, 'limited'],
    );
  });

  it('name what ends the place', () => {
    const job = { env: { SLURM_JOB_ID: '1', SLURM_JOB_END_TIME: String(NOW / 1000 + 720) } };
    const lifetimes = [job, CODESPACE, SANDBOX, {}].map((row) => capabilityRows(sceneOf(row))[2]);
    assert.deepEqual(
      lifetimes.map(({ value, brief, mood }) => [value, brief, mood]),
      [
        ['12m left', 'SLURM_JOB_END_TIME', 'limited'],
        ['stops if idle, deleted if unused', undefined, 'limited'],
        ['hours', 'until the session ends', 'limited'],
        ['persistent', 'no limit seen', 'good'],
      ],
    );
    assert.match(lifetimes[1].sentence, /30 idle min.*deleted after 30 unused days.*told "persistent"/);
  });

  it("show a limit beside the host's figure, and an unreadable one as unknown", () => {
    const snapshot = snapshotOf({
      resources: { cpu: { host: 8, limit: 1.5 }, diskFree: null },
      problems: [{ field: 'resources.memory.limit', message: 'malformed' }],
    });
    assert.deepEqual(
      resourceRows(snapshot).map(({ value, brief }) => [value, brief].join()),
      ['1.5 cores,host has 8 cores', 'unknown,host has 16 GiB', 'unknown,'],
    );
  });
});

describe('the panel', () => {
  const html = (row, shown = {}) => panelHtml(sceneOf(row, shown), 'panel.css', 'https://host');

  it('lists the reasons that are on above the grid, folds the others away, and says how each goes off', () => {
    const page = html({ env: { OX_EPHEMERAL: '1', DEVIN_TASK_ID: '1' }, settings: { ephemeral: true } });
    const namesIn = (part) => part.match(/(?<=<code title="[^"]*">\()[^)]*/g);
    assert.deepEqual(page.split('<table').map(namesIn), [
      ['OX_EPHEMERAL', 'DEVIN_TASK_ID', 'runContext.ephemeral'],
      ['CLAUDE_CODE_REMOTE'],
    ]);
    assert.match(page, /DEVIN_TASK_ID<\/code> comes from the place itself/);
    assert.match(
      html({ env: { OX_EPHEMERAL: '1' }, settings: { ephemeral: true } }),
      /unset <code>OX_EPHEMERAL.*clear <a/,
    );
  });

  it('says why the mode is off where files are lost all the same', () => {
    const rows = [
      CODESPACE,
      { env: { GITHUB_ACTIONS: 'true', RUNNER_ENVIRONMENT: 'github-hosted' } },
      { settings: { temporaryPaths: ['~/widget/data'] } },
      { mounts: [mount('/', 'tmpfs')] },
    ];
    assert.deepEqual(
      rows.map((row) => /It is off, because (.*?)\./.exec(html(row))[1]),
      [
        'a stop keeps your files',
        'tools can use the disk until the job ends',
        'only some folders are temporary',
        'tools can use the disk until this place stops',
      ],
    );
  });

  it('never calls an unknown place safe', () => {
    assert.match(html({}), /Nothing suggests.*off, because nothing marks/s);
    assert.match(html({ env: { CODER: 'true' } }), /<h1[^>]*>Files here may be lost/);
  });

  it('has one button, which follows the safety copies', () => {
    const buttons = (page) => page.match(/(?<=role="button"[^>]*>)[^<]*/g);
    assert.deepEqual(
      [undefined, 'current', 'failed'].map((state) =>
        buttons(html(SANDBOX, { copies: state && { state, label: '/persist' } })),
      ),
      [['Turn On Safety Copies'], ['Show Safety Copies'], ['Copy Elsewhere…']],
    );
  });

  it('keeps a path and a name as text, under a policy that allows no script', () => {
    const page = html({
      workspace: '/<script>"x',
      env: { SLURM_JOB_END_TIME: 'soon' },
      settings: { name: '<script>' },
    });
    assert.doesNotMatch(page, /<script|script-src|unsafe/);
    assert.match(page, /default-src 'none'.*No valid time.*<table/s);
  });

  it('works with no folder', () => {
    const row = { ...SANDBOX, workspace: '' };
    const snapshot = composeWithoutFolder('', 'no folder', 'No folder is open', placeOf(row).describe(''));
    assert.match(html(row, { snapshot }), /Files here are lost/);
  });
});

describe('a report', () => {
  it('has no hostname and no path', () => {
    const messages = [
      "git failed: dubious ownership in '/home/alice/w'",
      'open /mnt/c/Users/Alice Smith/x failed',
      'at C:\\Users\\alice\\x',
      'on alices-laptop.',
      "/home/alice/o'smith/.git/HEAD is not a regular file",
    ];
    const row = {
      home: '/home/alice',
      workspace: '/home/alice',
      temp: '/run/user/alice',
      identity: { name: 'alice', source: null, id: null },
    };
    const scene = sceneOf({
      ...row,
      settings: { persistentPaths: ['home/alice/typo'] },
      problems: messages.map((message) => ({ field: 'git.dirty', message })),
    });
    for (const report of [jsonReport, markdownReport]) {
      assert.doesNotMatch(report(scene, EXTRAS), /alice|smith/i);
      assert.match(
        report(scene, EXTRAS),
        /dubious ownership.*is not a regular file.*persistentPaths must be an absolute path/s,
      );
    }
  });

  it('works on a machine with no hostname', () => {
    const scene = sceneOf({ problems: [{ field: 'git.dirty', message: 'why' }], host: { host: null } });
    assert.equal(JSON.parse(jsonReport(scene, EXTRAS)).problems[0].message, 'why');
  });

  it('reads well unrendered, keeps a name as text, and has the versions', () => {
    const report = markdownReport(sceneOf({ git: { branch: 'a|<b>@all' } }), EXTRAS);
    assert.match(report, /^- Branch: `a\|<b>@all`$.*^- Extension: 1\.2\.3\n- Editor: Code 1\.99$/ms);
    assert.doesNotMatch(report, /\\/);
  });
});

describe('the words for work at risk', () => {
  const place = placeOf(CODESPACE);
  const EMPTY = {
    path: CODESPACE.workspace,
    files: [],
    ignored: [],
    data: [],
    stashes: [],
    commits: [],
    probablyPushed: [],
  };
  const summary = (site, problems = [], standing = {}) =>
    atRiskSummary(assessExposure({ sites: [{ ...EMPTY, ...site }], problems }, place), place, standing);

  it('say which event loses it, going by where each part is stored', () => {
    const site = {
      git: { repository: { commonDir: '/home/dev/main.git' } },
      files: [{ state: 'modified' }],
      commits: [{}],
    };
    assert.equal(summary(site), '2 at risk: 1 of them lost when this place is rebuilt.');
    assert.deepEqual(
      [0, 1].map((uncopied) => summary(site, [], { uncopied })),
      ['2 not pushed.', '1 at risk: in no safety copy.'],
    );
  });

  it('do not call a commit unpushed when its only remote is lost too', () => {
    const withRemotes = (...lost) => ({
      git: { repository: { commonDir: '/tmp/w.git' }, remotes: lost.map((isLost) => ({ isLost })) },
      commits: [{ source: 'main' }],
    });
    const exposureOf = (site) => assessExposure({ sites: [{ ...EMPTY, ...site }], problems: [] }, place);
    assert.deepEqual(
      [withRemotes(true), withRemotes(true, false), withRemotes()].map(
        (site) => GROUP_LABELS[exposureOf(site).groups[0].kind],
      ),
      ['Commits whose remote is lost too', 'Unpushed commits', 'Unpushed commits'],
    );
    assert.equal(summary(withRemotes(true), [], { uncopied: 0 }), '1 on no remote that lasts.');
    assert.match(holdReason(exposureOf(withRemotes(true)), place), /only remote is lost/);
  });

  it('never say "nothing" when they cannot tell', () => {
    assert.match(summary({}), /^Nothing is at risk.*last fetch/);
    assert.deepEqual(
      [summary({}, ['x']), summary({}, [], { isPending: true })],
      ["Can't tell what is at risk.", 'Checking…'],
    );
    assert.match(summary({}, ['x'], { unsaved: 2 }), /^2 at risk.*there may be more/);
  });

  it('describe a commit and a stash, with the checkout when there are several', () => {
    const item = { site: { path: '/src/widget' }, commit: { id: '1a2b3c4d', subject: '', source: 'main' } };
    assert.deepEqual(describeItem(item, { scan: { sites: [{}, {}] } }), {
      label: '(no message)',
      detail: '1a2b3c4 · main · widget',
    });
    assert.equal(describeItem({ ...item, isStash: true }, { scan: { sites: [{}] } }).detail, 'main');
  });
});
