// The words of the editor's notices and questions about safety copies.
import type { Place } from '../place/place';
import type { Forecast, OtherBranch } from '../safety/history/forecast';
import { asSentence } from './words';

const COMMAND_LINE =
  /(?<![\w/\\.-])run-context (key|start|stop|status|history|diff|undo|restore|rescue|forget)\b|\s--[a-z]/;

/** By a venue's id, where it takes the secrets that each new machine gets. */
const SECRET_STORES: Record<string, string> = {
  codespaces: 'GitHub Settings > Codespaces > Secrets',
  'gitpod-classic': 'your Gitpod user settings, under Variables',
  runpod: 'RunPod’s Secrets, and your pod’s environment variables',
};

export const REPLACES_NOTHING = 'Any file that this replaces stays in a commit or a safety copy.';

/** A message from below, less its advice to run a command or add a flag. */
export function withoutCommands(message: string): string {
  const kept = message.split(/(?<=\.) (?=[A-Z])|: (?=see )/).filter((part) => !COMMAND_LINE.test(part));
  return asSentence(kept.join(' ') || message);
}

export function secretStoreOf({ layers }: Place): string {
  return (
    layers.map(({ venue }) => SECRET_STORES[venue.id]).find(Boolean) ??
    'the secrets or variables of this place'
  );
}

export function lockedSentence(label: string, hasKey: boolean): string {
  return hasKey
    ? `Some copies in ${label} need another key than this machine has.`
    : `The copies in ${label} are encrypted, and this machine does not have their key.`;
}

const whyOtherBranch = ({ from, isInUse }: OtherBranch) =>
  isInUse ? `${from} is open in another worktree` : `${from} has newer commits here`;

/** What to know before a restore. Undefined where the work simply goes back onto its branch. */
export function forecastSentence({ otherBranch, isBeside }: Forecast): string | undefined {
  if (isBeside)
    return 'This folder has changes of its own, so the work can only go into a new folder beside it.';
  return otherBranch && `It will be on the branch ${otherBranch.to}, because ${whyOtherBranch(otherBranch)}.`;
}

export function otherBranchSentence(branch: OtherBranch): string {
  return `It has a branch of its own, because ${whyOtherBranch(branch)}. ${branch.from} is unchanged: merge it to have both.`;
}
