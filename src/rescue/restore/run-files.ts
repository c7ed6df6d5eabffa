// Carries out a plan for the index and the work tree.
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { bytes, foldersAbove, joinBytes, pathIn, toBytes, toText, type Bytes } from '../../system/bytes';
import { attempt } from '../../system/fault';
import { stampOf } from '../../system/stamp';
import { forEachInSlices } from '../../system/time-slices';
import { decodeName } from '../manifest';
import { encryptedAmong } from '../pack/filtered';
import { readPart } from './contents';
import { isSubmodule, type FileStep } from './file-steps';
import { FilePlacer, type Content } from './place-file';
import type { FilePlan } from './plan-files';
import type { Target } from './target';
import type { UnpackedFile } from './unpack';

/** Input for `git update-index --index-info`. Mode 0 first takes out whatever the index has for a path. */
function indexLines({ site }: Target, steps: readonly FileStep[]): Bytes {
  const none = toBytes('0'.repeat(site.entry.history?.idLength ?? 40));
  const entries = steps.flatMap(({ path, entry }) =>
    entry ? entry.split(',').map((stage) => bytes`${toBytes(stage)}\t${path}`) : [],
  );
  return joinBytes([...steps.map(({ path }) => bytes`0 ${none} 0\t${path}`), ...entries], '\0');
}

function writeIndex(target: Target, steps: readonly FileStep[], env = {}): Promise<unknown> {
  const args = ['update-index', '--force-write-index', '-z', '--index-info'];
  return target.checkout.change(args, { input: indexLines(target, steps), env });
}

/** The plain copies that this checkout would commit unencrypted, since it lacks their filter. */
async function lockedFiles({ existingCheckout, site }: Target): Promise<Set<Bytes>> {
  const locked = new Set<Bytes>();
  if (!existingCheckout || site.files.size === 0) return locked;
  const { git } = existingCheckout;
  for (const [path, filter] of await encryptedAmong(git, [...site.files.keys()]))
    if ((await git.attempt(['config', '--get-regexp', `^filter\\.${filter}\\.(clean|process)$`])).code !== 0)
      locked.add(path);
  return locked;
}

/** Puts the files of one site in place, never over another, and notes what it could not do as asked. */
class FileWriter {
  /** By its own path, the name that each file got. */
  readonly names = new Map<Bytes, Bytes>();
  readonly warnings: string[] = [];
  private readonly placer: FilePlacer;

  constructor(private readonly target: Target) {
    this.placer = target.placer();
  }

  /** Git would write over an ignored file, so it writes the index's files elsewhere, and they are placed from there. */
  async placeFromIndex(steps: readonly FileStep[], env = {}): Promise<void> {
    if (steps.length === 0) return;
    const aside = await mkdtemp(join(this.target.rescue.scratch, 'tree-'));
    const input = joinBytes(
      steps.map(({ path }) => path),
      '\0',
    );
    await this.target.checkout.change(['checkout-index', '-z', '--stdin', `--prefix=${aside}/`], {
      input,
      env,
    });
    await forEachInSlices(steps, async (step) => {
      if (isSubmodule(step.entry)) return this.placer.makeFolder(step.path);
      const file = pathIn(aside, step.path);
      const stats = lstatSync(file);
      const link = stats.isSymbolicLink() ? readlinkSync(file, 'buffer') : undefined;
      return this.place(step, { file, size: stats.size, link });
    });
  }

  async placeCopies(steps: readonly FileStep[], onFile: () => void): Promise<void> {
    const { target, placer } = this;
    for (const folder of (target.site.entry.privateFolders ?? []).map(decodeName)) {
      placer.makeFolder(folder);
      chmodSync(pathIn(target.folder, placer.folderFor(folder)), 0o700);
    }
    const locked = await lockedFiles(target);
    await forEachInSlices(steps, async (step) => {
      const content = step.content as UnpackedFile;
      onFile();
      return locked.has(step.path) ? this.setAside(step.path, content) : this.place(step, content);
    });
  }

  private async place({ path, renamedTo = path }: FileStep, content: Content): Promise<void> {
    this.target.options.git.signal?.throwIfAborted();
    this.names.set(path, await this.placer.place(renamedTo, content));
  }

