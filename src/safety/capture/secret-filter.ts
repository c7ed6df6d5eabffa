// What may leave this machine in a copy that nobody asked for: no secret unless it is encrypted, and no file from outside the opened folder.
import { isAbsolute, relative, sep } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import {
  countOf,
  type ChangedFile,
  type Commit,
  type Scan,
  type Site,
  type SiteRepository,
} from '../../at-risk/model';
import { looksSecret } from '../../at-risk/names';
import { innermostSite } from '../../at-risk/scan';
import { RepositoryGit } from '../../git/repository-git';
import { encryptedAmong } from '../../rescue/pack/filtered';
import type { UnsavedEditor } from '../../rescue/pack/pack';
import { matcherFor, pathOf, select, type Choices, type Selection } from '../../rescue/pack/selection';
import { FILE_SUFFIX } from '../../rescue/restore/names';
import { isAtOrBelow, relativeBytes, toText, type Bytes } from '../../system/bytes';
import { isInside } from '../../system/paths';
import { warningAbout, type Warning } from '../../system/warning';
import { readStashes, type StashedFiles } from './stashed-files';

const CURE = 'name it in safetyCopies.include to copy it';
const OBJECTIONS = {
  secret: `looks like a secret, so it is not copied. Set a key, or ${CURE}`,
  'new-secret': `looks like a secret, so it is not copied. Set a key, or ${CURE}`,
  ignored: `is ignored by git, so it is not copied: ${CURE}`,
  outside: 'is outside the opened folder, so it is not copied',
};
type Objection = keyof typeof OBJECTIONS;

export interface WorkToCopy {
  selection: Selection;
  unsaved: UnsavedEditor[];
  /** The work that stays out, and why. */
  withheld: Warning[];
  /** Whether a file must stay out of every copy, also in a version that an earlier one holds. */
  isSecret: (path: string) => boolean;
  stashes: StashedFiles;
}

export interface FilterRequest extends Choices {
  /** The real path of the opened folder. */
  root: string;
  scan: Scan;
  editors: readonly UnsavedEditor[];
  /** The paths that this copy may carry on from the last, though no scan lists them. */
  carried: readonly string[];
  isEncrypted: boolean;
  /** The stashes that have been read before. */
  stashes?: StashedFiles;
  options: ScanOptions;
}

export function isIgnoredIn(site: Site): (path: Bytes) => boolean {
  const ignored = new Set([...site.ignored, ...site.passedOver, ...site.data.map(({ path }) => path)]);
  return (path) => isAtOrBelow(ignored, path);
}

/** Git is asked about each name once for each full scan, so that a further edit of a file costs no process. */
const encryptedByScan = new WeakMap<SiteRepository, Map<Bytes, boolean>>();

async function encryptedIn(
  git: RepositoryGit,
  scanned: SiteRepository,
  names: readonly Bytes[],
): Promise<Bytes[]> {
  const known = encryptedByScan.get(scanned) ?? new Map<Bytes, boolean>();
  encryptedByScan.set(scanned, known);
  const fresh = names.filter((name) => !known.has(name));
  const found = fresh.length > 0 ? await encryptedAmong(git, fresh) : undefined;
  for (const name of fresh) known.set(name, found?.has(name) === true);
  return names.filter((name) => known.get(name));
}

class SecretFilter {
  readonly withheld: Warning[] = [];
  readonly stashes: StashedFiles = {};
  /** Files that git stores encrypted. On disk they are plain text. */
  private readonly filtered = new Set<string>();
  private readonly isIncluded: (path: string) => boolean;

  constructor(private readonly request: FilterRequest) {
    this.isIncluded = matcherFor(request.include ?? [], [request.root]);
  }

  isSecret(path: string, isStoredEncrypted = this.filtered.has(path)): boolean {
    const { root, isEncrypted, options } = this.request;
    const { keyFile, defaultKeyFile } = options.place.facts.declared.safetyCopies;
    if (path === (keyFile ?? defaultKeyFile)) return true;
    if (isEncrypted) return false;
    const below = path.startsWith(root + sep) ? path.slice(root.length + 1) : undefined;
    const name = (below ?? (isAbsolute(path) ? relative(root, path) : path)).replaceAll('\\', '/');
    return (isStoredEncrypted || looksSecret(name)) && !this.isIncluded(path);
  }

  objection(path: string, isStoredEncrypted?: boolean): Objection | undefined {
    if (!isInside(this.request.root, path)) return 'outside';
    return this.isSecret(path, isStoredEncrypted) ? 'secret' : undefined;
  }

  allows(path: string, objection: Objection | undefined): boolean {
    if (objection) this.withheld.push(warningAbout(path, objection, OBJECTIONS[objection]));
    return !objection;
  }

