// The one wording of why ephemeral mode is on or off.
import type { Place } from '../place/place';
import { causeOf } from '../place/reasons';
import { listed } from './words';

export const MODE_MEANING = 'Ephemeral mode tells tools to keep nothing here.';

/** Completes "because …" with every reason that is on. */
export function causesOfMode({ reasons, facts }: Place): string {
  return listed(reasons.filter(({ active }) => active).map(({ signal }) => causeOf(signal, facts)));
}

/** Completes "It is off, because …". The mode is for a place that throws its whole disk away. */
export function whyModeIsOff(place: Place, root: string): string {
  const loss = place.worstLoss(root);
  if (place.isJob) return 'tools can use the disk until the job ends';
  if (!loss) return 'nothing marks this machine as temporary';
  if (loss.event === 'rebuild')
    return place.fateOf(loss.path).stop === 'kept'
      ? 'a stop keeps your files'
      : 'a stop is not known to lose your files';
  const isAllLost = loss.role === 'workspace' && place.fateOf(place.facts.home.path).stop === 'lost';
  return isAllLost
    ? `tools can use the disk until ${place.clause('stop')}`
    : 'only some folders are temporary';
}
