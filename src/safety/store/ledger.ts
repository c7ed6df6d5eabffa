// What the writers of one series in one place know of it. It is a cache: all of it can be learnt from the series again.
import { rmSync, statSync } from 'node:fs';
import { readJsonFile, writeJsonFile } from '../../system/json-file';
import { stampOf } from '../../system/stamp';
import { isRecord, type PartName } from './names';
import type { Entry, SiteHead, Loss, Summary } from './record';

/** A ledger of another version is learnt again. */
const VERSION = 2;

export interface KnownPart extends PartName {
  /** Its stamp when it was last known to be whole. */
  stamp?: string;
  /** It has changed since it was written, so no new copy builds on it. */
  isDamaged?: true;
  /** For a piece: the times of the first and the last copy that need it. */
  span?: [from: number, to: number];
  /** For a piece of a large file, which a copy can lose and still restore the rest. */
  large?: { path: string; size: number };
  /** For a record. */
  copy?: { holdsWork: boolean; isWhole: boolean; lacksCommits: boolean; wayBack?: number; madeAt?: number };
  /** For a pin. */
  pin?: Pick<Loss, 'at' | 'isMinor'>;
}

/** `ref` is the full name, `stash` or `HEAD`. One that `isOthers` is checked out in another worktree. */
export type Tip = Loss['tips'][number] & { isUnpushed: boolean; isOthers?: true };

/** What a copy's description says beyond the rescue file that it stands for. */
export interface Positions {
  tips: Tip[];
  heads: SiteHead[];
  /** The tracked files that were deleted. */
  deleted: string[];
  /** The folders of the repository's other worktrees. */
  worktrees: string[];
}

/** What the next copy is compared with. */
export interface LastCopy extends Positions {
  time: number;
  summary: Summary;
  entries: Entry[];
  /** When the scan that it was made from began. */
  lookedAt?: number;
  /** A restore had been cut short in the checkout. */
  isHalfRestored?: boolean;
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
  /** The copy that a restore would have taken at the time of the pinned one. */
  wayBack: number;
}

export interface Ledger {
  version: number;
  /** By file name. */
  parts: Record<string, KnownPart>;
  last?: LastCopy;
  /** The base that records are written against, the names that differ from it, and what those records have cost. */
  base?: { id: string; bytes: number; changed: string[]; spent: number };
  lastLoss?: PinnedLoss;
  /** Large files that are stored, and wait for the next copy to list them. */
  stored: Entry[];
  /** Parts that no copy needs any more, until they have been removed. */
  obsolete: PartName[];
  /** The bytes of this owner's other series, as of `at`. */
  others?: { bytes: number; at: number };
  /** A guess at the room in a destination that said that it was full, and says no more than that. */
  quota?: { bytes: number; at: number };
  /** When the series was last listed, and when a write to it was last confirmed. */
  checkedAt?: number;
  writtenAt?: number;
  /** The troubles that the user has been told of, and that still hold. */
  told?: string[];
  /** When a change of files that stay on this machine last caused a copy by itself. */
  privateCopyAt?: number;
  /** By a stash's id, the files that it changes, and those of them that git ignores. */
  stashes?: Record<string, { changed: string[]; ignored: string[] }>;
}

export const emptyLedger = (): Ledger => ({ version: VERSION, parts: {}, stored: [], obsolete: [] });

/** A ledger on this machine's disk. It lists every file of the work, so it is parsed only when it has changed. */
export class LedgerFile {
  private known?: { stamp: string; ledger: Ledger };

  constructor(private readonly path: string) {}

  /** The caller may change the result, but for its entries, which are shared. */
  read(): Ledger {
    const stamp = this.stamp();
    if (stamp !== this.known?.stamp) {
      const found = readJsonFile<Ledger>(this.path);
      this.known = { stamp, ledger: found?.version === VERSION ? found : emptyLedger() };
    }
    const { last, stored, ...rest } = this.known.ledger;
    return { ...structuredClone(rest), last: last && { ...last }, stored: [...stored] };
  }

  write(ledger: Ledger): void {
    writeJsonFile(this.path, ledger);
    this.known = { stamp: this.stamp(), ledger };
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }

  private stamp(): string {
    const stats = statSync(this.path, { throwIfNoEntry: false });
    return stats ? stampOf(stats) : '';
  }
}

export const partsIn = ({ parts }: Pick<Ledger, 'parts'>): KnownPart[] => Object.values(parts);

/** Those that are not damaged, newest first. */
export function recordsIn(ledger: Pick<Ledger, 'parts'>): KnownPart[] {
  return partsIn(ledger)
    .filter((part) => isRecord(part) && !part.isDamaged)
    .sort((a, b) => b.time - a.time);
}

/** The pieces that a new copy may build on, by id. */
export function usablePieces(ledger: Pick<Ledger, 'parts'>): Map<string, KnownPart> {
  const pieces = partsIn(ledger).filter(({ kind, isDamaged }) => kind === 'piece' && !isDamaged);
  return new Map(pieces.map((piece) => [piece.id, piece]));
}

export const isStoredIn = (pieces: ReadonlyMap<string, unknown>, { extents }: Entry): boolean =>
  extents.every(({ piece }) => pieces.has(piece));

/** The last copy, unless some part that it needs is damaged or gone. */
export function wholeLastCopy(ledger: Ledger): LastCopy | undefined {
  const [{ last }, pieces] = [ledger, usablePieces(ledger)];
  const isWhole =
    recordsIn(ledger).some(({ time }) => time === last?.time) &&
    (!last?.summary.base || pieces.has(last.summary.base)) &&
    last?.entries.every((entry) => isStoredIn(pieces, entry));
  return isWhole ? last : undefined;
}

/** Takes parts out of the series, and notes them to be removed. */
export function discard(ledger: Ledger, parts: readonly PartName[]): void {
  for (const { file, kind, id, bytes, time } of parts) {
    delete ledger.parts[file];
    ledger.obsolete.push({ file, kind, id, bytes, time });
  }
}

/** Whether a time lies less than `ms` back. A clock that was set back makes nothing look fresh. */
export function isWithin(ms: number, time: number | undefined, now = Date.now()): boolean {
  return time !== undefined && now >= time && now - time < ms;
}
