// One listing of the local history, of a destination or of both, and the copies in it of both layouts.
import { Readable } from 'node:stream';
import { DamagedRescue } from '../../rescue/manifest';
import { withRescue, type OpenedRescue, type OpenRequest } from '../../rescue/restore/open';
import type { CheckoutCopies } from '../checkout/copies';
import type { ListedFile } from '../destinations/destination';
import { joinedSource, withSharedCalls, type PartSource } from '../destinations/joined';
import { assemble, type Assembled, type AssembleRequest } from '../store/assemble';
import { catalogOf, type ListedSeries } from '../store/catalog';
import { canOpen } from '../store/key';
import type { OldCopy } from '../store/layout-1';
import { isStoredIn } from '../store/ledger';
import { copyName, isRecord, shortId, type PartName } from '../store/names';
import { SeriesReader, whenDamaged, type Pin, type StoredRecord } from '../store/series-reader';
import { Vault } from '../store/vault';

/** How long a look into the history waits for a destination. */
export const PATIENCE_MS = 2000;
const MAX_STAND_INS = 20;

export interface Copy {
  name: string;
  /** The time in its name, which gives the order of a folder's copies. */
  time: number;
  series: ListedSeries;
  /** Set for a copy that can be read. */
  record?: StoredRecord;
  /** Set for a copy in the old layout, which says nothing of itself until it is opened. */
  old?: OldCopy;
  /** Why the copy can't be read. */
  problem?: 'damaged' | 'encrypted';
}

export type OpenedCopy = OpenedRescue & Pick<Assembled, 'lacking' | 'damage' | 'staysHere' | 'listed'>;

export interface CopyRequest extends Partial<OpenRequest>, Pick<AssembleRequest, 'wants' | 'isForExport'> {
  /** A file that is damaged is taken from an older copy. */
  takesOlder?: boolean;
}

/** What the clock said when a copy was made. */
export const madeAt = ({ record, time }: Copy): number => record?.summary.madeAt ?? time;

export const isCopyName = (text: string): boolean => /^(\d{8}T\d{9}Z-[0-9a-f]{12}|[0-9a-f]{7})$/.test(text);

function withinPatience(copies: CheckoutCopies, patienceMs: number): Promise<ListedFile[]> {
  const { destination } = copies;
  if (patienceMs === Infinity) return destination.list('');
  return new Promise<ListedFile[]>((resolve, reject) => {
    const timer = setTimeout(() => {
      reject(new Error(`${destination.label} did not answer within ${patienceMs / 1000} s`));
      copies.stopWaiting();
    }, patienceMs);
    void destination
      .list('')
      .then(resolve, reject)
      .finally(() => clearTimeout(timer));
  });
}

export class Listing {
  readonly series: readonly ListedSeries[];
  /** The path of the inner project that the user is in. Empty when the whole checkout counts. */
  scope = '';
  private readonly source: PartSource;
  private readonly readers = new Map<ListedSeries, SeriesReader>();

  /** `failure` says why the destination is not among the places that were listed. */
  private constructor(
    readonly copies: CheckoutCopies,
    files: readonly ListedFile[],
    readonly label: string,
    readonly failure?: Error,
  ) {
    this.series = catalogOf(files, copies.identity.owners);
    this.source = joinedSource(copies.local, withSharedCalls(copies.destination), files);
  }

  static async ofLocalHistory(copies: CheckoutCopies): Promise<Listing> {
    return new Listing(copies, await copies.local.list(''), "this machine's history");
  }

  static async ofDestination(copies: CheckoutCopies): Promise<Listing> {
    return new Listing(copies, await copies.destination.list(''), copies.destination.label);
  }

  /** The local history, and the destination too if it answers in time. */
  static async ofBoth(copies: CheckoutCopies, patienceMs = Infinity): Promise<Listing> {
    if (!copies.isMirrored) return Listing.ofLocalHistory(copies);
    const there = withinPatience(copies, patienceMs).catch((error: Error) => error);
    const [here, files] = [await copies.local.list(''), await there];
    if (files instanceof Error) return new Listing(copies, here, "this machine's history", files);
    return new Listing(copies, [...here, ...files], copies.destination.label);
  }

