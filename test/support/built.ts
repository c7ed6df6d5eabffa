import path from 'node:path';
import { bundle } from '../../scripts/lib/build';
import { PROJECT } from '../../scripts/lib/tools';
import { scratch } from './environment';
import { prepared } from './tools';

const scripts = new Map();

/** A source file such as `src/cli` as one script, bundled now, for a test that starts a process. */
export function built(source) {
  if (prepared.dist) return path.join(prepared.dist, `${path.basename(source)}.js`);
  if (!scripts.has(source)) {
    const folder = scratch('built');
    bundle([`${source}.ts`], folder);
    scripts.set(source, path.join(folder, `${path.basename(source)}.js`));
  }
  return scripts.get(source);
}

export const sourceOf = (source) => path.join(PROJECT, `${source}.ts`);

/** Node's arguments for a process that loads the source itself, so that its lines count as covered. */
export const fromSource = () => [
  '-r',
  require.resolve('tsx/cjs'),
  '-r',
  sourceOf('test/support/source-loader'),
];
