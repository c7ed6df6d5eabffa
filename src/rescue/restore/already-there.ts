// Tells whether a folder has a site's work already, by whatever way it came there. Nothing here uses the network.
import { existsSync } from 'node:fs';
import { databaseOf } from '../../at-risk/databases';
import { inputLines } from '../../git/repository-git';
import { bytes, toBytes, toText, type Bytes } from '../../system/bytes';
import type { Checkout } from './checkout';
import { readList, type RescuedSite } from './contents';
import { isRunnable, SUFFIX, type FilePlacer } from './place-file';
import type { Target } from './target';
import type { UnpackedFile } from './unpack';
import { gitMode, linkId, tracksModes } from './versions';

async function holdsCommits(checkout: Checkout, { bundle, refs, entry }: RescuedSite): Promise<boolean> {
  const stashes = await checkout.stashes();
  const commits = [...bundle.tips.map(({ id }) => id), ...(entry.head ? [entry.head] : [])].filter(
    (id) => !stashes.has(id),
  );
  if ((await checkout.present(commits)).size < new Set(commits).size) return false;
  const unreachable =
    commits.length > 0
      ? await checkout.git.lines(['rev-list', '-n', '1', '--stdin', '--not', '--all'], inputLines(commits))
      : [];
  // A tag is work of its own, even on a commit that is here.
  const isTag = (name: Bytes) => name.startsWith('refs/tags/');
  const tags = new Set([...(await checkout.refs())].flatMap(([name, id]) => (isTag(name) ? [id] : [])));
  return unreachable.length === 0 && refs.every(({ name, id }) => !isTag(name) || tags.has(id));
}

/** By path, each `MODE ID` that the commits of HEAD have had since `base`. A deletion has mode 000000. */
async function committedSince(checkout: Checkout, base: string | null): Promise<Map<Bytes, string[]>> {
  const log = ['log', '-z', '--raw', '--no-abbrev', '--no-renames', '-m', '--root', '--no-show-signature'];
  const range = ['--format=', 'HEAD', ...(base ? [`^${base}`] : []), '--'];
  const { stdout } = await checkout.git.attempt([...log, ...range]);
  const versions = new Map<Bytes, string[]>();
  for (const [, mode, id, path] of stdout.matchAll(/:\d+ (\d+) \w+ (\w+) \w\0([^\0]*)\0/g))
    versions.set(path as Bytes, [...(versions.get(path as Bytes) ?? []), `${String(mode)} ${String(id)}`]);
  return versions;
}

/** Whether a file is on disk under its own name, or under one that an earlier restore gave it. */
async function isOnDisk(
  target: Target,
  placer: FilePlacer,
  path: Bytes,
  content: UnpackedFile,
): Promise<boolean> {
  const found = await placer.locate(path, content);
  const stats = found.isThere ? placer.statsOf(found.path) : undefined;
  if (stats) return !tracksModes(target) || !stats.isFile() || isRunnable(stats) === isRunnable(content);
  // A database and its log are renamed as one, even where the name of only one is taken.
  const database = databaseOf(path);
  const renamed = bytes`${database}${SUFFIX}`;
  if (!placer.statsOf(renamed)) return false;
  return isOnDisk(target, placer, bytes`${renamed}${path.slice(database.length)}`, content);
}

async function isAmong(target: Target, path: Bytes, content: UnpackedFile, versions: readonly string[]) {
  const { checkout, site } = target;
  const hash = ['hash-object', `--path=${toText(path)}`, '--', content.file];
  const id =
    content.link === undefined
      ? (await checkout.git.attempt(hash)).stdout.trim()
      : linkId(Buffer.from(content.link), site);
  const mode = tracksModes(target) ? gitMode(content, content.link !== undefined) : '';
  return versions.some((version) => version.endsWith(`${mode} ${id}`));
}

async function missingFromIndex({ git }: Checkout, site: RescuedSite): Promise<Bytes[]> {
  const wanted = readList(site, 'staged').filter((line) => !line.startsWith('0 '));
  const entries = new Set<Bytes>();
  if (wanted.length > 0) await git.indexRecords(['--stage'], (record) => entries.add(record));
  return wanted.filter((line) => !entries.has(line));
}

/** A change counts as held when it is on disk or in the index, or has been committed since. */
async function holdsChanges(target: Target, checkout: Checkout | null): Promise<boolean> {
  const { site } = target;
  const placer = target.placer();
  let history: Promise<Map<Bytes, string[]>> | undefined;
  const committed = async (path: Bytes) =>
    (checkout && (await (history ??= committedSince(checkout, site.entry.head))).get(path)) ?? [];
  for (const [path, content] of site.files) {
    if (await isOnDisk(target, placer, path, content)) continue;
    const versions = await committed(path);
    if (versions.length === 0 || !(await isAmong(target, path, content, versions))) return false;
  }
  if (!checkout) return true;
  for (const path of readList(site, 'deleted')) {
    if (site.files.has(path) || !placer.fileAt(path)) continue;
    if (!(await committed(path)).some((version) => version.startsWith('000000'))) return false;
  }
  for (const line of await missingFromIndex(checkout, site)) {
    const versions = await committed(line.slice(line.indexOf('\t') + 1));
    if (!versions.some((version) => line.startsWith(toBytes(version)))) return false;
  }
  return true;
}

export async function holdsWork(target: Target): Promise<boolean> {
  const { site, folder, unfinished } = target;
  if (unfinished || !existsSync(folder)) return false;
  if (!site.entry.history) return holdsChanges(target, null);
  const checkout = target.existingCheckout;
  if (!checkout || checkout.hasNoIndex) return false;
  return (await holdsCommits(checkout, site)) && holdsChanges(target, checkout);
}

export async function allHoldWork(targets: readonly Target[]): Promise<boolean> {
  for (const target of targets) if (!(await holdsWork(target))) return false;
  return true;
}
