import { chmodSync, cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { buildSync, transformSync } from 'esbuild';
import { PROJECT } from './tools';

const FOR_NODE = {
  absWorkingDir: PROJECT,
  platform: 'node',
  target: 'node20',
  format: 'cjs',
  logLevel: 'warning',
} as const;

/** Bundles each of `sources` into one script of the same name in `outdir`. */
export function bundle(sources, outdir, options = {}) {
  return buildSync({
    ...FOR_NODE,
    entryPoints: sources,
    outdir,
    bundle: true,
    metafile: true,
    external: ['vscode'],
    // The CommonJS build of jsonc-parser loads its parts in a way that a bundler can't follow.
    alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
    ...options,
  });
}

/**
 * Splits the command into cli.js and parts in cli/, so that a run loads only what it needs. esbuild splits only
 * ES modules, whose loader starts slowly in Node, so each part is then turned into CommonJS.
 */
export function bundleCommand(dist, debug = false) {
  const style = { minify: !debug, sourcemap: debug && 'inline' };
  const split = { format: 'esm', splitting: true, chunkNames: 'cli/[name]-[hash]', write: false };
  const { outputFiles, metafile } = bundle(['src/cli.ts'], dist, { ...style, ...split });
  const asCommonJs = { ...style, format: 'cjs', supported: { 'dynamic-import': false } };
  mkdirSync(join(dist, 'cli'), { recursive: true });
  for (const { path, text } of outputFiles) writeFileSync(path, transformSync(text, asCommonJs).code);
  chmodSync(join(dist, 'cli.js'), 0o755);
  return metafile;
}

/** The licences of bundled packages ask that their notices travel with the code. */
function writeNotices(metafiles, dist) {
  const packages = new Set(
    metafiles
      .flatMap(({ inputs }) => Object.keys(inputs))
      .flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []),
  );
  const notices = [...packages].sort().map((name) => {
    const folder = join(PROJECT, name);
    const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${basename(folder)}\n\n${readFileSync(join(folder, licence), 'utf8')}`;
  });
  writeFileSync(join(dist, 'NOTICES.txt'), notices.join('\n\n----\n\n'));
}

/** Writes only the declarations that the library's own reach, so that users need no other types. */
async function writeTypes(dist) {
  const { default: ts } = await import('typescript');
  const emitted = new Set();
  const emit = (module) => {
    if (emitted.has(module)) return;
    emitted.add(module);
    const source = readFileSync(join(PROJECT, 'src', `${module}.ts`), 'utf8');
    const { outputText } = ts.transpileDeclaration(source, {});
    ts.sys.writeFile(join(dist, `${module}.d.ts`), outputText);
    for (const [, path] of outputText.matchAll(/from '(\.[^']+)'/g)) emit(join(module, '..', path));
  };
  emit('core');
}

/** Builds what ships: the scripts of the three entry points, the library's types and the notices. */
export async function build({ debug = false, dist = join(PROJECT, 'dist') } = {}) {
  rmSync(dist, { recursive: true, force: true });
  const options = { minify: !debug, sourcemap: debug };
  const { metafile } = bundle(['src/extension.ts', 'src/core.ts'], dist, options);
  writeNotices([metafile, bundleCommand(dist, debug)], dist);
  await writeTypes(dist);
}

/** Compiles the project and its tests into out/`name`, for Wine and the editor's host, which can't load TypeScript. */
export function compileTests(name) {
  const outdir = join(PROJECT, 'out', name);
  rmSync(outdir, { recursive: true, force: true });
  buildSync({
    ...FOR_NODE,
    entryPoints: ['src/**/*.ts', 'test/**/*.ts', 'scripts/**/*.ts'],
    outdir,
    supported: { 'dynamic-import': false },
  });
  const schemas = readdirSync(PROJECT).filter((file) => file.endsWith('.schema.json'));
  for (const data of ['package.json', ...schemas, 'test/fixtures', '.github'])
    cpSync(join(PROJECT, data), join(outdir, data), { recursive: true });
  return outdir;
}
