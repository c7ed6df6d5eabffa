import { escapeOctal, type Bytes } from '../system/bytes';
import { looksHandMade, sizeOfFile } from './ignored';
import { intendedPaths, mayBeIntended } from './intent-to-add';
import { untrackedFile, type ChangedFile } from './model';
import type { SiteGit } from './site-git';

const NONE = '000000';
export const GITLINK = '160000';

export interface WorkTreeState {
  files: ChangedFile[];
  ignored: Bytes[];
  ignoredFolders: Bytes[];
  /** Submodules, and repositories that lie untracked in this one. */
  innerRepositories: Bytes[];
  warnings: string[];
}

/** The first `count` fields of a record, then the path, which may hold spaces. */
function split(record: Bytes, count: number): [fields: string[], path: Bytes] {
  const fields = record.split(' ', count);
  return [fields, record.slice(fields.join(' ').length + 1)];
}

function parseChange(record: Bytes): ChangedFile {
  const [[, codes = '', , inHead, inIndex = '', inTree, , id = ''], path] = split(record, 8);
  const staged = !codes.startsWith('.');
  return {
    path,
    state: inTree === NONE ? 'deleted' : codes.endsWith('.') ? 'staged' : 'modified',
    onDisk: inTree !== NONE && inTree !== GITLINK,
    replacesHead: inHead !== NONE && !(inHead === GITLINK && inTree === GITLINK),
    index: staged ? (inIndex === NONE ? [] : [{ mode: inIndex, id, stage: 0 }]) : undefined,
    mode: inTree,
  };
}

function parseConflict(record: Bytes): ChangedFile {
  const [fields, path] = split(record, 10);
  const stages = [1, 2, 3].map((stage) => ({
    mode: fields[2 + stage] as string,
    id: fields[6 + stage] as string,
    stage,
  }));
  return {
    path,
    state: 'conflicted',
    onDisk: fields[6] !== NONE && fields[6] !== GITLINK,
    replacesHead: fields[6] !== GITLINK,
    index: stages.filter(({ mode }) => mode !== NONE),
  };
}

/** `assume-unchanged` and `skip-worktree` hide an edit from status, and it is still the only copy. */
async function hiddenEdits(
  git: SiteGit,
  folder: string,
  flagged: { path: Bytes; id: string }[],
): Promise<Bytes[]> {
  const present: typeof flagged = [];
  for (const entry of flagged) if ((await sizeOfFile(folder, entry.path)) < Infinity) present.push(entry);
  if (present.length === 0) return [];
  const ids = await git.lines(
    ['hash-object', '--stdin-paths'],
    present.map(({ path }) => `"${escapeOctal(path)}"`),
  );
  return present.filter(({ id }, index) => id !== ids[index]).map(({ path }) => path);
}

/** Whatever the user's config hides from `git status`, this lists. */
export async function readWorkTree(git: SiteGit, folder: string, sparse: boolean): Promise<WorkTreeState> {
  const files = new Map<Bytes, ChangedFile>();
  const inner = new Set<Bytes>();
  const ignored: Bytes[] = [];
  const status = [
    'status',
    '--porcelain=v2',
    '-z',
    '--no-renames',
    '-uall',
    '--ignored=matching',
    '--ignore-submodules=dirty',
  ];
  const warnings = await git.records(status, (record) => {
    const path = record.slice(2);
    if (record.startsWith('1 ') || record.startsWith('u ')) {
      const file = record.startsWith('1') ? parseChange(record) : parseConflict(record);
      files.set(file.path, file);
    } else if (record.startsWith('? ')) {
      // After `git rm --cached`, a path is both a staged deletion and untracked.
      if (path.endsWith('/')) inner.add(path.slice(0, -1));
      else files.set(path, { ...(files.get(path) ?? untrackedFile(path)), state: 'untracked', onDisk: true });
    } else if (record.startsWith('! ')) {
      ignored.push(path);
    }
  });

  const flagged: { path: Bytes; id: string }[] = [];
  const emptyModes = new Map<Bytes, string>();
  await git.records(['ls-files', '-z', '--stage', '-v'], (record) => {
    const [, mode = '', id = ''] = record.split(' ', 3);
    const path = record.slice(record.indexOf('\t') + 1);
    const hidden = /^[a-z]/.test(record) || (record.startsWith('S') && !sparse);
    const changed = files.get(path);
    if (mode === GITLINK) inner.add(path);
    else if (hidden) flagged.push({ path, id });
    else if (changed && record.startsWith('S'))
      files.set(path, { ...changed, onDisk: false, replacesHead: false, onlyInIndex: true });
    else if (changed && mayBeIntended(id)) emptyModes.set(path, mode);
  });
  for (const path of emptyModes.size > 0 ? await intendedPaths(git) : []) {
    const file = files.get(path);
    // Status shows the entry as a staged empty file, where it stands in for a staged deletion.
    if (file) files.set(path, { ...file, index: file.index && [], intendedMode: emptyModes.get(path) });
  }
  for (const path of await hiddenEdits(git, folder, flagged)) {
    files.set(path, { ...files.get(path), path, state: 'modified', onDisk: true, replacesHead: true });
  }

  const handMade: Bytes[] = [];
  // A file that was tracked until now is somebody's work, whatever its name.
  for (const path of ignored) if (files.has(path) || (await looksHandMade(folder, path))) handMade.push(path);
  return {
    files: [...files.values()],
    ignored: handMade,
    ignoredFolders: ignored.filter((path) => path.endsWith('/')).map((path) => path.slice(0, -1)),
    innerRepositories: [...inner],
    warnings: warnings.filter((line) => !/\bCRLF\b|^hint:/.test(line)),
  };
}
