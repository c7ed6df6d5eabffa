import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import Ajv from 'ajv';
import schema from '../../config.schema.json';
import { PlaceTracker } from '../../src/context/place-tracker';
import * as core from '../../src/core';
import { configFiles } from '../../src/place/config/files';
import { readTime } from '../../src/place/config/values';
import { probePlace } from '../../src/place/place';
import { panelHtml } from '../../src/present/panel';
import { cliJson } from '../support/cli';
import { configured, scratch, write } from '../support/environment';
import { letters, sceneOf } from '../support/facts';
import { posixOnly } from '../support/gates';
import { becomes } from '../support/wait';

const at = (name) => path.resolve('/', name);
const SAMPLE = {
  name: 'Acme Workspaces',
  link: 'https://wiki.example.com/ws',
  ephemeral: true,
  persistentPaths: [at('persist')],
  temporaryPaths: [at('persist/scratch')],
  rules: [{ under: at('workspace'), stop: 'kept', rebuild: 'kept', delete: 'lost' }],
  deadline: '2099-01-01T19:00:00Z',
  safetyCopies: { to: at('persist/run-context'), maxSize: '100MB', allow: ['folder'] },
};

function placeWith(machine, { user = {}, settings = {}, env = {} } = {}) {
  const folder = write(scratch(), { 'run-context/config.json': JSON.stringify(user) });
  return probePlace([], {
    env: { ...configured(machine), XDG_CONFIG_HOME: folder, APPDATA: folder, ...env },
    editor: null,
    settings,
  });
}
const fates = (place, ...names) => names.map((name) => letters(place.fateOf(at(name)))).join(' ');

