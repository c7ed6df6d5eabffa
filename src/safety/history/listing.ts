// One listing of a destination, and the copies in it of both layouts.
import { Readable } from 'node:stream';
import { DamagedRescue } from '../../rescue/manifest';
import { withRescue, type OpenedRescue, type OpenRequest } from '../../rescue/restore/open';
import type { CheckoutCopies } from '../checkout/copies';
import { shownPath } from '../checkout/paths';
import { assemble } from '../store/assemble';
import { catalogOf, type ListedSeries } from '../store/catalog';
import type { OldCopy } from '../store/layout-1';
import { copyName, isRecord, timeIn, type PartName } from '../store/names';
import { SeriesReader, type Pin, type StoredRecord } from '../store/series-reader';

export interface Copy {
  name: string;
  time: number;
  series: ListedSeries;
  /** Set for a copy that can be read. */
  record?: StoredRecord;
  /** Set for a copy in the old layout, which says nothing of itself until it is opened. */
  old?: OldCopy;
  /** Why there is neither. */
  problem?: 'damaged' | 'encrypted';
}

export interface OpenedCopy extends OpenedRescue {
  /** The paths of the large files whose versions in this copy were pruned. */
  lacking: string[];
}

export const isCopyName = (text: string): boolean => /^\d{8}T\d{9}Z-[0-9a-f]{12}$/.test(text);

export class Listing {
  private readonly readers = new Map<ListedSeries, SeriesReader>();

  /** `ownId` is the series that this checkout writes to. */
  constructor(
    readonly copies: CheckoutCopies,
    readonly series: readonly ListedSeries[],
    readonly ownId: string,
  ) {}

  static async read(copies: CheckoutCopies): Promise<Listing> {
    const [files, ledger] = await Promise.all([copies.destination.list(''), copies.writer.local.read()]);
    return new Listing(copies, catalogOf(files), ledger.series.id);
  }

  isOfThisWorkspace({ workspace }: ListedSeries): boolean {
    return this.copies.identity.workspaces.includes(workspace);
  }

  isOfThisOwner({ owner }: ListedSeries): boolean {
    return this.copies.identity.owners.includes(owner);
  }

  /** Whether it is encrypted to a key that is not set here. */
  isLocked(series: ListedSeries): boolean {
    return series.owner.startsWith('k') && !this.isOfThisOwner(series);
  }

  /** The series of this workspace and owner, and this checkout's own under any earlier owner or workspace id. */
  get ownSeries(): ListedSeries[] {
    return this.series.filter((series) =>
      series.id === this.ownId
        ? !this.isLocked(series)
        : this.isOfThisWorkspace(series) && this.isOfThisOwner(series),
    );
  }

  readerOf(series: ListedSeries): SeriesReader {
    const reader =
      this.readers.get(series) ?? new SeriesReader(this.copies.writer.vaultOf(series), series.parts);
    this.readers.set(series, reader);
    return reader;
  }

  /** Newest first, with those that hold no work. `pick` chooses among the records, since each costs a read. */
  async copiesOf(
    series: ListedSeries,
    pick: (records: PartName[]) => PartName[] = (all) => all,
  ): Promise<Copy[]> {
    const old = series.oldCopies.map((old) => ({ name: old.name, time: old.time, series, old }));
    const reader = this.readerOf(series);
    const named = ({ time }: PartName) => ({ name: copyName(series.id, time), time, series });
    if (this.isLocked(series))
      return pick(reader.records).map((part) => ({ ...named(part), problem: 'encrypted' }));
    const records = Array.from(await reader.readRecords(pick(reader.records)), ([part, record]): Copy =>
      record instanceof DamagedRescue ? { ...named(part), problem: 'damaged' } : { ...named(part), record },
    );
    return [...records, ...old];
  }

  pinsOf(series: ListedSeries, times?: ReadonlySet<number>): Promise<Pin[]> {
    return this.isLocked(series) ? Promise.resolve([]) : this.readerOf(series).readPins(times);
  }

  async find(name: string): Promise<Copy | undefined> {
    const isIt = (part: PartName) => isRecord(part) && part.time === timeIn(name);
    const series = this.series.find(
      ({ id, parts, oldCopies }) =>
        oldCopies.some((old) => old.name === name) || (name.endsWith(`-${id}`) && parts.some(isIt)),
    );
    return (
      series &&
      (await this.copiesOf(series, (records) => records.filter(isIt))).find((copy) => copy.name === name)
    );
  }

  async require(name: string): Promise<Copy> {
    const copy = await this.find(name.trim());
    if (!copy)
      throw new Error(
        `${this.copies.destination.label} has no copy named ${name}. See run-context history --all`,
      );
    return copy;
  }

  /** Unpacks and checks a copy, hands it to `use`, and removes it again. `wants` limits the files of the work tree. */
  open<T>(
    copy: Copy,
    use: (opened: OpenedCopy) => Promise<T> | T,
    request: Partial<OpenRequest> & { wants?: (path: string) => boolean } = {},
  ): Promise<T> {
    const { destination, root, options } = this.copies;
    const { signal } = options.git;
    let lacking: string[] = [];
    const read = async () =>
      Readable.from([(await destination.get([copy.name])).get(copy.name) ?? Buffer.alloc(0)]);
    const unpackInto = async (folder: string) => {
      if (copy.problem === 'encrypted') throw new Error(missingKeySentence(this.copies, 'That copy is'));
      if (!copy.record) throw new DamagedRescue('its record is damaged');
      const unpacked = await assemble(this.readerOf(copy.series), copy.record, {
        folder,
        signal,
        wants: request.wants,
      });
      ({ lacking } = unpacked);
      unpacked.manifest.warnings.push(
        ...lacking.map(
          (path) => `${shownPath(path)} is large, and its version in this copy is no longer kept`,
        ),
      );
      return unpacked;
    };
    const source = copy.old ? { read } : { unpackInto };
    return withRescue({ near: root, signal, ...request, ...source }, (rescue) => use({ ...rescue, lacking }));
  }

  /** What to say of the copies that are not this owner's, so that a missing key never reads as "no copies". */
  othersSentences(): string[] {
    const held = this.series.filter((series) => series.time > 0 && !this.isOfThisOwner(series));
    const locked = held.filter((series) => this.isLocked(series)).length;
    const others = held.filter((series) => !this.isLocked(series) && this.isOfThisWorkspace(series)).length;
    const whose = this.copies.key ? 'not encrypted to this key' : "another owner's";
    return [
      ...(locked > 0 ? [missingKeySentence(this.copies, `The copies of ${checkouts(locked)} are`)] : []),
      ...(others > 0
        ? [
            `The copies of ${checkouts(others)} are ${whose}, and are restored only by name: see run-context history --all`,
          ]
        : []),
    ];
  }
}

const checkouts = (count: number) => `${count} checkout${count === 1 ? '' : 's'}`;

function missingKeySentence({ key }: CheckoutCopies, subject: string): string {
  return `${subject} encrypted${key ? ' to another key than the one that is set' : ', and no key is set'}. Put the key into RUN_CONTEXT_KEY`;
}
