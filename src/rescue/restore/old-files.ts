// The first rescue files had a short manifest, and left the rest to the commands in their RESTORE.md.
import { toBytes } from '../../system/bytes';
import { encodeName, isBranchOrTag, routeWithin, type Manifest, type ManifestHistory } from '../manifest';
import type { RescuedSite } from './rescued-site';

function insideOf({ entry }: RescuedSite, { repositories }: Manifest): string | null {
  const parent = repositories.find(({ folder }) => folder === entry.parent);
  const route = parent && routeWithin(parent.path, entry.path);
  return route ? encodeName(route) : null;
}

function historyOf({
  entry: { head, headRef },
  bundle: { prerequisites, tips },
  refs,
}: RescuedSite): ManifestHistory {
  const tipsOf = (kind: string) =>
    tips.filter(({ name }) => name.startsWith(`refs/rescue/${kind}/`)).map(({ id }) => id);
  const needed = [...prerequisites, ...(head && !tips.some(({ id }) => id === head) ? [head] : [])];
  const branch = toBytes(headRef ?? '');
  return {
    idLength: (head ?? refs[0]?.id)?.length === 64 ? 64 : 40,
    branch: isBranchOrTag(branch) ? encodeName(branch) : null,
    remotes: [],
    cloneFrom: null,
    needed,
    landmarks: [...needed, ...[...tips, ...refs].map(({ id }) => id)],
    shallow: [],
    // An empty message stands for the subject of the stash's commit, which is what git first gives a stash.
    stashes: tipsOf('stash').map((id) => ({ id, message: '' })),
    unreferenced: tipsOf('unreferenced'),
    outdatedIntents: [],
  };
}

/** Works out what it can of the fields that an older file lacks, and says what it can't. */
export function completeOldEntry(site: RescuedSite, manifest: Manifest): string[] {
  const { entry, parts } = site;
  const hasHistory =
    entry.kind !== 'folder' && (entry.head === null || entry.remote !== null || parts.has('commits.bundle'));
  site.entry = { ...entry, inside: insideOf(site, manifest), history: hasHistory ? historyOf(site) : null };
  const rawNames = manifest.entries.filter(({ path }) =>
    path.startsWith(`${entry.folder}/raw-names/`),
  ).length;
  const gap = `${rawNames} file(s) of ${entry.path} have names that only the RESTORE.md of this older rescue knows. Its commands bring them back`;
  return rawNames > 0 ? [gap] : [];
}