describe('the config file', () => {
  it('describes a machine, fits its schema, and is named as the evidence', () => {
    const place = placeWith(SAMPLE);
    assert.ok(new Ajv({ allowUnionTypes: true }).validate(schema, SAMPLE));
    assert.deepEqual(
      [place.name, place.reason, place.deadline, place.problems],
      ['Acme Workspaces', 'user-config', '2099-01-01T19:00:00.000Z', []],
    );
    assert.equal(
      fates(place, 'persist/a', 'persist/scratch/a', 'workspace/a', 'elsewhere'),
      'kkk lll kkl lll',
    );
    const { confidence, signal } = place.judge(at('persist')).evidence.stop;
    assert.deepEqual([confidence, path.basename(signal)], ['declared', 'config.json']);
  });

  it('reads the same with comments, trailing commas, CRLF and a byte order mark', () => {
    const typed = `\ufeff// Ours\r\n${JSON.stringify(SAMPLE, null, '\t').replace(/\n}$/, ', /* end */\n}').replaceAll('\n', '\r\n')}`;
    const { to, maxSize, include, allow } = placeWith(typed).facts.declared.safetyCopies;
    assert.deepEqual(
      { to, maxSize, include, allow },
      {
        to: { kind: 'folder', where: SAMPLE.safetyCopies.to },
        maxSize: 100e6,
        include: [],
        allow: ['folder'],
      },
    );
  });

  it('reads a fixed word the same with capitals and stray spaces', () => {
    const place = placeWith({
      rules: [{ under: at('workspace'), stop: 'Kept', rebuild: ' kept ', delete: 'LOST' }],
      safetyCopies: { to: 'Computer', allow: ['Computer '] },
    });
    const { to, allow } = place.facts.declared.safetyCopies;
    assert.deepEqual(
      [fates(place, 'workspace'), to.kind, allow, place.problems],
      ['kkl', 'computer', ['computer'], []],
    );
  });

  it('adds lists up, lets the stronger layer win, and cancels or widens nothing', () => {
    const user = {
      name: 'Mine',
      ephemeral: false,
      persistentPaths: [at('mine')],
      deadline: '2099-06-01',
      safetyCopies: { allow: ['folder', 'git'] },
    };
    const place = placeWith(SAMPLE, {
      user,
      settings: { name: 'Set', ephemeral: false, 'safetyCopies.to': 'computer' },
    });
    const { to, allow } = place.facts.declared.safetyCopies;
    assert.deepEqual(
      [place.name, place.reason, place.deadline, to.kind, allow],
      ['Set', 'user-config', '2099-01-01T19:00:00.000Z', 'computer', ['folder']],
    );
    assert.equal(fates(place, 'mine', 'persist'), 'kkk kkk');
    assert.equal(
      placeWith(SAMPLE, { env: { RUN_CONTEXT_DEADLINE: '4000000000' } }).deadline,
      '2096-10-02T07:06:40.000Z',
    );
  });

  const WRONG = [
    [
      { persistentPaths: ['relative'] },
      /Entry 1 of "persistentPaths" in .*config\.json must be an absolute path/,
    ],
    [{ deadline: '2027-02-30' }, /"deadline" in .* must be a real date/],
    [{ link: 'javascript:alert(1)' }, /"link" in .* must be an http or https address/],
    [{ link: 'https://me:secret@example.com' }, /must not hold a user or a password$/],
    [{ ephemeral: 'true' }, /must be true or false/],
    [{ persistantPaths: [] }, /"persistantPaths" in .* is no known key/],
    [
      { rules: [{ under: at('a'), stopp: 'kept' }] },
      /must have "under", and then only stop, rebuild, delete/,
    ],
    [{ rules: [{ under: at('a'), stop: 'safe' }] }, /must be one of kept, lost, unknown/],
    [{ safetyCopies: { maxSize: 'big' } }, /"safetyCopies\.maxSize" in .* must be a size/],
    [{ safetyCopies: 'on' }, /is no object/],
  ];
  for (const [keys, cause] of WRONG) {
    it(`loses only the key, for ${JSON.stringify(keys)}`, () => {
      const { name, problems } = placeWith({ name: 'Acme', ...keys });
      assert.deepEqual([name, problems.length], ['Acme', 1]);
      assert.match(problems[0].message, cause);
    });
  }

  const onlyProblem = (RUN_CONTEXT_CONFIG) =>
    placeWith({}, { env: { RUN_CONTEXT_CONFIG } })
      .problems.map(({ message }) => message)
      .join('\n');
  const fileWith = (content) => path.join(write(scratch(), { file: content }), 'file');

  it('costs one problem when it is huge, broken, in UTF-16, missing or relative', () => {
    assert.match(onlyProblem(fileWith('{}'.padEnd(2 ** 20 + 1))), /^.*larger than 1024 KiB$/);
    assert.match(onlyProblem(fileWith('{\n"name" "x"\n}')), /^.*has a mistake on line 2.*$/);
    assert.match(onlyProblem(fileWith('[]')), /^.*must hold one JSON object$/);
    assert.match(onlyProblem(fileWith(Buffer.from('\ufeff{}', 'utf16le'))), /^.*must be saved as UTF-8$/);
    assert.match(onlyProblem(at('gone.json')), /^.*does not exist, though RUN_CONTEXT_CONFIG names it$/);
    assert.equal(onlyProblem('config.json'), 'RUN_CONTEXT_CONFIG must be an absolute path');
  });

  posixOnly('needs a named pipe')('is not waited for when it is a pipe', () => {
    const pipe = path.join(scratch(), 'pipe');
    execFileSync('mkfifo', [pipe]);
    assert.match(onlyProblem(pipe), /^.*is not a regular file$/);
  });

  it('gives the command and the library one snapshot, and is never taken from a repository', async () => {
    const [folder, env] = [write(scratch(), { 'run-context.json': '{"name":"Theirs"}' }), configured(SAMPLE)];
    const lasting = (snapshot) => ({ ...snapshot, resources: null });
    const fromCommand = await cliJson([folder], { env });
    assert.deepEqual(
      lasting(fromCommand),
      lasting(await core.captureRunContext(folder, { env: { ...process.env, ...env } })),
    );
    assert.equal(fromCommand.place.label, 'Acme Workspaces');
  });

  it('is looked for in the usual places of Windows', () => {
    const folders = { ProgramData: at('data'), APPDATA: at('roaming') };
    const files = configFiles((name) => folders[name], { home: at('home'), platform: 'win32' });
    assert.deepEqual(
      files.map((file) => file.path),
      [at('data/run-context.json'), at('roaming/run-context/config.json')],
    );
  });

  it('is named in the panel as the place to switch ephemeral mode off', () => {
    const place = placeWith(SAMPLE);
    assert.match(panelHtml({ ...sceneOf(), place }, '', ''), /take "ephemeral" out of <code>.*config\.json/);
  });

  it('applies when it is made, edited or removed', async () => {
    const folder = scratch();
    let place;
    const inputs = {
      roots: [],
      place: { env: { XDG_CONFIG_HOME: folder, APPDATA: folder }, editor: null, settings: {} },
      git: { trusted: false, env: {} },
    };
    const tracker = new PlaceTracker(
      () => inputs,
      (probed) => (place = probed),
    );
    try {
      await tracker.refresh();
      for (const name of ['One', 'Two']) {
        write(folder, { 'run-context/config.json': JSON.stringify({ name }) });
        await becomes(() => place.name, name);
      }
      fs.rmSync(path.join(folder, 'run-context/config.json'));
      await becomes(() => place.facts.declared.name, undefined);
    } finally {
      tracker.dispose();
    }
  });
});

describe('a time of day', () => {
  it('is its next local occurrence', () => {
    const noon = new Date(2027, 0, 15, 12).getTime();
    assert.deepEqual(
      ['19:00', '9:30'].map((text) => readTime(text, noon)),
      [new Date(2027, 0, 15, 19), new Date(2027, 0, 16, 9, 30)].map(Number),
    );
  });
});
