// What the writers of one series know of it, so that a copy costs no reading of the destination.
import { isRecord, type PartName, type SeriesName } from './names';
import type { Entry, Extent, Loss, Summary } from './record';

export interface KnownPart extends PartName {
  /** It is still only in the outbox. */
  isUnsent?: true;
  /** Its stamp at the destination, when it was first listed there. */
  stamp?: string;
  /** It has changed at the destination, so no new copy builds on it. */
  isSuspect?: true;
  /** For a piece: the times of the first and the last copy that need it. */
  span?: [from: number, to: number];
  /** For a piece of a large file, which a copy can lose and still restore the rest. */
  large?: { path: string; size: number; extents: Extent[] };
  /** For a record. */
  copy?: { holdsWork: boolean; isWhole: boolean; lacksCommits: boolean; wayBack?: number };
  /** For a pin. */
  pin?: Pick<Loss, 'at' | 'isMinor'>;
}

/** A branch, a stash or a detached HEAD. `ref` is the full name, `stash` or `HEAD`. */
export type Tip = Loss['tips'][number] & { isUnpushed: boolean };

/** What the next copy is compared with. */
export interface LastCopy {
  time: number;
  summary: Summary;
  entries: Entry[];
  tips: Tip[];
  /** The tracked files that were deleted. */
  deleted: string[];
  /** A restore had been cut short in the checkout. */
  isHalfRestored?: boolean;
  /** Some part of it is damaged or gone, so the next copy is written even if no work has changed. */
  isBroken?: boolean;
}

/** A loss, with what is needed to join it to one that follows within seconds. */
export interface PinnedLoss {
  /** The time of the pinned copy. */
  time: number;
  loss: Loss;
  /** How many files, commits, stashes and editors the pinned copy held, and how many of them are lost. */
  items: { held: number; lost: number };
  /** The ids of the pinned copy's tips. */
  tips: string[];
  /** The way back as of the pinned copy. */
  wayBack: number;
}

export interface Ledger {
  series: SeriesName;
  /** By file name. */
  parts: Record<string, KnownPart>;
  last?: LastCopy;
  /** The base that records are written against, the names that differ from it, and what those records have cost. */
  base?: { id: string; bytes: number; changed: string[]; spent: number };
  lastLoss?: PinnedLoss;
  /** Large files that are stored, and wait for the next copy to list them. */
  stored: Entry[];
  /** Parts that no copy needs any more, until the destination has removed them. */
  obsolete: PartName[];
  /** The bytes of this owner's other series, as of `at`. */
  others?: { bytes: number; at: number };
  /** A guess at the room in a destination that said that it was full, and says no more than that. */
  quota?: { bytes: number; at: number };
  /** When the series was last listed, and when a write to it was last confirmed. */
  checkedAt?: number;
  sentAt?: number;
  /** The destination was found not to be public at this time. */
  privateAt?: number;
  /** A series that the checkout had before this one has been looked at for a loss. */
  isEarlierClosed?: boolean;
  /** The user has been told that `maxTotal` is exceeded. */
  isOverTotal?: boolean;
}

/** Where the writers of one series on one machine keep their ledger and the parts that wait to be sent. */
export interface LocalStore {
  /** The result is shared, and must not be changed. */
  read(): Promise<Ledger>;
  /** Changes the ledger while no other writer can. Nothing is saved if `change` fails. */
  update<T>(change: (ledger: Ledger) => T | Promise<T>): Promise<T>;
  /** Runs `action` while no other writer does so for the same purpose. */
  exclusively<T>(purpose: 'sending' | 'large-files', action: () => Promise<T>): Promise<T>;
  isBusyWith(purpose: 'large-files'): Promise<boolean>;
  /** Puts a part into the outbox. It stays there for as long as the ledger calls it unsent. */
  hold(file: string, stored: Buffer): Promise<void>;
  take(file: string): Promise<Buffer | null>;
}

export function emptyLedger(series: SeriesName): Ledger {
  return { series, parts: {}, stored: [], obsolete: [] };
}

export const partsIn = ({ parts }: Pick<Ledger, 'parts'>): KnownPart[] => Object.values(parts);

/** Newest first. */
export function recordsIn(ledger: Pick<Ledger, 'parts'>): KnownPart[] {
  return partsIn(ledger)
    .filter(isRecord)
    .sort((a, b) => b.time - a.time);
}

/** The pieces that a new copy may build on, by id. */
export function usablePieces(ledger: Ledger): Map<string, KnownPart> {
  const pieces = partsIn(ledger).filter(({ kind, isSuspect }) => kind === 'piece' && !isSuspect);
  return new Map(pieces.map((piece) => [piece.id, piece]));
}

export const isStoredIn = (pieces: ReadonlyMap<string, unknown>, { extents }: Entry): boolean =>
  extents.every(({ piece }) => pieces.has(piece));

/** Takes parts out of the series. Those that reached the destination are noted, to be removed there. */
export function discard(ledger: Ledger, parts: readonly KnownPart[]): void {
  for (const { file, kind, id, bytes, time, isUnsent } of parts) {
    delete ledger.parts[file];
    if (!isUnsent) ledger.obsolete.push({ file, kind, id, bytes, time });
  }
  if (ledger.base && !usablePieces(ledger).has(ledger.base.id)) delete ledger.base;
}

/** Whether a time lies less than `ms` back. A clock that was set back makes nothing look fresh. */
export function isWithin(ms: number, time: number | undefined, now: number): boolean {
  return time !== undefined && now >= time && now - time < ms;
}

/** The pins of the losses that are neither minor nor undone. */
export function openPins(ledger: Ledger): KnownPart[] {
  const parts = partsIn(ledger);
  const undone = new Set(parts.filter(({ kind }) => kind === 'undone').map(({ id }) => id));
  return parts.filter(({ id, pin }) => pin && !pin.isMinor && !undone.has(id));
}

/** When those of them were that no restore caused. */
export function openLossTimes(ledger: Ledger): number[] {
  return openPins(ledger).flatMap(({ id, pin }) => (id.endsWith('_restore') ? [] : [Number(pin?.at)]));
}
