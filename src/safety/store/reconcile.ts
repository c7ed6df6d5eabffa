// Brings a ledger into line with a listing of its series.
import { randomBytes } from 'node:crypto';
import type { ListedFile } from '../destinations/destination';
import {
  discard,
  emptyLedger,
  isStoredIn,
  partsIn,
  recordsIn,
  usablePieces,
  type KnownPart,
  type Ledger,
} from './ledger';
import { isRecord, type PartName } from './names';

export type ListedPart = PartName & { listed: ListedFile };

/** The listed parts that no writer with this ledger wrote, or that one wrote just before it was killed. */
export function unknownParts(ledger: Ledger, listing: readonly ListedPart[]): ListedPart[] {
  const obsolete = new Set(ledger.obsolete.map(({ file }) => file));
  return listing.filter(({ file }) => !ledger.parts[file] && !obsolete.has(file));
}

function judge(ledger: Ledger, part: KnownPart, found: ListedFile | undefined): void {
  const isWhole = found !== undefined && (found.bytes ?? part.bytes) === part.bytes;
  if (isWhole && (part.isUnsent || part.stamp === undefined)) {
    delete part.isUnsent;
    part.stamp = found.stamp;
  }
  if (part.isUnsent || (isWhole && found.stamp === part.stamp)) return;
  part.isSuspect = true;
  // A missing piece stays in the ledger, so that it is not taken for a stray if it shows up again.
  if (!found && part.kind === 'piece') part.bytes = 0;
  else if (!found) delete ledger.parts[part.file];
}

/** Marks the last copy as broken if a part that it needs is damaged or gone. */
export function checkLastCopy(ledger: Ledger): void {
  const { last } = ledger;
  if (!last) return;
  const pieces = usablePieces(ledger);
  const record = recordsIn(ledger).find(({ time }) => time === last.time);
  const hasPieces =
    last.entries.every((entry) => isStoredIn(pieces, entry)) &&
    (!last.summary.base || pieces.has(last.summary.base));
  if (hasPieces && record && !record.isSuspect) return;
  last.isBroken = true;
  if (record) record.isSuspect = true;
}

/**
 * `judged` are the files that the ledger knew before the listing began. With `mayHaveStrays`, nobody is storing a
 * large file, so a piece that no copy needs was left by a writer that was killed.
 */
export function reconcile(
  ledger: Ledger,
  listing: readonly ListedPart[],
  judged: readonly string[],
  mayHaveStrays: boolean,
): void {
  const fresh = recordsIn(ledger).filter(({ isUnsent }) => isUnsent);
  const listed = new Map(listing.map(({ file, listed }) => [file, listed]));
  for (const { file, kind, id, bytes, time } of unknownParts(ledger, listing).filter(
    (part) => !isRecord(part),
  ))
    if (kind !== 'piece' || mayHaveStrays) ledger.parts[file] = { file, kind, id, bytes, time };
  for (const file of judged) if (ledger.parts[file]) judge(ledger, ledger.parts[file], listed.get(file));
  ledger.obsolete = ledger.obsolete.filter(({ file }) => listed.has(file) || !judged.includes(file));

  const awaited = new Set(ledger.stored.flatMap(({ extents }) => extents.map(({ piece }) => piece)));
  const strays = partsIn(ledger).filter(
    ({ kind, span, id }) => kind === 'piece' && !span && !awaited.has(id),
  );
  discard(ledger, mayHaveStrays ? strays : []);
  // A new copy that was built on pieces which have gone since could never be read, so it is made again.
  const isUnreadable = ({ time }: KnownPart) =>
    partsIn(ledger).some(
      ({ kind, bytes, span }) =>
        kind === 'piece' && bytes === 0 && span && span[0] <= time && time <= span[1],
    );
  const isPinned = ({ time }: KnownPart) =>
    partsIn(ledger).some((part) => part.kind === 'pin' && part.time === time);
  discard(
    ledger,
    fresh.filter((record) => isUnreadable(record) && !isPinned(record)),
  );
  checkLastCopy(ledger);
}

/**
 * Takes in copies that the ledger did not know, and returns true. They are this checkout's if the ledger is new, or
 * if this machine wrote them. Otherwise a twin from the same image has the same series, and this one starts its own.
 */
export function adopt(ledger: Ledger, found: Pick<Ledger, 'parts' | 'last'>, machine: string): boolean {
  const { series } = ledger;
  const isNewer =
    found.last !== undefined &&
    !partsIn(ledger).some((part) => isRecord(part) && part.time === found.last?.time);
  if (
    isNewer &&
    found.last?.summary.machine !== machine &&
    partsIn(ledger).some(({ isUnsent }) => !isUnsent)
  ) {
    for (const key of Object.keys(ledger)) Reflect.deleteProperty(ledger, key);
    Object.assign(ledger, emptyLedger({ ...series, id: randomBytes(6).toString('hex') }));
    return false;
  }
  const obsolete = new Set(ledger.obsolete.map(({ file }) => file));
  for (const part of partsIn(found).filter(({ file }) => !obsolete.has(file))) {
    const known = ledger.parts[part.file];
    const ends = [...(known?.span ?? []), ...(part.span ?? [])];
    ledger.parts[part.file] = {
      ...part,
      ...known,
      span: ends.length > 0 ? [Math.min(...ends), Math.max(...ends)] : undefined,
    };
  }
  // A copy that was captured with no ledger could not tell what was lost before it, so the next is compared with the last that was sent.
  const wasBlind = !partsIn(ledger).some((part) => part.stamp !== undefined);
  if (found.last && isNewer && (wasBlind || found.last.time > (ledger.last?.time ?? 0))) {
    ledger.last = { ...found.last, isBroken: ledger.last !== undefined };
    delete ledger.base;
  }
  return true;
}