  isOfThisWorkspace(series: ListedSeries): boolean {
    return this.copies.identity.workspaces.includes(series.workspace) || this.isOfThisFolder(series);
  }

  isOfThisOwner({ owner, isForeign }: ListedSeries): boolean {
    return this.copies.identity.owners.includes(owner) && !isForeign;
  }

  /** Whether this machine wrote it for this folder, under whatever path, owner or remote. */
  isOfThisFolder(series: ListedSeries): boolean {
    return this.copies.isOwn(series) && !series.isForeign;
  }

  /** Whether it is encrypted to a key that is not set here. */
  isLocked(series: ListedSeries): boolean {
    return !canOpen(this.copies.key, series);
  }

  /** The series of this folder, and the others of this workspace and owner. */
  get ownSeries(): ListedSeries[] {
    return this.series.filter((series) =>
      this.isOfThisFolder(series)
        ? !this.isLocked(series)
        : this.isOfThisWorkspace(series) && this.isOfThisOwner(series),
    );
  }

  get folderSeries(): ListedSeries[] {
    return this.ownSeries.filter((series) => this.isOfThisFolder(series));
  }

  readerOf(series: ListedSeries): SeriesReader {
    const { destination, key } = this.copies;
    const reader =
      this.readers.get(series) ??
      new SeriesReader(new Vault(destination, series, key, this.source), series.parts);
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
    const copies: Copy[] = [];
    for (const [part, first] of await reader.readRecords(pick(reader.records))) {
      const record = first instanceof DamagedRescue ? (await this.otherRecords(reader, part))[0] : first;
      copies.push(record ? { ...named(part), record } : { ...named(part), problem: 'damaged' });
    }
    return [...copies, ...old];
  }

  pinsOf(series: ListedSeries, times?: ReadonlySet<number>): Promise<Pin[]> {
    return this.isLocked(series) ? Promise.resolve([]) : this.readerOf(series).readPins(times);
  }

  /** By its name or its short id. */
  async find(given: string): Promise<Copy | undefined> {
    const isIt = (name: string) => name === given || (given.length === 7 && shortId(name) === given);
    const found = this.series.flatMap((series) =>
      [
        ...series.oldCopies,
        ...series.parts.filter(isRecord).map(({ time }) => ({ time, name: copyName(series.id, time) })),
      ]
        .filter(({ name }) => isIt(name))
        .map((copy) => ({ ...copy, series })),
    );
    const names = [...new Set(found.map(({ name }) => name))];
    if (names.length > 1)
      throw new Error(`${given} stands for several copies. Name one of ${names.join(', ')}`);
    const [{ series, time } = {}] = found.sort(
      (a, b) => Number(this.isLocked(a.series)) - Number(this.isLocked(b.series)),
    );
    const copies =
      series && (await this.copiesOf(series, (records) => records.filter((part) => part.time === time)));
    return copies?.find(({ name }) => name === names[0]);
  }

  async require(name: string): Promise<Copy> {
    const copy = await this.find(name.trim().replace(/^[0-9A-F]{7}$/, (id) => id.toLowerCase()));
    if (copy) return copy;
    const hint = this.failure ? `, and ${this.failure.message}` : '. See run-context history --all';
    throw new Error(`${this.label.replace(/^this/, 'This')} has no copy named ${name}${hint}`);
  }

  /** Whether the listing has all the content of a copy, going by names alone. */
  async hasAllOf({ series, record }: Copy): Promise<boolean> {
    const reader = this.readerOf(series);
    const entries = record && (await reader.readEntries(record).catch(whenDamaged(undefined)));
    return entries?.every((entry) => !entry.isUnread && isStoredIn(reader.pieces, entry)) ?? false;
  }

