// Usage: npm run bench [-- name ...]. Prints the figures in docs/performance.md. Needs Linux.
import '../test/support/setup';
import os from 'node:os';
import { build } from '../scripts/lib/build';
import { script } from '../scripts/lib/tools';
import * as destinations from './destinations';
import * as editor from './editor';
import * as editorWork from './editor-work';
import * as history from './history';
import * as quiet from './quiet';
import * as rescue from './rescue';
import * as safety from './safety';
import * as store from './store';
import * as watching from './watching';

script(async () => {
  const benchmarks = {
    ...editor,
    ...editorWork,
    ...watching,
    ...quiet,
    ...history,
    ...store,
    ...safety,
    ...destinations,
    ...rescue,
  };
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(benchmarks);
  const unknown = names.find((name) => !benchmarks[name]);
  if (unknown)
    throw new Error(`There is no benchmark "${unknown}". They are ${Object.keys(benchmarks).join(', ')}.`);

  await build();
  console.log(`\n${os.cpus().length} cores of ${os.cpus()[0].model}, Node ${process.versions.node}\n`);
  console.log('| Measure | Run Context | Beside | Target | Result |\n| --- | --- | --- | --- | --- |');
  for (const name of names) await benchmarks[name]();
});
