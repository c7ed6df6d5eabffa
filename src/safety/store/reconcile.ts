// Brings a ledger into line with a listing of its series.
import type { ListedPart } from './catalog';
import { partsIn, type KnownPart, type Ledger } from './ledger';
import { isRecord } from './names';
import { rebuildLedger } from './rebuild-ledger';
import { SeriesReader } from './series-reader';
import type { Vault } from './vault';

/** Takes in the copies and pins that the ledger did not know, as after a kill or with the state folder gone. */
async function learn(ledger: Ledger, vault: Vault, listing: readonly ListedPart[]): Promise<void> {
  const found = await rebuildLedger(new SeriesReader(vault, listing));
  for (const part of partsIn(found)) {
    const { stamp, isDamaged = part.isDamaged } = ledger.parts[part.file] ?? {};
    ledger.parts[part.file] = { ...part, stamp, isDamaged };
  }
  if ((found.last?.time ?? 0) <= (ledger.last?.time ?? 0)) return;
  ledger.last = found.last;
  delete ledger.base;
}

/** Reads the parts that the last copy needs and that are not known to be whole, so that nothing builds on damage. */
async function verify(ledger: Ledger, vault: Vault, listed: ReadonlyMap<string, ListedPart>): Promise<void> {
  const time = ledger.last?.time ?? Infinity;
  const stampOf = ({ file }: KnownPart) => listed.get(file)?.listed.stamp ?? '';
  const isNeeded = (part: KnownPart) =>
    isRecord(part) ? part.time === time : Number(part.span?.[1]) >= time;
  const doubtful = partsIn(ledger).filter(
    (part) => !part.isDamaged && part.stamp !== stampOf(part) && isNeeded(part),
  );
  for await (const [part, content] of vault.read(doubtful)) {
    if (Buffer.isBuffer(content)) part.stamp = stampOf(part);
    else part.isDamaged = true;
  }
}

/** `written` are the parts that this writer has just written, which need no reading. */
export async function reconcile(
  ledger: Ledger,
  vault: Vault,
  listing: readonly ListedPart[],
  written: readonly KnownPart[] = [],
): Promise<void> {
  const obsolete = new Set(ledger.obsolete.map(({ file }) => file));
  const current = listing.filter(({ file }) => !obsolete.has(file));
  const listed = new Map(listing.map((part) => [part.file, part]));
  ledger.obsolete = ledger.obsolete.filter(({ file }) => listed.has(file));
  for (const part of written) part.stamp = listed.get(part.file)?.listed.stamp ?? '';

  const unknown = current.filter(({ file }) => !ledger.parts[file]);
  if (unknown.some((part) => isRecord(part) || part.kind === 'pin')) await learn(ledger, vault, current);
  for (const { file, kind, id, bytes, time } of unknown)
    ledger.parts[file] ??= { file, kind, id, bytes, time };
  for (const part of partsIn(ledger)) {
    const found = listed.get(part.file)?.listed;
    if (!found) delete ledger.parts[part.file];
    else if ((found.bytes ?? part.bytes) !== part.bytes) part.isDamaged = true;
  }
  await verify(ledger, vault, listed);
  ledger.checkedAt = Date.now();
}