  private async setAside(path: Bytes, content: Content): Promise<void> {
    const vault = join(this.target.sideFolder, 'locked');
    await mkdir(vault, { recursive: true, mode: 0o700 });
    const kept = join(vault, toText(await new FilePlacer(vault).place(path, content)));
    await this.target.checkout.git.attempt(['checkout-index', '-q', '-z', '--stdin'], {
      input: bytes`${path}\0`,
    });
    this.warnings.push(
      `This clone is locked, and would commit ${toText(path)} unencrypted. Unlock it, then copy the file from ${kept}`,
    );
  }
}

/** Removes the folders that lost their last file, and those of submodules that are gone, as git does. */
function removeEmptyFolders(target: Target, { steps, removals }: FilePlan): void {
  const dropped = steps
    .filter(({ content, index }) => !content && index === 'differs')
    .map(({ path }) => path);
  const folders = new Set([...dropped, ...removals.flatMap((path) => [...foldersAbove(path)])]);
  const placer = target.placer();
  for (const folder of [...folders].sort().reverse())
    if (placer.isFolder(folder)) attempt(() => rmdirSync(pathIn(target.folder, folder)));
}

/** Gives the files that have changed since the plan. They stay, and the incoming ones go beside them. */
function removeUnchanged(target: Target, { steps, removals }: FilePlan): Set<Bytes> {
  const [placer, due, changed] = [target.placer(), new Set(removals), new Set<Bytes>()];
  for (const { path, stamp } of steps.filter((step) => due.has(step.path))) {
    const stats = placer.fileAt(path);
    if (stats && stampOf(stats) !== stamp) changed.add(path);
    else if (stats) rmSync(pathIn(target.folder, path), { force: true });
  }
  return changed;
}

export async function runFiles(target: Target, plan: FilePlan, onFile: () => void) {
  const { folder, site, rescue } = target;
  const savedMeanwhile = removeUnchanged(target, plan);
  for (const path of plan.emptied) attempt(() => rmdirSync(pathIn(folder, path)));
  for (const { path, content } of plan.modeChanges)
    chmodSync(pathIn(folder, path), (content as UnpackedFile).mode);
  if (site.entry.history)
    await writeIndex(
      target,
      plan.steps.filter(({ index }) => index === 'differs'),
    );

  // Where a disk does not tell case apart, removing `A` also takes an `a` that looked right.
  const placer = target.placer();
  const due = plan.steps.filter(({ path, onDisk }) => onDisk !== 'same' || !placer.fileAt(path));
  const writer = new FileWriter(target);
  await writer.placeFromIndex(due.filter(({ content, index }) => content === 'entry' && index !== 'own'));
  await writer.placeCopies(
    due.filter(({ content }) => typeof content === 'object'),
    onFile,
  );

  // Where the user's staged version stays in the index, the rescue's can only go to the disk.
  const displaced = plan.steps.filter(({ index, entry }) => index === 'own' && entry.endsWith(' 0'));
  const env = { GIT_INDEX_FILE: join(rescue.scratch, `index-${site.entry.folder.replace(/\D/g, '')}`) };
  if (displaced.length > 0) await writeIndex(target, displaced, env);
  await writer.placeFromIndex(displaced, env);
  removeEmptyFolders(target, plan);
  return { names: writer.names, warnings: writer.warnings, savedMeanwhile };
}

export async function addIntents({ checkout, site, rescue }: Target): Promise<void> {
  const add = ['--literal-pathspecs', 'add', '-N', '-f', '--pathspec-from-file=-', '--pathspec-file-nul'];
  if (site.parts.has('intent-to-add')) await checkout.change(add, { input: readPart(site, 'intent-to-add') });
  for (const intent of site.entry.history?.outdatedIntents ?? []) {
    // `git add -N` takes its mode from a file, so one is made for it in a work tree of its own.
    const [tree, path] = [await mkdtemp(join(rescue.scratch, 'intent-')), decodeName(intent.path)];
    mkdirSync(pathIn(tree, dirname(path) as Bytes), { recursive: true });
    if (intent.mode === '120000') symlinkSync('x', pathIn(tree, path));
    else writeFileSync(pathIn(tree, path), '', { mode: intent.mode === '100755' ? 0o755 : 0o644 });
    await checkout.change([`--work-tree=${tree}`, ...add], { input: bytes`${path}\0` });
  }
}
