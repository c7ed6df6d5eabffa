// Compiles src/ where tsx won't do. Its output ends in dead code, which coverage reads as a missed line,
// and it leaves `import()` to Node, which can't load TypeScript.
import fs from 'node:fs';
import path from 'node:path';
import { transformSync } from 'esbuild';
import { PROJECT } from '../../scripts/lib/tools';

const loadWithTsx = require.extensions['.ts'];
const AS_COMMONJS = { loader: 'ts', format: 'cjs', target: 'node20', sourcemap: 'inline' };

require.extensions['.ts'] = (module, file) => {
  if (!file.startsWith(path.join(PROJECT, 'src'))) return loadWithTsx(module, file);
  const source = fs.readFileSync(file, 'utf8');
  const importsSource = source.includes("import('.");
  if (!process.env.NODE_V8_COVERAGE && !importsSource) return loadWithTsx(module, file);
  // The cipher is left to Node's own `import()`, since it is several times slower as CommonJS.
  const options = { ...AS_COMMONJS, sourcefile: file, supported: { 'dynamic-import': !importsSource } };
  return module._compile(transformSync(source, options).code, file);
};
