// The public surface. A name may be added to test/fixtures/surface.json, and never taken out.
import assert from 'node:assert/strict';
import { createRequire } from 'node:module';
import path from 'node:path';
import { OPTIONS } from '../../src/cli/arguments';
import { contributes, bin, exports as entryPoints } from '../../package.json';
import pinned from '../fixtures/surface.json';
import { built } from '../support/built';
import { cliInProcess } from '../support/cli';
import { configured, scratch, write } from '../support/environment';
import { ID, handMadeRepository } from '../support/tracking';

function fieldsOf(value, prefix = '') {
  if (Array.isArray(value))
    return [prefix, ...fieldsOf(value[0], `${prefix}[]`).filter((name) => !name.endsWith('[]'))];
  if (typeof value !== 'object' || value === null) return [prefix];
  return Object.entries(value).flatMap(([name, inner]) =>
    fieldsOf(inner, prefix ? `${prefix}.${name}` : name),
  );
}

const json = async (args, env) => JSON.parse((await cliInProcess([...args, '--json'], { env })).stdout);
const withFile = () => write(scratch(), { a: '' });

const SURFACE = {
  exports: () => Object.keys(createRequire(__filename)(built('src/core'))),
  entryPoints: () => [...Object.keys(bin), ...Object.keys(entryPoints)],
  commands: () => contributes.commands.map(({ command }) => command),
  views: () =>
    Object.values(contributes.views)
      .flat()
      .map(({ id }) => id),
  settings: () => Object.keys(contributes.configuration.properties),
  tools: () => contributes.languageModelTools.map(({ name }) => name),
  flags: () =>
    Object.entries(OPTIONS).flatMap(([name, { short }]) => [`--${name}`, ...(short ? [`-${short}`] : [])]),
  snapshot: async () =>
    fieldsOf(
      await json([handMadeRepository({ '.git/MERGE_HEAD': ID })], {
        PATH: '',
        CODER: 'true',
        ...configured({}),
      }),
    ),
  atRisk: async () => fieldsOf((await json(['at-risk', withFile()])).atRisk),
  rescue: async () => fieldsOf(await json(['rescue', withFile(), '-o', path.join(scratch(), 'r')])),
  ciRun: async () => fieldsOf((await json([scratch()], { CI: 'true' })).ciRun),
  safetyCopy: async () => fieldsOf(await json(['rescue', withFile(), '--to', scratch()])),
  history: async () => {
    const kept = scratch();
    await json(['rescue', withFile(), '--to', kept]);
    return fieldsOf((await json(['history', '--all', '--from', kept])).copies[0]);
  },
  status: async () => fieldsOf(await json(['status', withFile()])),
  restore: async () => {
    const { output } = await json(['rescue', withFile(), '-o', path.join(scratch(), 'r')]);
    return fieldsOf(await json(['restore', output, '--into', scratch()]));
  },
};

describe('the public surface', () => {
  for (const [part, read] of Object.entries(SURFACE)) {
    it(`has exactly the pinned ${part}`, async () => assert.deepEqual((await read()).sort(), pinned[part]));
  }
});
