// Who a checkout is in the names of its copies: its series, its workspace and its owner.
import type { ScanOptions } from '../../at-risk/look';
import { runGit } from '../../git/runner';
import { toText } from '../../system/bytes';
import { shortHash } from '../../system/file-hash';
import { nearestExisting } from '../../system/paths';
import { processTable } from '../../system/process-life';
import type { Key } from '../store/key';
import { NO_OWNER, type SeriesName } from '../store/names';
import { firstIdOf, inodeOf } from './folder-ids';
import { repositoryOf } from './top';
import type { Whereabouts } from './whereabouts';

/** Agents commit under one address for all their users, so such an address says nothing of whose work it is. */
const AGENT_EMAIL =
  /\[bot\]@|^noreply@(anthropic|openai|github)\.com$|^(claude|codex)@|^cursoragent@|copilot@(users\.noreply\.)?github\.com$|@all-hands\.dev$|@(devin|aider)\.(ai|chat)$/;

export interface CheckoutIdentity extends Whereabouts {
  /** The series that this checkout writes to. */
  series: SeriesName;
  /** The owners whose copies are restored here with no name given, and what this workspace is called in their names. */
  owners: string[];
  workspaces: string[];
  /** For people. */
  ownerName: string | null;
  /** The same for all worktrees of one repository. */
  repository: string;
  isLinkedWorktree: boolean;
  /** The same for all processes on this machine until it restarts. */
  machine: string;
}

/** The declared owner, or else git's address for the user. */
export async function ownerNameOf(root: string, { place, git }: ScanOptions): Promise<string | null> {
  const declared = place.facts.declared.safetyCopies.owner;
  if (declared) return declared.toLowerCase();
  const { stdout } = await runGit({ cwd: nearestExisting(root), args: ['config', 'user.email'] }, git);
  const email = toText(stdout).trim().toLowerCase();
  return email && !AGENT_EMAIL.test(email) ? email : null;
}

function ownersOf(key: Key | null, ownerName: string | null, declared: string | undefined): string[] {
  if (key) return [...(declared ? key.ownerTags(declared.toLowerCase()) : []), ...key.ownerTags()];
  return ownerName ? [`o${shortHash(ownerName, 12)}`, NO_OWNER] : [NO_OWNER];
}

export function identify(
  where: Whereabouts,
  key: Key | null,
  ownerName: string | null,
  { place }: ScanOptions,
): CheckoutIdentity {
  const { top, workspace, folder } = where;
  const plainWorkspace = workspace.id ?? shortHash(workspace.name, 16);
  const nameInLayout1 = workspace.id ?? workspace.name.replace(/[^\w-]+|^-/g, '_').slice(0, 80);
  const owners = ownersOf(key, ownerName, place.facts.declared.safetyCopies.owner);
  const workspaces = [...(key?.tags(plainWorkspace, 16) ?? []), plainWorkspace, nameInLayout1];
  const inode = inodeOf(top, place);
  const life = folder.lives.find((one) => one.inode === inode) ?? folder.lives[0];
  const { gitDir, commonDir } = repositoryOf(top) ?? {};
  return {
    ...where,
    series: { owner: owners[0] as string, workspace: workspaces[0] as string, id: String(life?.series) },
    owners,
    workspaces,
    ownerName,
    repository: firstIdOf(commonDir ?? top, place),
    isLinkedWorktree: gitDir !== commonDir,
    machine: processTable(),
  };
}
