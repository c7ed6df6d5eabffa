// Makes a folder a checkout, and gives it the rescue's objects.
import { appendFile, mkdir, open, readdir, rename, rm, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { readOptionalConfig } from '../../git/config';
import { runGit } from '../../git/runner';
import { relativeBytes, toBytes, toText } from '../../system/bytes';
import { decodeName, type ManifestHistory } from '../manifest';
import { lfsObjectPath } from '../pack/filtered';
import type { Checkout } from './checkout';
import { FilePlacer } from './place-file';
import { Refusal } from './refusal';
import { CLONE_DRAFT } from './names';
import type { Target } from './target';

const historyOf = ({ site }: Target) => site.entry.history as ManifestHistory;

/** Registers a submodule in its parent, and gives the URL that the parent has for it. */
async function registerSubmodule({ parent, site }: Target, path: string): Promise<string[]> {
  const checkout = parent?.existingCheckout;
  if (!checkout) return [];
  await checkout.git.attempt(['--literal-pathspecs', 'submodule', '-q', 'init', '--', path]);
  const listed = readOptionalConfig(join(parent.folder, '.gitmodules')).find(
    ({ key, value }) => key.endsWith('.path') && value === path,
  );
  const key = listed?.key.replace(/path$/, 'url') ?? `submodule.${site.entry.submodule}.url`;
  return toText((await checkout.git.attempt(['config', '--', key])).stdout)
    .split('\n')
    .filter(Boolean);
}

async function clone(
  { folder, options, site }: Target,
  remote: string,
  urls: readonly string[],
): Promise<void> {
  const draft = join(folder, CLONE_DRAFT);
  let cause = `the rescue has no URL for ${site.entry.remote}`;
  try {
    for (const url of urls) {
      await rm(draft, { recursive: true, force: true });
      const args = ['clone', '-q', '--no-checkout', '-o', remote, '--', url, draft];
      const { failure } = await runGit({ cwd: folder, args, network: true, timeoutMs: 0 }, options.git);
      if (failure !== null) {
        cause = failure;
        continue;
      }
      // The clone's own branch goes, so that the rescue's can have that name wherever the remote has got to.
      const branch = (
        await runGit({ cwd: draft, args: ['symbolic-ref', '-q', 'HEAD'] }, options.git)
      ).stdout.trim();
      if (branch) await runGit({ cwd: draft, args: ['update-ref', '-d', branch] }, options.git);
      return await rename(join(draft, '.git'), join(folder, '.git'));
    }
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
  throw new Refusal(
    'OTHER_HISTORY',
    `The project could not be cloned (${cause}). Clone it yourself, and restore into that clone`,
  );
}

async function makeRepository(target: Target): Promise<void> {
  const {
    site: { entry },
    folder,
    options,
  } = target;
  const { idLength, remotes, cloneFrom } = historyOf(target);
  const submodulePath = entry.kind === 'submodule' && entry.inside ? toText(decodeName(entry.inside)) : null;
  const registered = submodulePath ? await registerSubmodule(target, submodulePath) : [];
  if (!target.existingCheckout && entry.remote !== null) {
    const own = remotes.filter(({ name }) => name === cloneFrom).map(({ url }) => url);
    await clone(target, cloneFrom ?? 'origin', [...own, ...registered]);
  } else if (!target.existingCheckout) {
    const args = ['init', '-q', ...(idLength === 64 ? ['--object-format=sha256'] : [])];
    const { failure } = await runGit({ cwd: folder, args }, options.git);
    if (failure !== null) throw new Error(failure);
  }
  // The config of a checkout that was there before is left alone. A remote that exists already is refused by git.
  if (target.checkout.hasNoIndex)
    for (const { name, url } of remotes)
      await target.checkout.git.attempt(['remote', 'add', '--', name, url]);
}

/** Unless the folder is a checkout already, makes it a clone, a new repository or a linked worktree, with no files. */
export async function createCheckout(target: Target): Promise<void> {
  const main = target.besideOf ?? (target.layout.isLinked ? target.parent : undefined);
  if (!main) return makeRepository(target);
  if (target.existingCheckout) return;
  const anyCommit = await main.checkout.change(['rev-list', '-n', '1', '--all']);
  await main.checkout.change([
    'worktree',
    'add',
    '-q',
    '--no-checkout',
    '--detach',
    '--',
    target.folder,
    anyCommit,
  ]);
}

/** Fetches the pushed commits that the work builds on, and adds the rescue's own objects. */
export async function loadObjects(target: Target, checkout: Checkout): Promise<void> {
  const { needed, remotes } = historyOf(target);
  const urls = remotes.map(({ url }) => url);
  for (const id of needed) {
    const message = `This work builds on commit ${id}, which was pushed, and which no remote gives out now. Fetch it from a clone that has it, and restore into that`;
    if (!(await checkout.fetch(id, urls))) throw new Refusal('OTHER_HISTORY', message);
  }
  const [bundle, pack] = [target.site.parts.get('commits.bundle'), target.site.parts.get('objects.pack')];
  if (bundle) await checkout.change(['bundle', 'unbundle', bundle.file]);
  if (pack) {
    const input = await open(pack.file);
    await checkout.change(['index-pack', '--stdin'], { input: input.fd }).finally(() => input.close());
  }
}

/** Moves the objects that were loaded for a plan into the repository. Git sees a pack by its index, so that goes last. */
export async function releaseObjects(quarantine: string, { repository }: Checkout): Promise<void> {
  const placer = new FilePlacer(join(repository.commonDir, 'objects'));
  const paths = (await readdir(quarantine, { recursive: true })).map((path) => path.replaceAll('\\', '/'));
  const objects = paths.filter((path) => /^([0-9a-f]{2}|pack)\/(pack-)?[0-9a-f]+(\.\w+)?$/.test(path));
  for (const path of objects.sort((a, b) => Number(a.endsWith('.idx')) - Number(b.endsWith('.idx')))) {
    const file = join(quarantine, path);
    if (!placer.statsOf(toBytes(path)))
      await placer.place(toBytes(path), { file, size: (await stat(file)).size });
  }
}

/** Tells git which of the rescue's commits have no parents here. Resolves to whether any has none. */
export async function markShallow(target: Target): Promise<boolean> {
  const { git, repository } = target.checkout;
  let isShallow = false;
  for (const id of historyOf(target).shallow) {
    if ((await git.attempt(['rev-list', '--quiet', id])).code === 0) continue;
    await appendFile(join(repository.commonDir, 'shallow'), `${id}\n`);
    isShallow = true;
  }
  return isShallow;
}

export async function addLfsObjects({ checkout, site }: Target): Promise<void> {
  for (const object of site.lfsObjects) {
    const path = lfsObjectPath(checkout.repository, object.sha256);
    await mkdir(dirname(path), { recursive: true });
    await new FilePlacer(dirname(path)).place(relativeBytes(dirname(path), path), object);
  }
}