  /** Unpacks and checks a copy, hands it to `use`, and removes it again. */
  open<T>(copy: Copy, use: (opened: OpenedCopy) => Promise<T> | T, request: CopyRequest = {}): Promise<T> {
    const { root, options } = this.copies;
    const { signal } = options.git;
    let about: Omit<OpenedCopy, keyof OpenedRescue> = {
      lacking: [],
      damage: [],
      staysHere: new Map(),
      listed: new Set(),
    };
    const read = async () =>
      Readable.from([(await this.source.get([copy.name])).get(copy.name) ?? Buffer.alloc(0)]);
    const unpackInto = async (folder: string) => {
      if (copy.problem === 'encrypted') throw new Error(missingKeySentence(this.copies, 'That copy is'));
      if (!copy.record) throw new DamagedRescue('its record is damaged');
      const standIns = () => this.standInsFor(copy, request.takesOlder);
      const assembled = await assemble(this.readerOf(copy.series), copy.record, {
        ...request,
        folder,
        signal,
        standIns,
      });
      const { lacking, damage, staysHere, listed } = assembled;
      about = { lacking, damage, staysHere, listed };
      return assembled;
    };
    const source = copy.old ? { read } : { unpackInto };
    return withRescue({ near: root, signal, ...request, ...source }, (rescue) =>
      use({ ...rescue, ...about }),
    );
  }

  /** The series that need a key which is not set here. */
  get lockedSeries(): ListedSeries[] {
    const isElsewhere = ({ parts }: ListedSeries) => parts.some(({ listed }) => !listed.isLocal);
    return this.series.filter(
      (series) =>
        series.time > 0 &&
        this.isLocked(series) &&
        (isElsewhere(series) || this.isOfThisFolder(series) || !this.copies.key),
    );
  }

  /** What to say where copies can't be read for want of a key, so that this never reads as "no copies". */
  keySentences(): string[] {
    const { length } = this.lockedSeries;
    return length > 0 ? [missingKeySentence(this.copies, `The copies of ${checkouts(length)} are`)] : [];
  }

  /** The same, and what to say of the copies that are another owner's. `from` is the flag by which a command reaches them. */
  othersSentences(from = ''): string[] {
    const isOthers = (series: ListedSeries) =>
      series.time > 0 &&
      !this.isLocked(series) &&
      this.isOfThisWorkspace(series) &&
      !this.ownSeries.includes(series);
    const others = this.series.filter(isOthers);
    const isPlain = this.copies.key && others.every(({ owner }) => !owner.startsWith('k'));
    const whose = isPlain ? 'not encrypted to this key' : "another owner's";
    const sentence = `The copies of ${checkouts(others.length)} are ${whose}, and are restored only by name: see run-context history --all${from}`;
    return [...this.keySentences(), ...(others.length > 0 ? [sentence] : [])];
  }

  /** The same copy as another place has it. */
  private async otherRecords(reader: SeriesReader, part: PartName): Promise<StoredRecord[]> {
    const records = await reader.readRecords(reader.recordsAt(part.time).filter((other) => other !== part));
    return [...records.values()].flatMap((record) => (record instanceof DamagedRescue ? [] : [record]));
  }

  private async *standInsFor(
    { series, record, time }: Copy,
    takesOlder = false,
  ): AsyncGenerator<StoredRecord> {
    yield* await this.otherRecords(this.readerOf(series), (record as StoredRecord).part);
    const older = (records: PartName[]) => records.filter((part) => part.time < time).slice(0, MAX_STAND_INS);
    for (const copy of takesOlder ? await this.copiesOf(series, older) : [])
      if (copy.record) yield copy.record;
  }
}

const checkouts = (count: number) => `${count} checkout${count === 1 ? '' : 's'}`;

function missingKeySentence({ key, keyProblem }: CheckoutCopies, subject: string): string {
  if (keyProblem) return `${subject} encrypted. ${keyProblem.message}`;
  return `${subject} encrypted${key ? ' to another key than the one that is set' : ', and no key is set'}. Put the key into RUN_CONTEXT_KEY`;
}
