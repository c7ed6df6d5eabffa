import { mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { draftPath } from './drafts';
import { errorCode, unlessAbsent } from './fault';
import { parseJson } from './json';

/** Undefined when the file is missing, or a crash has cut it short. */
export function readJsonFile<T>(path: string): T | undefined {
  return parseJson(unlessAbsent('', () => readFileSync(path, 'utf8'))) as T | undefined;
}

/** Replaces a private file in one step, so that no reader sees half of it. */
export function writeJsonFile(path: string, value: unknown): void {
  const draft = draftPath(dirname(path));
  try {
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(draft, JSON.stringify(value), { mode: 0o600 });
    renameSync(draft, path);
  } catch (error) {
    if (errorCode(error) !== 'ENOSPC') throw error;
    rmSync(draft, { force: true });
    throw new Error(`The disk of ${dirname(path)} is full`, { cause: error });
  }
}
