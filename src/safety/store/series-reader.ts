// Reads the records, pins and entries of one series.
import { DamagedRescue } from '../../rescue/manifest';
import { groupBy } from '../../system/lists';
import type { ListedFile } from '../destinations/destination';
import { parseStep, type Step } from '../steps/step';
import { isRecord, type PartName } from './names';
import { parseEntries, parseLoss, parseRecord, type Entry, type Loss, type Summary } from './record';
import type { Vault } from './vault';

export interface StoredRecord {
  part: PartName & { listed?: ListedFile };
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
  private readonly versions: Map<number, PartName[]>;
  /** Choosing among checkouts asks for each one's newest record several times, and a read can cost a call. */
  private readonly read = new Map<PartName, StoredRecord | DamagedRescue>();
  private readonly incomplete = new Map<string | null, Map<string, Entry>>();
  private readonly bases = new Map<string, Map<string, Entry | null> | DamagedRescue>();

  constructor(
    readonly vault: Vault,
    readonly parts: readonly (PartName & { listed?: ListedFile })[],
  ) {
    const rank = ({ listed, id }: (typeof parts)[number]) => `${Number(listed?.isLocal === true)}${id}`;
    const records = parts.filter(isRecord).sort((a, b) => b.time - a.time || (rank(a) < rank(b) ? 1 : -1));
    this.versions = groupBy(records, ({ time }) => time);
    this.pieces = new Map(parts.filter(({ kind }) => kind === 'piece').map((part) => [part.id, part]));
  }

  /** One for each copy, newest first. */
  get records(): PartName[] {
    return [...this.versions.values()].map(([best]) => best as PartName);
  }

  /** The records of one copy: that of the local history first, and then the one that was sent last. */
  recordsAt(time: number): PartName[] {
    return this.versions.get(time) ?? [];
  }

  /** In the order of `parts`. A record that was pruned since the listing is left out. */
  async readRecords(parts = this.records): Promise<Map<PartName, StoredRecord | DamagedRescue>> {
    const { read } = this;
    const parse = (part: PartName, content: Buffer) => {
      const record = { part, ...parseRecord(content) };
      if ((record.summary.of ?? this.vault.placeOf(part.time)) === this.vault.placeOf(part.time))
        return record;
      throw new DamagedRescue('its record was written for another checkout or time');
    };
    for await (const [part, content] of this.vault.read(parts.filter((one) => !read.has(one))))
      if (content)
        read.set(
          part,
          orDamage(content, (whole) => parse(part, whole)),
        );
    const records = parts.map((part) => [part, read.get(part)] as const);
    return new Map(records.flatMap(([part, record]) => (record ? [[part, record]] : [])));
  }

  /** By the time of the copy that each follows. One that is damaged is left out. */
  async readSteps(times?: ReadonlySet<number>): Promise<Map<number, Step>> {
    const steps = new Map<number, Step>();
    const parts = this.parts.filter(({ kind, time }) => kind === 'step' && (times?.has(time) ?? true));
    // A step that goes on is written again, and only grows.
    for await (const [{ time }, content] of this.vault.read(parts.sort((a, b) => a.bytes - b.bytes))) {
      const step = content && orDamage(content, parseStep);
      if (step && !(step instanceof DamagedRescue)) steps.set(time, step);
    }
    return steps;
  }

  /** The latest loss first. A pin that is damaged still pins, but says nothing. `times` limits them to some copies. */
  async readPins(times?: ReadonlySet<number>): Promise<Pin[]> {
    const undone = new Set(this.parts.filter(({ kind }) => kind === 'undone').map(({ id }) => id));
    const pins = new Map<string, Pin>();
    const all = this.parts.filter(({ kind, time }) => kind === 'pin' && (times?.has(time) ?? true));
    const read = async (parts: readonly PartName[]) => {
      for await (const [part, content] of this.vault.read(parts)) {
        const loss = content && orDamage(content, parseLoss);
        // A loss that another has joined is written again, with a later time.
        if (loss && !(loss instanceof DamagedRescue) && loss.at > (pins.get(part.id)?.loss.at ?? 0))
          pins.set(part.id, { part, loss, isUndone: undone.has(part.id) });
      }
    };
    // The local history knows more of a loss than a destination does, so that is asked only for the others.
    await read(all.filter(({ listed }) => listed?.isLocal));
    await read(all.filter(({ listed, id }) => !listed?.isLocal && !pins.has(id)));
    return [...pins.values()].sort((a, b) => b.part.time - a.part.time);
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

  /** The entries of a record that need a piece which is not listed. Its base must have been read. */
  entriesWithoutContent({ summary: { base }, lines }: StoredRecord): Entry[] | DamagedRescue {
    const unchanged = this.baseOf(base);
    if (unchanged instanceof DamagedRescue) return unchanged;
    const lacks = (entry: Entry | null): entry is Entry =>
      entry !== null && entry.extents.some(({ piece }) => !this.pieces.has(piece));
    const ofBase =
      this.incomplete.get(base) ??
      new Map([...unchanged.values()].filter(lacks).map((entry) => [entry.name, entry]));
    this.incomplete.set(base, ofBase);
    const text = lines.toString();
    // Parsing the lines of a thousand copies takes long, and is needed only where something is missing.
    const named = Array.from(text.matchAll(/[\t,]([0-9a-f]{16}):/g), ([, id = '']) => id);
    if (ofBase.size === 0 && named.every((id) => this.pieces.has(id))) return [];
    return [...new Map([...ofBase, ...parseEntries(text)]).values()].filter(lacks);
  }

  async readEntries(record: StoredRecord): Promise<Entry[]> {
    await this.readBases([record]);
    const unchanged = this.baseOf(record.summary.base);
    if (unchanged instanceof DamagedRescue) throw unchanged;
    const merged = new Map([...unchanged, ...parseEntries(record.lines.toString())]);
    return [...merged.values()].filter((entry) => entry !== null);
  }

  private baseOf(id: string | null): Map<string, Entry | null> | DamagedRescue {
    return id === null ? new Map() : (this.bases.get(id) ?? new DamagedRescue('its base is missing'));
  }
}

/** Gives `fallback` in place of the complaint that a copy is damaged. */
export function whenDamaged<F>(fallback: F): (error: unknown) => F {
  return (error) => {
    if (error instanceof DamagedRescue) return fallback;
    throw error;
  };
}
