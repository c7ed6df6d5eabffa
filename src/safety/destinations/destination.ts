import type { ScanOptions } from '../../at-risk/look';
import type { DestinationKind } from '../../place/config/values';

/** Read anew at each use, so that a change of settings or of trust applies. */
export type Surroundings = () => Pick<ScanOptions, 'place' | 'git'>;

export interface ListedFile {
  /** `<folder>/<file>`. */
  name: string;
  /** Changes whenever the file is written. Only the folder that was asked for in detail is sure to have it. */
  stamp?: string;
  bytes?: number;
  /** It is in the local history. */
  isLocal?: boolean;
  /** Another Unix user wrote it into a folder that anyone may write to. */
  isForeign?: boolean;
}

/** Contents by name. */
export type Files = ReadonlyMap<string, Buffer>;

export interface Limits {
  /** The work in one copy, in bytes. */
  maxSize: number;
  /** All of one owner's copies, in bytes. */
  maxTotal: number;
}

/** A place that holds safety copies. It knows nothing of them but names. A failure is thrown, with a sentence for people. */
export interface Destination {
  readonly kind: DestinationKind;
  /** For messages. It holds no credential. */
  readonly label: string;
  /** What a person gives to `--from`. It holds no credential. */
  readonly address: string;
  /** Set where it is a folder on this machine, and so can be lost with it. */
  readonly folder?: string;
  /** Where no setting says otherwise. */
  readonly limits: Limits;
  /** No setting can raise its limits. */
  readonly hasFixedLimits?: boolean;
  /** The least time between two writes. */
  readonly minIntervalMs?: number;
  /** For how long after `put` a file may be only in memory. It counts once it is still listed after that. */
  readonly flushMs?: number;
  /** Each call is slow, so files are removed many at a time. */
  readonly prunesLate?: boolean;
  /** Only encrypted copies may go here, since they may leave this machine. */
  readonly needsKey?: boolean;

  /** The files of every folder whose name starts with `prefix`, with those of the folder `detailed` in detail. */
  list(prefix: string, detailed?: string): Promise<ListedFile[]>;
  /** A file that is not there is left out of the result. */
  get(names: readonly string[]): Promise<Files>;
  /** Stores and checks the files. No file of a group appears before those of the groups before it. */
  put(...groups: Files[]): Promise<void>;
  remove(names: readonly string[]): Promise<void>;
  /** Called before a copy. It fails if the destination is no longer the one that it was, unless `isChosenAgain`. */
  prepare?(isChosenAgain: boolean, isFirstUse?: boolean): Promise<void>;
  /** How much more may be written, where that is known. */
  freeBytes?(): Promise<number>;
}

export class DestinationFull extends Error {}

/** The destination has never been there, so nothing says that it ever held copies. */
export class DestinationMissing extends Error {}

export const DISK_LIMITS: Limits = { maxSize: 2e9, maxTotal: 10e9 };