  allowsEditor({ name, text }: UnsavedEditor): boolean {
    // A new key is often pasted into an editor on its way to a password manager.
    if (/AGE-SECRET-KEY-[\w-]{50}/.test(text ?? '')) return this.allows(name, 'secret');
    if (!isAbsolute(name)) return this.allows(name, this.isSecret(name) ? 'secret' : undefined);
    const site = innermostSite(this.request.scan.sites, name);
    const isIgnored = site && isIgnoredIn(site)(relativeBytes(site.path, name)) && !this.isIncluded(name);
    return this.allows(name, this.objection(name) ?? (isIgnored ? 'ignored' : undefined));
  }

  async narrow(site: Site): Promise<Site> {
    const { options, isEncrypted } = this.request;
    const git = site.git && new RepositoryGit(site.git.repository, options.git);
    if (git) Object.assign(this.stashes, await readStashes(git, site.stashes, this.request.stashes));
    if (git && !isEncrypted && site.git?.repository.workTree)
      for (const name of await encryptedIn(git, site.git, this.namesAtStake(site)))
        this.filtered.add(pathOf(site, name));
    const stashes = site.stashes.filter((stash) => this.allowsStash(site, stash));
    const files = site.files.filter((file) => this.allowsFile(site, file));
    return { ...site, stashes, files };
  }

  /** The files of a site whose content could reach the copy: from the disk, a stash, an editor or the last copy. */
  private namesAtStake(site: Site): Bytes[] {
    const { scan, editors, carried } = this.request;
    const others = [...editors.map(({ name }) => name), ...carried].filter(
      (path) => isAbsolute(path) && innermostSite(scan.sites, path)?.path === site.path,
    );
    const scanned = scan.sites.find(({ path }) => path === site.path)?.files ?? [];
    const names = [
      ...[...site.files, ...scanned].map(({ path }) => path),
      ...others.map((path) => relativeBytes(site.path, path)),
    ];
    for (const { id } of site.stashes) names.push(...((this.stashes[id]?.changed ?? []) as Bytes[]));
    return [...new Set(names)];
  }

  private allowsFile(site: Site, file: ChangedFile): boolean {
    const path = pathOf(site, file.path);
    // A restore puts an ignored file beside a later one under a name that git does not ignore.
    const original =
      file.replacesHead || !file.path.includes(FILE_SUFFIX)
        ? undefined
        : file.path.replace(/(\.rescued)+(-\w+)?$/, '');
    const isOfIgnored = original !== undefined && isIgnoredIn(site)(original) && !this.isIncluded(path);
    const objection = this.objection(path) ?? (isOfIgnored ? 'ignored' : undefined);
    if (objection !== 'secret') return this.allows(path, objection);
    // The deletion of a secret file gives nothing away.
    return (
      (!file.onDisk && !file.index?.length) || this.allows(path, file.replacesHead ? 'secret' : 'new-secret')
    );
  }

  /** A stash can't be copied in part. */
  private allowsStash(site: Site, { id, source }: Commit): boolean {
    const files = this.stashes[id] as StashedFiles[string];
    for (const name of files.changed as Bytes[]) {
      const path = pathOf(site, name);
      const kind =
        this.objection(path) ?? (files.ignored.includes(name) && !this.isIncluded(path) && 'ignored');
      if (!kind) continue;
      const sentence = `All of ${source} is left out: its file ${toText(name)} ${OBJECTIONS[kind]}`;
      this.withheld.push({ kind, path: id, sentence });
      return false;
    }
    return true;
  }
}

export async function filterWork(request: FilterRequest): Promise<WorkToCopy> {
  const { root, scan, editors, options } = request;
  const found = await select(scan, request, options);
  const filter = new SecretFilter(request);
  const own = innermostSite(found.sites, root);
  const sites: Site[] = [];
  for (const site of found.sites) {
    const parent = sites.find(({ path }) => path === site.parent?.path) ?? null;
    const isOurs = site === own || (isInside(root, site.path) && (parent !== null || site.parent === null));
    if (isOurs) sites.push({ ...(await filter.narrow(site)), parent });
    else if (countOf(site) > 0) filter.allows(site.path, 'outside');
  }
  const selection = {
    ...found,
    sites,
    ignoredLeftOut: found.ignoredLeftOut.filter((path) => isInside(root, path)),
    otherLeftOut: found.otherLeftOut.filter((path) => isInside(root, path)),
    // A standing list of files to include need not name one in every project.
    warnings: found.warnings.filter(({ kind }) => kind !== 'unmatched'),
    refuses: (path: string, isStoredEncrypted?: boolean) =>
      found.refuses(path) || filter.objection(path, isStoredEncrypted) !== undefined,
  };
  const unsaved = editors.filter((editor) => filter.allowsEditor(editor));
  return {
    selection,
    unsaved,
    withheld: filter.withheld,
    stashes: filter.stashes,
    isSecret: (path) => filter.isSecret(path),
  };
}
