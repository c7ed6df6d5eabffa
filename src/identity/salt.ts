import { appendFileSync, constants, lstatSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isOn } from '../git/config';
import type { Repository } from '../git/repository';
import type { Task } from '../git/task';
import { NO_BYTES, pathIn, toText, type Bytes } from '../system/bytes';
import { attempt, attemptOr, Fault } from '../system/fault';
import { isWritableFolder } from '../system/paths';
import { publishExclusively } from '../system/publish-file';
import { readSmallFile } from '../system/read-file';

export type Salt = { text: string } | 'absent' | 'unwritable';

const FOLDER = '.vx';
const NAME = 'workspace-id';
const IGNORE_RULES = `/.gitignore\n/${NAME}*\n`;

export function saltPath(root: string): string {
  return join(root, FOLDER, NAME);
}

/** A symlink or an empty file in the salt's place is never followed or replaced, so it is unwritable. */
export function readSalt(root: string): Salt {
  const folder = lstatSync(join(root, FOLDER), { throwIfNoEntry: false });
  if (!folder) return isWritableFolder(root) ? 'absent' : 'unwritable';
  if (!folder.isDirectory()) return 'unwritable';
  const file = lstatSync(saltPath(root), { throwIfNoEntry: false });
  if (!file) return isWritableFolder(join(root, FOLDER)) ? 'absent' : 'unwritable';
  const text = file.isSymbolicLink() ? '' : toText(readSmallFile(saltPath(root)) ?? NO_BYTES).trim();
  return text ? { text } : 'unwritable';
}

/** A sparse checkout may track files of `.vx` that are not on disk. */
export function isSparse({ config }: Repository): boolean {
  return isOn(config, 'core.sparsecheckout');
}

export function* readSaltFromIndex(root: string): Task<Salt | Fault> {
  const { code, stdout, failure } = yield { cwd: root, args: ['cat-file', 'blob', `:${FOLDER}/${NAME}`] };
  if (code === null)
    return new Fault('unfamiliar', `A sparse checkout may hide the id, and ${String(failure)}`);
  const text = toText(stdout).trim();
  return code !== 0 ? 'absent' : text ? { text } : 'unwritable';
}

/** Whether `path` is the ignore file that was written beside a salt, and so nobody's work. */
export function isSaltIgnoreFile(root: string, path: Bytes): boolean {
  const isNamedSo = `/${path}`.endsWith(`/${FOLDER}/.gitignore`);
  return isNamedSo && attemptOr(null, () => readSmallFile(pathIn(root, path))) === IGNORE_RULES;
}

/** An ignore file that lists itself keeps the folder clean, also after a later `git init`. */
function hideFromGit(folder: string, repository: Repository | null): void {
  const path = join(folder, '.gitignore');
  if (!repository || !isSparse(repository)) attempt(() => writeFileSync(path, IGNORE_RULES, { flag: 'wx' }));
  if (!repository || attemptOr(null, () => readSmallFile(path)) === IGNORE_RULES) return;
  // That file is someone else's or may be tracked, so the rule goes where git does not track it.
  const { commonDir } = repository;
  mkdirSync(join(commonDir, 'info'), { recursive: true });
  const flag =
    constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT | constants.O_NOFOLLOW | constants.O_NONBLOCK;
  appendFileSync(join(commonDir, 'info', 'exclude'), `\n/${FOLDER}/${NAME}*\n`, {
    flag: flag as unknown as string,
  });
}

/** Of several processes that race here, one wins and all read its salt. */
export function createSalt(root: string, repository: Repository | null): Salt {
  const text = crypto.randomUUID();
  const draft = `${saltPath(root)}.${text}`;
  // Whatever goes wrong, the read below tells whether there is a salt.
  attempt(() => {
    mkdirSync(join(root, FOLDER), { recursive: true });
    hideFromGit(join(root, FOLDER), repository);
    writeFileSync(draft, `${text}\n`, { flag: 'wx', flush: true });
    publishExclusively(draft, saltPath(root));
  });
  attempt(() => rmSync(draft, { force: true }));
  const salt = readSalt(root);
  return salt === 'absent' ? 'unwritable' : salt;
}
