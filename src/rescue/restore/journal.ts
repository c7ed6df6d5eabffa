// What a restore notes before it changes a folder, so that the next one can finish it after a kill.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { repositoryAt } from '../../git/repository';
import { attemptOr, unlessAbsent } from '../../system/fault';

/** The restore that began in `folder` and has not finished, if there is one. */
export function unfinishedRestore(folder: string): { source?: string } | null {
  const home = attemptOr(null, () => repositoryAt(folder))?.gitDir ?? folder;
  const name = unlessAbsent([], () => readdirSync(home)).find((entry) =>
    /^\.run-context-restore-\w+\.partial$/.test(entry),
  );
  if (!name) return null;
  return {
    source: unlessAbsent(undefined, () => readFileSync(join(home, `${name}.source.partial`), 'utf8')),
  };
}
