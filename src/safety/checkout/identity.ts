// Who a checkout is to its destination: its series, its workspace and its owner.
import { readFileSync, readlinkSync, statSync } from 'node:fs';
import { hostname } from 'node:os';
import type { ScanOptions } from '../../at-risk/look';
import { runGit } from '../../git/runner';
import { readWorkspace } from '../../identity/workspace';
import { upperFolderOf } from '../../place/mount-kinds';
import { mountLineOf } from '../../place/mounts';
import type { Place } from '../../place/place';
import { toText } from '../../system/bytes';
import { attemptOr } from '../../system/fault';
import { shortHash } from '../../system/file-hash';
import { nearestExisting } from '../../system/paths';
import { checkoutTop, repositoryOf } from './top';
import type { Key } from '../store/key';
import { NO_OWNER, type SeriesName } from '../store/names';

/** Agents commit under one address for all their users, so such an address says nothing of whose work it is. */
const AGENT_EMAIL =
  /\[bot\]@|^noreply@(anthropic|openai|github)\.com$|^(claude|codex)@|^cursoragent@|copilot@(users\.noreply\.)?github\.com$|@all-hands\.dev$|@(devin|aider)\.(ai|chat)$/;

export interface CheckoutIdentity {
  /** The folder that paths in a copy start from: the top of the work tree, or a plain folder itself. */
  top: string;
  /** The series that this checkout writes to. */
  series: SeriesName;
  /** The owners whose copies are restored here with no name given, and what this workspace is called in their names. */
  owners: string[];
  workspaces: string[];
  /** For people. */
  ownerName: string | null;
  workspace: { id: string | null; name: string };
  /** The same for all worktrees of one repository. */
  repository: string;
  /** The same for all processes on this machine until it restarts. */
  machine: string;
}

/** With no `statx`, Node gives a Linux file's change time as its birth time. No file in /proc has a real one. */
const hasBirthTimes = () =>
  process.platform !== 'linux' || attemptOr(0, () => statSync('/proc').birthtimeMs) === 0;

/**
 * Tells a folder from any other for as long as it lasts, and is never stored in it. A folder that came with an image
 * is the same on every machine made from that, so the machine's own layer and name count too. A volume outlasts both.
 */
function folderId(folder: string, { facts }: Place): string {
  const stats = attemptOr(null, () => statSync(folder));
  const line = facts.mounts && mountLineOf(facts.mounts, folder);
  const ofMachine = line?.point === '/' ? [upperFolderOf(line), attemptOr('', hostname)] : [];
  return shortHash(
    JSON.stringify([folder, stats?.ino, hasBirthTimes() && stats?.birthtimeMs, ofMachine]),
    12,
  );
}

function machineId(): string {
  const bootId = attemptOr('', () => readFileSync('/proc/sys/kernel/random/boot_id', 'utf8'));
  return shortHash(
    attemptOr('', hostname) + bootId + attemptOr('', () => readlinkSync('/proc/self/ns/pid')),
    12,
  );
}

async function ownerNameOf(root: string, { place, git }: ScanOptions): Promise<string | null> {
  const declared = place.facts.declared.safetyCopies.owner;
  if (declared) return declared.toLowerCase();
  const { stdout } = await runGit({ cwd: nearestExisting(root), args: ['config', 'user.email'] }, git);
  const email = toText(stdout).trim().toLowerCase();
  return email && !AGENT_EMAIL.test(email) ? email : null;
}

/** `root` is a real path, and need not exist. */
export async function identify(
  root: string,
  key: Key | null,
  options: ScanOptions,
): Promise<CheckoutIdentity> {
  const top = checkoutTop(root, options.place);
  const [workspace, ownerName] = await Promise.all([
    readWorkspace(top, options.git),
    ownerNameOf(top, options),
  ]);
  const plainWorkspace = workspace.id ?? shortHash(workspace.name, 16);
  const nameInLayout1 = workspace.id ?? workspace.name.replace(/[^\w-]+|^-/g, '_').slice(0, 80);
  const plainOwners = ownerName ? [`o${shortHash(ownerName, 12)}`, NO_OWNER] : [NO_OWNER];
  const owners = key?.tags('owner', 12).map((tag) => `k${tag}`) ?? plainOwners;
  const workspaces = [...(key?.tags(plainWorkspace, 16) ?? []), plainWorkspace, nameInLayout1];
  return {
    top,
    series: {
      owner: owners[0] as string,
      workspace: workspaces[0] as string,
      id: folderId(top, options.place),
    },
    owners,
    workspaces,
    ownerName,
    workspace,
    repository: folderId(repositoryOf(top)?.commonDir ?? top, options.place),
    machine: machineId(),
  };
}
