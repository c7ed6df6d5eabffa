import { existsSync, readFileSync } from 'node:fs';
import { Script } from 'node:vm';

/**
 * Runs a bundle from the bytecode that the build left beside it, since compiling is most of a short
 * run. V8 rejects bytecode from another version of Node, and then compiles the source as usual.
 */
export function runWithCodeCache(file: string, load: (id: string) => unknown): void {
  const cache = `${file}.cache`;
  if (!existsSync(cache)) return void load(file);
  const source = `(function (require) {${readFileSync(file, 'utf8')}\n})`;
  const script = new Script(source, { filename: file, cachedData: readFileSync(cache) });
  (script.runInThisContext() as (require: typeof load) => void)(load);
}
