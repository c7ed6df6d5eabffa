// Reads the output of `git status --porcelain=v2`.
import type { RepositoryGit } from '../git/repository-git';
import type { Bytes } from '../system/bytes';
import type { KnownFile } from './hidden-work';
import { GITLINK, untrackedFile, type ChangedFile } from './model';

const NONE = '000000';
const STATUS = ['status', '--porcelain=v2', '-z', '--no-renames', '--ignore-submodules=dirty'];

export interface Status {
  files: Map<Bytes, ChangedFile>;
  /** Repositories that lie untracked in this one. */
  untrackedRepositories: Bytes[];
  /** A folder ends in a slash. */
  ignored: Bytes[];
  /** The files whose deletion is staged, with the id that HEAD has for each. */
  removed: KnownFile[];
  warnings: string[];
}

/** A record's fields by name, then its path, which may hold spaces. */
function parseRecord<Name extends string>(
  record: Bytes,
  names: readonly Name[],
): Record<Name | 'path', Bytes> {
  const values = record.split(' ', names.length);
  const fields = { path: record.slice(values.join(' ').length + 1) } as Record<Name | 'path', Bytes>;
  names.forEach((name, index) => (fields[name] = values[index] as Bytes));
  return fields;
}

const CHANGE = [
  'kind',
  'codes',
  'submodule',
  'headMode',
  'indexMode',
  'diskMode',
  'headId',
  'indexId',
] as const;
const CONFLICT = [
  'kind',
  'codes',
  'submodule',
  'baseMode',
  'ourMode',
  'theirMode',
  'diskMode',
  'baseId',
  'ourId',
  'theirId',
] as const;

function addChange({ files, removed }: Status, record: Bytes): void {
  const { path, codes, headMode, indexMode, diskMode, headId, indexId } = parseRecord(record, CHANGE);
  const staged = indexMode === NONE ? [] : [{ mode: indexMode, id: indexId, stage: 0 }];
  files.set(path, {
    path,
    state: diskMode === NONE ? 'deleted' : codes.endsWith('.') ? 'staged' : 'modified',
    onDisk: diskMode !== NONE && diskMode !== GITLINK,
    replacesHead: headMode !== NONE && !(headMode === GITLINK && diskMode === GITLINK),
    index: codes.startsWith('.') ? undefined : staged,
    mode: diskMode,
  });
  if (codes === 'D.') removed.push({ path, id: headId });
}

function addConflict({ files }: Status, record: Bytes): void {
  const { path, diskMode, ...sides } = parseRecord(record, CONFLICT);
  const stages = [
    { mode: sides.baseMode, id: sides.baseId, stage: 1 },
    { mode: sides.ourMode, id: sides.ourId, stage: 2 },
    { mode: sides.theirMode, id: sides.theirId, stage: 3 },
  ];
  files.set(path, {
    path,
    state: 'conflicted',
    onDisk: diskMode !== NONE && diskMode !== GITLINK,
    replacesHead: diskMode !== GITLINK,
    index: stages.filter(({ mode }) => mode !== NONE),
  });
}

function addUntracked({ files, untrackedRepositories }: Status, path: Bytes): void {
  if (path.endsWith('/')) return void untrackedRepositories.push(path.slice(0, -1));
  // After `git rm --cached`, a path is both a staged deletion and untracked.
  const deletion = files.get(path);
  files.set(path, deletion ? { ...deletion, state: 'untracked', onDisk: true } : untrackedFile(path));
}

/** `pathspecs` limits all of it. `untrackedIn` limits only the untracked and ignored files. */
export async function readStatus(
  git: RepositoryGit,
  pathspecs: readonly string[],
  untrackedIn: readonly string[] | undefined,
  tellsCaseApart: boolean,
): Promise<Status> {
  const status: Status = {
    files: new Map(),
    untrackedRepositories: [],
    ignored: [],
    removed: [],
    warnings: [],
  };
  // A clone that came from macOS or Windows keeps core.ignorecase, which hides a file that differs from another by case.
  const settings = tellsCaseApart ? ['-c', 'core.ignorecase=false'] : [];
  const read = async (args: readonly string[]) => {
    const warnings = await git.records([...settings, ...STATUS, ...args], (record) => {
      if (record.startsWith('1 ')) addChange(status, record);
      else if (record.startsWith('u ')) addConflict(status, record);
      else if (record.startsWith('? ')) addUntracked(status, record.slice(2));
      else if (record.startsWith('! ')) status.ignored.push(record.slice(2));
    });
    status.warnings.push(...warnings.filter((line) => !/\bCRLF\b|^hint:|original line endings/.test(line)));
  };
  if (untrackedIn) await read(['-uno', '--', ...pathspecs]);
  await read(['-uall', '--ignored=matching', '--', ...(untrackedIn ?? pathspecs)]);
  return status;
}
