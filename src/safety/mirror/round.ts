// What one round of sending is asked for, and what it gives.
import type { WorkCounts } from '../../results';
import type { Warning } from '../../system/warning';
import type { GiveWay } from '../store/large-files';
import type { LastCopy } from '../store/ledger';
import type { CopyChoices, Loss } from '../store/record';
import { SeriesReader } from '../store/series-reader';

/** Another machine writes to this checkout's series. */
export class SeriesTaken extends Error {}

export interface Sent {
  /** The time of the newest local copy that the destination is up to date with. */
  time: number;
  /** The time of the copy there that holds that work. Undefined where there is no work. */
  heldAt?: number;
  /** Set when this very round sent a copy. `bytes` is what it added to the destination. */
  written?: { counts: WorkCounts; bytes: number };
  /** What the destination's copy lacks beyond what the local one does. */
  uncovered: Warning[];
  notices: string[];
  /** The copy waits for its turn or for the disk. Ask again after this many milliseconds. */
  dueInMs?: number;
  /** Sends the large files that wait for their turn. The round after that lists them. */
  storeWaiting?: (giveWay?: GiveWay) => Promise<void>;
}

export interface SendRequest {
  /** What the destination may have. A copy whose writer was asked for more is not sent. */
  choices: CopyChoices;
  maxSize: number;
  inlineBytes: number;
  /** It does not wait for a paced destination's turn. */
  isUrgent?: boolean;
  /** Nothing says that the work has changed, so a destination that was listed lately is left alone. */
  isSweep?: boolean;
  /** The user has just chosen the destination, so it may start afresh. */
  isChosenAgain?: boolean;
  /** What the work has lost since a copy that only the destination has, as after this machine lost its history. */
  lossSince?: (last: LastCopy, reader: SeriesReader) => Promise<Loss | undefined>;
}
