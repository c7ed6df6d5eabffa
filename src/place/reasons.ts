import { ENV_EPHEMERAL, REASON_USER_CONFIG, type ReasonCheck } from '../snapshot';
import { isMarkerOn, isOverrideOn } from '../system/variables';
import type { Facts } from './facts';
import { signalOf, type Layer } from './venues/detect';

const NAMED_SANDBOXES = [
  ['CLAUDE_CODE_REMOTE', 'Claude Code on the web'],
  ['DEVIN_TASK_ID', 'Devin'],
] as const;

/** Stands in the list of reasons where no other sandbox's marker is there to be named. */
export const NO_OTHER_SANDBOX = 'another sandbox';

const runsIn = (name: string) => `This runs in ${name}.`;

/** Every reason for ephemeral mode, highest first. None can be cancelled by a lower one. */
export function checkReasons(facts: Facts, layers: readonly Layer[]): ReasonCheck[] {
  const others = layers
    .filter(
      ({ venue, marker }) => venue.disposable && !NAMED_SANDBOXES.some(([name]) => name === marker.variable),
    )
    .map(({ venue, marker }) => ({ signal: signalOf(marker), meaning: runsIn(venue.name), active: true }));
  const noOther = {
    signal: NO_OTHER_SANDBOX,
    meaning: 'This runs in another sandbox that throws its disk away.',
    active: false,
  };
  return [
    {
      signal: ENV_EPHEMERAL,
      meaning: 'This place is marked temporary.',
      active: isOverrideOn(facts.variable(ENV_EPHEMERAL)),
    },
    ...NAMED_SANDBOXES.map(([signal, name]) => ({
      signal,
      meaning: runsIn(name),
      active: isMarkerOn(facts.variable(signal)),
    })),
    ...(others.length > 0 ? others : [noOther]),
    {
      signal: REASON_USER_CONFIG,
      meaning: 'A setting calls this place temporary.',
      active: facts.declared.ephemeral !== null,
    },
  ];
}

export function highestReason(reasons: readonly ReasonCheck[]): string {
  return reasons.find((reason) => reason.active)?.signal ?? '';
}

export function isDeclared(reason: string): boolean {
  return reason === ENV_EPHEMERAL || reason === REASON_USER_CONFIG;
}

/** Completes "because …". */
export function causeOf(reason: string, { declared }: Facts): string {
  if (reason === REASON_USER_CONFIG) return `${String(declared.ephemeral)} calls this machine temporary`;
  return reason.startsWith('/') ? `the file ${reason} exists` : `${reason} is set`;
}
