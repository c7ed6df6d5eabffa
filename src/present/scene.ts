import type { Alarm } from '../at-risk/watch';
import type { Place } from '../place/place';
import type { Coverage } from '../safety/copying/coverage';
import type { Loss } from '../safety/store/record';
import type { Snapshot } from '../snapshot';

/** All that a view may know. Every view is drawn from the same one, so that no two disagree. */
export interface Scene {
  place: Place;
  /** The active folder, as the place was given it. Empty where there is none on this machine. */
  root: string;
  snapshot: Snapshot;
  minutesLeft: number | null;
  /** Unset where work is not counted unasked. */
  alarm?: Alarm | null;
  /** Unset while safety copies are off. `uncopied` is null while no work counts as copied. */
  copies?: Coverage & { uncopied: number | null; dueInSeconds?: number };
  /** A fresh loss, and how many other checkouts' work waits to be restored. */
  history?: { loss?: Loss; waiting: number; hasCopies: boolean };
}
