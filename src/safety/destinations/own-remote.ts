// The projects on this machine whose copies go to their own remote. A setting would send every project's there.
import { join } from 'node:path';
import { findRepository } from '../../git/repository';
import { fetchUrls } from '../../identity/remote';
import { normalizeRemoteUrl } from '../../identity/remote-url';
import type { DestinationAddress } from '../../place/config/values';
import { attemptOr, Fault } from '../../system/fault';
import { shortHash } from '../../system/file-hash';
import { readJsonFile, writeJsonFile } from '../../system/json-file';
import { dataFolder } from '../../system/state-folder';
import type { Env } from '../../system/variables';

export const ORIGIN: DestinationAddress = { kind: 'git', where: 'origin' };

export const isOrigin = ({ kind, where }: DestinationAddress): boolean =>
  kind === ORIGIN.kind && where === ORIGIN.where;

/** What the editor calls a destination with that label. */
export const nameOf = (address: DestinationAddress, label: string): string =>
  isOrigin(address) ? 'this project’s remote' : label;

function originOf(root: string): string | undefined {
  const config = attemptOr(null, () => findRepository(root))?.config;
  return config === undefined || config instanceof Fault ? undefined : fetchUrls(config).get(ORIGIN.where);
}

export const hasOrigin = (root: string): boolean => originOf(root) !== undefined;

const fileIn = (env: Env) => join(dataFolder(env), 'own-remotes.json');
const readChosen = (env: Env) => attemptOr(undefined, () => readJsonFile<string[]>(fileIn(env))) ?? [];

/** Another project that is cloned into the same folder has another remote, and inherits nothing. */
const idOf = (root: string) => shortHash(`${root}\n${normalizeRemoteUrl(originOf(root) ?? '')}`, 16);

/** Whether that was chosen for each of the folders. */
export function usesOwnRemote(roots: readonly string[], env: Env): boolean {
  const chosen = readChosen(env);
  return chosen.length > 0 && roots.length > 0 && roots.every((root) => chosen.includes(idOf(root)));
}

export function setUsesOwnRemote(roots: readonly string[], env: Env, isUsed: boolean): void {
  const [ids, before] = [roots.map(idOf), readChosen(env)];
  const others = before.filter((id) => !ids.includes(id));
  if (isUsed || others.length < before.length)
    writeJsonFile(fileIn(env), isUsed ? [...others, ...ids] : others);
}
