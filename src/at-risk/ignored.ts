import pMap from 'p-map';
import { bytes, type Bytes } from '../system/bytes';
import { DATABASE_NAME } from './databases';
import type { Look } from './look';
import type { IgnoredData } from './model';
import { isDependencyFolder, isDraft, isGenerated, looksSecret, looksWritten } from './names';

const HAND_MADE_SIZE = 256 * 1024;
/** A folder with more entries than this was filled by a program. */
const HAND_MADE_ENTRIES = 200;
/** How deep in an ignored folder a secret is still named on its own. */
const SECRET_DEPTH = 2;
/** Adding up more files than this would cost more than the figure is worth. */
const MAX_MEASURED = 5000;
const AT_ONCE = { concurrency: 8 };

export interface IgnoredWork {
  handMade: Bytes[];
  data: IgnoredData[];
  repositories: Bytes[];
}

/** Adds up an ignored folder, which git does not enter, and notes the secrets and repositories in it. */
async function measureFolder(look: Look, workTree: string, top: Bytes, found: IgnoredWork): Promise<void> {
  const total: IgnoredData = { path: top, isFolder: true, bytes: 0, atLeast: false };
  let budget = MAX_MEASURED;
  const queue = [{ folder: top, depth: 1 }];
  for (const { folder, depth } of queue) {
    total.atLeast ||= budget <= 0;
    if (total.atLeast) break;
    const entries = await look.list(workTree, folder);
    if (entries.some(({ name }) => name === '.git')) {
      found.repositories.push(folder);
      continue;
    }
    if (isDependencyFolder(folder, entries)) continue;
    const namesSecrets = depth <= SECRET_DEPTH && entries.length <= HAND_MADE_ENTRIES;
    const measure = async ({ name, isFolder }: (typeof entries)[number]) => {
      const path = bytes`${folder}/${name}`;
      if (isFolder) return void (isDependencyFolder(name) || queue.push({ folder: path, depth: depth + 1 }));
      const size = await look.sizeOf(workTree, path);
      total.bytes += size ?? 0;
      if (size && DATABASE_NAME.test(name)) (total.databases ??= []).push(path);
      if (namesSecrets && size !== null && size <= HAND_MADE_SIZE && looksSecret(path))
        found.handMade.push(path);
    };
    await pMap(entries.slice(0, budget), measure, AT_ONCE);
    total.atLeast = entries.length > budget;
    budget -= entries.length + 1;
  }
  if (total.bytes > 0 || total.atLeast) found.data.push(total);
}

/** Sorts what `git status` calls ignored, where a folder ends in a slash, into what is worth listing. */
export async function describeIgnored(
  look: Look,
  workTree: string,
  ignored: readonly Bytes[],
  workFolders: ReadonlySet<Bytes>,
): Promise<IgnoredWork> {
  const found: IgnoredWork = { handMade: [], data: [], repositories: [] };
  const describe = async (entry: Bytes) => {
    const [path, isFolder] = [entry.replace(/\/$/, ''), entry.endsWith('/')];
    if (isGenerated(path, isFolder, workFolders) || isDraft(path)) return;
    if (isFolder) return measureFolder(look, workTree, path, found);
    const size = await look.sizeOf(workTree, path);
    if (size === null) return;
    if (size <= HAND_MADE_SIZE && looksWritten(path)) found.handMade.push(path);
    found.data.push({ path, isFolder, bytes: size, atLeast: false });
  };
  await pMap(ignored, describe, AT_ONCE);
  found.handMade.sort();
  found.repositories.sort();
  found.data.sort((a, b) => (a.path < b.path ? -1 : 1));
  return found;
}
