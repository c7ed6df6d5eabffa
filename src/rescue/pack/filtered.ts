// Files that pass through a filter. Git holds only their filtered form, such as an LFS pointer.
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { lastEntry } from '../../git/config';
import type { Repository } from '../../git/repository';
import { inputLines, type RepositoryGit } from '../../git/repository-git';
import { joinBytes, type Bytes } from '../../system/bytes';
import { Fault } from '../../system/fault';
import { ENCRYPTING_FILTERS } from '../manifest';
import type { HistoryPlan } from './history-plan';

const POINTER = /^version https:\/\/[\w./-]+\/spec\/v1\n(?:ext-.*\n)*oid sha256:([0-9a-f]{64})\n/gm;
const POINTER_LIMIT = 1024;
/** The pathspecs for files with a filter other than LFS. */
const WITH_FILTER = ['--', ':(exclude,attr:!filter)', ':(exclude,attr:filter=lfs)'];

export function lfsObjectPath(
  { commonDir, config }: Pick<Repository, 'commonDir' | 'config'>,
  oid = '',
): string {
  const storage = config instanceof Fault ? undefined : lastEntry(config, 'lfs.storage')?.value;
  return join(resolve(commonDir, storage ?? 'lfs'), 'objects', oid.slice(0, 2), oid.slice(2, 4), oid);
}

/** The LFS objects that this clone has for its unpushed commits and for the `staged` blobs. */
export async function unpushedLfsObjects(
  git: RepositoryGit,
  repository: Repository,
  plan: HistoryPlan,
  staged: readonly string[],
): Promise<string[]> {
  if (!existsSync(lfsObjectPath(repository))) return [];
  const range = inputLines([...plan.tips.map(({ id }) => id), ...plan.pushed.map(({ id }) => `^${id}`)]);
  const committed =
    plan.tips.length > 0
      ? await git.lines(['rev-list', '--objects', '--no-object-names', '--stdin'], range)
      : [];
  const described = await git.lines(['cat-file', '--batch-check'], inputLines([...committed, ...staged]));
  const small = described
    .map((line) => line.split(' '))
    .filter(([, type, size]) => type === 'blob' && Number(size) < POINTER_LIMIT);
  const { stdout } = await git.run(['cat-file', '--batch'], {
    input: inputLines(small.map(([id = '']) => id)),
  });
  const oids = new Set(Array.from(stdout.matchAll(POINTER), ([, oid = '']) => oid));
  return [...oids].filter((oid) => existsSync(lfsObjectPath(repository, oid)));
}

/** Tracked files with a filter other than LFS that changed in bundled commits. They need a plain copy too. */
export async function filteredFiles(git: RepositoryGit, head: string, plan: HistoryPlan): Promise<Bytes[]> {
  const filtered = new Set<Bytes>();
  if (plan.commits.has(head)) await git.indexRecords(WITH_FILTER, (path) => filtered.add(path));
  if (filtered.size === 0) return [];
  const changed = new Set<Bytes>();
  const log = [
    'log',
    '--stdin',
    '--no-show-signature',
    '--format=',
    '--name-only',
    '--no-renames',
    '--root',
    '-c',
    '-z',
  ];
  await git.records(
    log,
    (path) => changed.add(path),
    inputLines([head, ...plan.prerequisites.map((id) => `^${id}`)]),
  );
  return [...filtered].filter((path) => changed.has(path));
}

const isEncrypting = (filter: string): boolean => ENCRYPTING_FILTERS.some((word) => filter.includes(word));

/**
 * Those of `paths` that git stores encrypted, each with its filter's name. On disk they are plain text. Attributes
 * name the filter, so it does not matter which config defines it, or whether any does.
 */
export async function encryptedAmong(
  git: RepositoryGit,
  paths: readonly Bytes[],
): Promise<Map<Bytes, string>> {
  // With --all, git says nothing of a path that has no attribute. With no flush, it does not write each answer by itself.
  const { stdout } = await git.run(['check-attr', '-z', '--stdin', '--all'], {
    input: joinBytes(paths, '\0'),
    env: { GIT_FLUSH: '0' },
  });
  const encrypted = new Map<Bytes, string>();
  for (const [, path, attribute, value = ''] of stdout.matchAll(/([^\0]*)\0([^\0]*)\0([^\0]*)\0/g))
    if (attribute === 'filter' && isEncrypting(value)) encrypted.set(path as Bytes, value);
  return encrypted;
}
