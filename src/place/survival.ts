import {
  ENV_EPHEMERAL,
  REASON_USER_CONFIG,
  type Evidence,
  type Fate,
  type FolderEvidence,
  type FolderFate,
  type StorageEvent,
} from '../snapshot';
import { isInside } from '../system/paths';
import { isOverrideOff, isOverrideOn } from '../system/variables';
import type { Facts } from './facts';
import { MOUNT_NAMES, type MountKind } from './mount-kinds';
import { storageOf, type Question, type Verdict } from './question';
import { causeOf } from './reasons';
import { bySignOfLoss } from './signs-of-loss';
import { signalOf, type Layer } from './venues/detect';
import { applies } from './venues/rules';
import { sourceLink } from './venues/venue';

export interface Judgement {
  fate: FolderFate;
  evidence: FolderEvidence;
}

const WORST_FIRST: readonly (Fate | undefined)[] = ['lost', 'unknown', 'kept'];

/** The deepest declared folder decides, and of two equal ones the less safe. */
function byDeclaration({ facts, path, event }: Question): Verdict | undefined {
  const [rule] = facts.declared.rules
    .filter((candidate) => candidate[event] && isInside(candidate.under, path, facts.platform))
    .sort(
      (a, b) =>
        b.under.length - a.under.length || WORST_FIRST.indexOf(a[event]) - WORST_FIRST.indexOf(b[event]),
    );
  const fate = rule?.[event];
  if (!rule || !fate) return undefined;
  return {
    fate,
    signal: rule.source,
    confidence: 'declared',
    sentence: `The folder is listed in ${rule.source}.`,
  };
}

function byOverride({ facts, path }: Question): Verdict | undefined {
  const lost = (signal: string, cause: string): Verdict => ({
    fate: 'lost',
    signal,
    confidence: 'declared',
    sentence: `${cause.replace(/^the/, 'The')}.`,
  });
  if (isOverrideOn(facts.variable(ENV_EPHEMERAL))) return lost(ENV_EPHEMERAL, causeOf(ENV_EPHEMERAL, facts));
  if (facts.declared.ephemeral) return lost(REASON_USER_CONFIG, causeOf(REASON_USER_CONFIG, facts));
  const homeIsTemporary =
    isOverrideOff(facts.variable('OX_PERSIST_DISK')) && isInside(facts.home.path, path, facts.platform);
  return homeIsTemporary ? lost('OX_PERSIST_DISK', 'OX_PERSIST_DISK is off') : undefined;
}

/** The most specific venue decides, even when it has no rule: a pod's rules say nothing of Binder. */
function byVenue(question: Question): Verdict | undefined {
  const [layer] = question.layers;
  if (!layer) return undefined;
  const { venue, marker } = layer;
  const rule = venue.rules.find((candidate) => candidate[question.event] && applies(candidate, question));
  if (!rule && venue.plain) return undefined;
  return {
    fate: rule?.[question.event] ?? 'unknown',
    signal: signalOf(marker),
    confidence: rule ? 'documented' : 'assumed',
    sentence: rule ? rule.why : `Nothing says what becomes of these files here (${venue.name}).`,
    ...(venue.sources[0] && { link: sourceLink(venue.sources[0]) }),
  };
}

const KEPT_BY_A_RESTART: readonly MountKind[] = ['disk', 'bind', 'named-volume', 'windows-drive', 'network'];

function isInTempFolder({ temp, home, platform }: Facts, path: string): boolean {
  // A TMPDIR that is set to the home folder, or above it, does not make home a temp folder.
  const own = isInside(temp.path, home.path, platform) ? [] : [temp.path];
  // On macOS the real path of /tmp is /private/tmp.
  return ['/tmp', '/private/tmp', ...own].some((folder) => isInside(folder, path, platform));
}

function byDefault({ facts, path, mount, event }: Question): Verdict {
  const assumed = (fate: Fate, sentence: string): Verdict => ({
    fate,
    signal: 'none',
    confidence: 'assumed',
    sentence,
  });
  if (event !== 'stop') return assumed('unknown', 'Nothing here says what a rebuild or a delete would keep.');
  if (isInTempFolder(facts, path))
    return assumed('unknown', 'Many systems clear the temp folder, at a restart or as files age.');
  if (!mount)
    return assumed('kept', 'The files are assumed to be on an ordinary disk, which a restart keeps.');
  return KEPT_BY_A_RESTART.includes(mount.kind)
    ? assumed('kept', 'The files are on an ordinary disk, which a restart keeps.')
    : assumed(
        'unknown',
        `The files are on ${MOUNT_NAMES[mount.kind]}, and nothing says whether a stop keeps that.`,
      );
}

const NO_FOLDER: Verdict = {
  fate: 'unknown',
  signal: 'none',
  confidence: 'assumed',
  sentence: 'There is no such folder on this machine.',
};

/** What becomes of one path at a stop, a rebuild and a delete, and why. */
export function judgePath(facts: Facts, layers: readonly Layer[], path: string): Judgement {
  const { mount, line } = storageOf(facts, path);
  const judge = (event: StorageEvent): [Fate, Evidence] => {
    const question = { facts, layers, path, mount, line, event };
    const { fate, ...evidence } = path
      ? (byDeclaration(question) ??
        byOverride(question) ??
        bySignOfLoss(question) ??
        byVenue(question) ??
        byDefault(question))
      : NO_FOLDER;
    return [fate, evidence];
  };
  const [stop, rebuild, removal] = [judge('stop'), judge('rebuild'), judge('delete')];
  return {
    fate: { path, stop: stop[0], rebuild: rebuild[0], delete: removal[0] },
    evidence: {
      mount: mount
        ? MOUNT_NAMES[mount.kind] + (mount.readOnly ? ', read-only' : '')
        : 'an unknown kind of storage',
      stop: stop[1],
      rebuild: rebuild[1],
      delete: removal[1],
    },
  };
}
