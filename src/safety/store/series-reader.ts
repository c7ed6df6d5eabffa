// Reads the records, pins and entries of one series.
import { DamagedRescue } from '../../rescue/manifest';
import { isRecord, type PartName } from './names';
import { parseEntries, parseLoss, parseRecord, type Entry, type Loss, type Summary } from './record';
import type { Vault } from './vault';

export interface StoredRecord {
  part: PartName;
  summary: Summary;
  /** The entries that differ from its base, not yet parsed. */
  lines: Buffer;
}

export interface Pin {
  part: PartName;
  loss: Loss;
  isUndone: boolean;
}

/** Runs a parser, and gives its complaint in place of throwing it. */
function orDamage<T>(content: Buffer | DamagedRescue, parse: (content: Buffer) => T): T | DamagedRescue {
  try {
    return content instanceof DamagedRescue ? content : parse(content);
  } catch (error) {
    return whenDamaged(error as DamagedRescue)(error);
  }
}

export class SeriesReader {
  readonly pieces: ReadonlyMap<string, PartName>;
  private readonly bases = new Map<string, Map<string, Entry | null> | DamagedRescue>();

  constructor(
    readonly vault: Vault,
    readonly parts: readonly PartName[],
  ) {
    this.pieces = new Map(parts.filter(({ kind }) => kind === 'piece').map((part) => [part.id, part]));
  }

  /** Newest first. */
  get records(): PartName[] {
    return this.parts.filter(isRecord).sort((a, b) => b.time - a.time);
  }

  /** In the order of `parts`. A record that was pruned since the listing is left out. */
  async readRecords(parts = this.records): Promise<Map<PartName, StoredRecord | DamagedRescue>> {
    const records = new Map<PartName, StoredRecord | DamagedRescue>();
    for await (const [part, content] of this.vault.read(parts))
      if (content)
        records.set(
          part,
          orDamage(content, (whole) => ({ part, ...parseRecord(whole) })),
        );
    return records;
  }

  /** The latest loss first. A pin that is damaged still pins, but says nothing. `times` limits them to some copies. */
  async readPins(times?: ReadonlySet<number>): Promise<Pin[]> {
    const undone = new Set(this.parts.filter(({ kind }) => kind === 'undone').map(({ id }) => id));
    const pins = new Map<string, Pin>();
    for await (const [part, content] of this.vault.read(
      this.parts.filter(({ kind, time }) => kind === 'pin' && (times?.has(time) ?? true)),
    )) {
      const loss = content && orDamage(content, parseLoss);
      // A loss that another has joined is written again, and both versions are listed for a moment.
      if (loss && !(loss instanceof DamagedRescue) && loss.at >= (pins.get(part.id)?.loss.at ?? 0))
        pins.set(part.id, { part, loss, isUndone: undone.has(part.id) });
    }
    return [...pins.values()].sort((a, b) => b.loss.at - a.loss.at);
  }

  /** Fetches the bases of many records in one go. */
  async readBases(records: readonly StoredRecord[]): Promise<void> {
    const ids = new Set(
      records.flatMap(({ summary: { base } }) => (base && !this.bases.has(base) ? [base] : [])),
    );
    for await (const [{ id }, content] of this.vault.read(
      [...ids].flatMap((id) => this.pieces.get(id) ?? []),
    ))
      if (content)
        this.bases.set(
          id,
          orDamage(content, (whole) => parseEntries(whole.toString())),
        );
  }

  async readEntries(record: StoredRecord): Promise<Entry[]> {
    await this.readBases([record]);
    const { base } = record.summary;
    const unchanged = base === null ? [] : (this.bases.get(base) ?? new DamagedRescue('its base is missing'));
    if (unchanged instanceof DamagedRescue) throw unchanged;
    const merged = new Map([...unchanged, ...parseEntries(record.lines.toString())]);
    return [...merged.values()].filter((entry) => entry !== null);
  }
}

/** Gives `fallback` in place of the complaint that a copy is damaged. */
export function whenDamaged<F>(fallback: F): (error: unknown) => F {
  return (error) => {
    if (error instanceof DamagedRescue) return fallback;
    throw error;
  };
}
