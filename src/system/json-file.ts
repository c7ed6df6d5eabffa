import { mkdir, readFile, rename, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { draftPath } from './drafts';
import { whenAbsent } from './fault';
import { parseJson } from './json';

/** Undefined when the file is missing, or a crash has cut it short. */
export async function readJsonFile<T>(path: string): Promise<T | undefined> {
  return parseJson(await readFile(path, 'utf8').catch(whenAbsent(''))) as T | undefined;
}

/** Replaces a private file in one step, so that no reader sees half of it. Resolves to its text. */
export async function writeJsonFile(path: string, value: unknown): Promise<string> {
  const [draft, text] = [draftPath(dirname(path)), JSON.stringify(value)];
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  await writeFile(draft, text, { mode: 0o600 });
  await rename(draft, path);
  return text;
}
