// A checkout remembers the copy that it was restored from, so that its own copies can take that one's place.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findRepository } from '../../git/repository';
import { runGit, type GitOptions } from '../../git/runner';
import { encodeName } from '../../rescue/manifest';
import { toText } from '../../system/bytes';
import { attemptOr } from '../../system/fault';
import { isRecord, parseJson } from '../../system/json';
import { readSmallFile } from '../../system/read-file';
import type { LastCopy } from '../store/ledger';

const LINEAGE_LIMIT = 16 * 1024 * 1024;
const MAX_ANCESTORS = 20;

export interface Lineage {
  /** The copy that was restored, and those that its own checkout had been restored from. */
  restoredFrom: string[];
  /** The id of the mark that ends the offer of that series. Unset if an older copy was restored, since newer work then still waits. */
  settles?: string;
  /** HEAD and the stashes just after the restore, and the paths of the files that it brought. */
  head: string | null;
  stashes: string[];
  paths: string[];
}

function recordIn(folder: string): string | undefined {
  const gitDir = findRepository(folder)?.gitDir;
  return gitDir && join(gitDir, 'run-context', 'restored-from');
}

/** Without this record a copy is only offered once more than it need be, so a failure is passed over. */
export function noteLineage(folder: string, lineage: Lineage): void {
  attemptOr(undefined, () => {
    const record = recordIn(folder);
    if (!record) return;
    mkdirSync(dirname(record), { recursive: true });
    writeFileSync(
      record,
      JSON.stringify({ ...lineage, restoredFrom: lineage.restoredFrom.slice(0, MAX_ANCESTORS) }),
    );
  });
}

export function readLineage(folder: string): Lineage | undefined {
  const text = attemptOr(null, () => readSmallFile(recordIn(folder) ?? '', LINEAGE_LIMIT));
  const value = text && parseJson(toText(text));
  return isRecord(value) ? (value as unknown as Lineage) : undefined;
}

/** Whether the restored work is in the `last` copy, or in commits made since. It may have been wiped before any copy saw it. */
export async function isCarriedOn(
  { head, stashes, paths }: Lineage,
  last: LastCopy | undefined,
  folder: string,
  git: GitOptions,
): Promise<boolean> {
  const ask = async (...args: string[]) => (await runGit({ cwd: folder, args }, git)).stdout;
  if (!stashes.every((id) => last?.tips.some((tip) => tip.id === id))) return false;
  if (head !== null && (await ask('for-each-ref', '--count=1', '--contains', head)) === '') return false;
  const copied = new Set(last?.entries.map(({ path, staysHere }) => !staysHere && path));
  if (paths.every((path) => copied.has(path))) return true;
  const since = [
    '--branches',
    ...(last?.tips ?? []).flatMap(({ id, site, ref }) => (!site && ref === 'stash' ? [id] : [])),
    ...(head ? [`^${head}`] : []),
  ];
  const committed = await ask(
    'log',
    '-z',
    '-m',
    '--format=',
    '--name-only',
    '--no-renames',
    '--max-count=200',
    ...since,
    '--',
  );
  for (const name of committed.split('\0')) copied.add(encodeName(name));
  return paths.every((path) => copied.has(path));
}
