// How the sites of a rescue lie in and beside one another.
import { win32 } from 'node:path';
import type { Bytes } from '../../system/bytes';
import {
  decodeName,
  MERGE_FILES,
  PATH_LISTS,
  routeWithin,
  type Manifest,
  type ManifestRepository,
} from '../manifest';

export interface SiteLayout {
  entry: ManifestRepository;
  /** The folder's own name, for one that does not go inside its parent. */
  name: string;
  /** Its path in its parent, if it goes there. */
  inside: Bytes | null;
  /** Otherwise its path in the folder that holds its parent, as for a worktree beside its clone. */
  alongside: Bytes | null;
  /** It is a linked worktree of its parent, and has no repository of its own. */
  isLinked: boolean;
  /** The names in its folder of the archive. */
  parts: ReadonlySet<string>;
  children: SiteLayout[];
}

export function hasUncommittedWork({ parts }: SiteLayout): boolean {
  return ['files', 'raw-names', 'staged', ...PATH_LISTS, ...MERGE_FILES].some((name) => parts.has(name));
}

/** One layout for each outermost folder of the rescue. */
export function layOut({ repositories, entries }: Manifest): SiteLayout[] {
  const parts = new Map(repositories.map(({ folder }) => [folder, new Set<string>()]));
  let start = '\0';
  for (const { path } of entries) {
    // Nearly all entries are files of the same part as the entry before.
    if (path.startsWith(start)) continue;
    const [first, number, part = ''] = path.split('/', 3);
    start = `${first}/${number}/${part}/`;
    parts.get(`${first}/${number}`)?.add(part);
  }
  const layouts = new Map<string | null, SiteLayout>();
  const outermost: SiteLayout[] = [];
  for (const entry of repositories) {
    const parent = layouts.get(entry.parent);
    const siblings = parent?.children ?? outermost;
    const ownName = win32.basename(entry.path).replace(/^[.-]+|[\0:]/g, '') || 'work';
    const isTaken = siblings.some(({ name, inside }) => name === ownName && !inside);
    const holder = parent?.inside && !entry.inside ? layouts.get(parent.entry.parent) : undefined;
    const layout: SiteLayout = {
      entry,
      name: isTaken ? `${ownName}-${siblings.length + 1}` : ownName,
      inside: parent && entry.inside ? decodeName(entry.inside) : null,
      alongside: holder ? routeWithin(holder.entry.path, entry.path) : null,
      isLinked: entry.kind === 'worktree' && Boolean(parent?.entry.history),
      parts: parts.get(entry.folder) as Set<string>,
      children: [],
    };
    layouts.set(entry.folder, layout);
    siblings.push(layout);
  }
  return outermost;
}
