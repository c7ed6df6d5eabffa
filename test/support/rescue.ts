import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as core from '../../src/core';
import { probePlace } from '../../src/place/place';
import { findWork, writeRescue } from '../../src/rescue/rescue';
import { scratch } from './environment';
import { git } from './git';
import { fingerprint } from './trees';

export const steps = (folder, ...lines) => lines.forEach((line) => git.run(folder, ...line.split(' ')));

export function withSubmodule() {
  const { repo, remote, base } = git.cloned();
  git.run(repo, 'submodule', '-q', 'add', git.cloned().remote, 'lib');
  steps(repo, 'commit -qm lib', 'push -q');
  return { repo, remote, base, lib: path.join(repo, 'lib') };
}

/** What a scan of `roots` needs. `env` adds to the variables that describe the place. */
export function optionsFor(roots, { env = {}, git: gitOptions = {}, ...rest } = {}) {
  const place = probePlace([roots].flat(), { env: { ...process.env, ...env }, editor: null, settings: {} });
  return { place, git: { trusted: true, env: process.env, ...gitOptions }, ...rest };
}

export async function rescueOf(roots, { env = {}, git: gitOptions = {}, ...request } = {}) {
  const options = optionsFor(roots, { env, git: gitOptions });
  const output = request.output ?? path.join(scratch('output'), 'rescue.tar.gz');
  const choose = () => findWork([roots].flat(), request, options);
  return (await writeRescue(choose, { ...request, output, options })).result;
}

export function unpack(file) {
  const folder = scratch('unpacked');
  execFileSync('tar', ['-xzf', path.relative(folder, file)], { cwd: folder });
  return { folder, read: (name) => fs.readFileSync(path.join(folder, name), 'utf8') };
}

/** The names of the plain copies in the first folder of a rescue. */
export const filesIn = (file) =>
  Object.keys(fingerprint(unpack(file).folder))
    .flatMap((name) => /^repositories\/1\/files\/(.*)/s.exec(name)?.[1] ?? [])
    .sort();

/** Runs one block of the archive's own RESTORE.md in `target`, as a person with no git identity would. */
export function runScript(file, target, block = 0) {
  const { folder, read } = unpack(file);
  const commands = [...read('RESTORE.md').matchAll(/^```sh\n([^]*?)^```$/gm)][block][1];
  return spawnSync('sh', ['-c', commands], {
    cwd: target,
    env: { ...process.env, RESCUE: folder },
    encoding: 'utf8',
  });
}

/** A fresh clone of `remote`, or an empty folder. */
export function freshTarget(remote?) {
  const target = path.join(scratch('restored'), 'clone');
  if (remote) git.run(path.dirname(target), 'clone', '-q', remote, target);
  else fs.mkdirSync(target);
  return target;
}

export function restoreByScript(file, remote?, block = 0) {
  const target = freshTarget(remote);
  const { status, stderr } = runScript(file, target, block);
  assert.equal(status, 0, stderr);
  return target;
}

/** Restores into a fresh target, and gives that. */
export async function restore(file, remote?) {
  const target = freshTarget(remote);
  const { complete, warnings } = await core.restore(file, { into: target });
  assert.ok(complete || /are not in the rescue/.test(warnings.join()), warnings.join());
  return target;
}

/** The same, and the script in RESTORE.md must give an equal result. */
export async function restoreBothWays(file, remote?) {
  const [target, byScript] = [await restore(file, remote), restoreByScript(file, remote)];
  const describe = (folder) => [
    fs.existsSync(path.join(folder, '.git')) && stateOf(folder),
    fingerprint(path.dirname(folder), { skipGit: true }),
  ];
  assert.deepEqual(describe(target), describe(byScript));
  return target;
}

/** All that a restore must bring back. */
export function stateOf(repo) {
  const lines = (...args) => git.spawn(repo, args, { encoding: 'latin1' }).stdout.split(/[\0\n]/);
  const fsck = git.spawn(repo, ['fsck', '--connectivity-only', '--no-dangling']);
  // A switch with an empty index makes git name the empty tree, which it knows without storing it.
  const lacksOnlyEmptyTree = fsck.stdout === 'missing tree 4b825dc642cb6eb9a060e54bf8d69288fbee4904\n';
  assert.ok(fsck.status === 0 || lacksOnlyEmptyTree, `${repo} is damaged: ${fsck.stdout}${fsck.stderr}`);
  return {
    head: [
      git.attempt(repo, 'symbolic-ref', '-q', 'HEAD'),
      git.attempt(repo, 'rev-parse', '-q', '--verify', 'HEAD'),
    ],
    merging: git.attempt(repo, 'rev-parse', '-q', '--verify', 'MERGE_HEAD'),
    refs: lines('for-each-ref', 'refs/heads', 'refs/tags'),
    stashes: lines('stash', 'list', '--format=%H %gs'),
    index: lines('ls-files', '--stage', '-z'),
    // This tells an intent to add from a staged empty file.
    staged: lines('diff', '--cached', '--name-status', '--no-renames', '-z'),
    files: fingerprint(repo, { skipGit: true }),
  };
}
