import { statSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ScanOptions } from '../../at-risk/look';
import type { DestinationAddress } from '../../place/config/values';
import { attemptOr } from '../../system/fault';
import { stampOf } from '../../system/stamp';
import type { ClientStore } from '../destinations/computer';
import { DISK_LIMITS, type Destination, type Limits, type Surroundings } from '../destinations/destination';
import { LocalHistory } from '../destinations/local-history';
import { openDestination } from '../destinations/open';
import { hashOfLabel } from '../mirror/mark';
import { readKey, type Key } from '../store/key';
import { LedgerFile } from '../store/ledger';
import { parseSeriesFolder, seriesFolder, type SeriesName } from '../store/names';
import { SeriesWriter } from '../store/series-writer';
import { Vault } from '../store/vault';
import { inodeOf } from './folder-ids';
import { identify, ownerNameOf, type CheckoutIdentity } from './identity';
import { cacheFolderOf, foldersAt, runFolderOf, type Chosen } from './known-folders';
import { repositoryOf } from './top';
import { adoptEarlierSeries } from './unclaimed-series';
import { moveOutboxes } from './upgrade';
import { chosenFor, locate } from './whereabouts';

/** One checkout with its key, its local history and a destination. Every reader and writer starts here. */
export class CheckoutCopies {
  key: Key | null = null;
  /** Why a key that is set can't be used. Copies are then made on this machine alone. */
  keyProblem?: Error;
  identity!: CheckoutIdentity;
  /** The local history, where no other destination is named. */
  destination!: Destination;
  readonly local: LocalHistory;

  private openedAs = '';
  private waiting = new AbortController();
  private readonly ledgers = new Map<string, LedgerFile>();

  /** `root` is the real path of the opened folder. */
  private constructor(
    readonly root: string,
    readonly address: DestinationAddress | undefined,
    private readonly surroundings: Surroundings,
    private readonly store?: ClientStore,
    private readonly lentKey?: Key,
  ) {
    this.local = new LocalHistory(surroundings);
  }

  /** `lentKey` serves where this machine has none, so that copies can be read without putting it here. */
  static async open(
    root: string,
    address: DestinationAddress | undefined,
    surroundings: Surroundings,
    store?: ClientStore,
    lentKey?: Key,
  ): Promise<CheckoutCopies> {
    const copies = new CheckoutCopies(root, address, surroundings, store, lentKey);
    moveOutboxes(copies.options.git.env);
    await copies.refresh();
    return copies;
  }

  /** Opens another folder, or this one with another destination, with the same options. */
  openOther(root: string, address: DestinationAddress | undefined): Promise<CheckoutCopies> {
    return CheckoutCopies.open(root, address, this.surroundings, this.store);
  }

  /** Reads the key, the owner, the remote and the folder anew. */
  async refresh(): Promise<void> {
    const { root, options } = this;
    const key = readKey(options.place).then(
      (found) => ({ key: found ?? this.lentKey ?? null, keyProblem: undefined }),
      (keyProblem: Error) => ({ key: null, keyProblem }),
    );
    const [keyFields, destination, where, ownerName] = await Promise.all([
      key,
      this.openDestination(),
      locate(root, options),
      ownerNameOf(root, options),
    ]);
    Object.assign(this, keyFields, {
      destination,
      identity: identify(where, keyFields.key, ownerName, options),
    });
    await adoptEarlierSeries(this);
    this.openedAs = this.signature();
  }

  /** The folder has been made anew, or its remote or its series has changed. */
  get isOutdated(): boolean {
    return this.signature() !== this.openedAs;
  }

  get options(): ScanOptions {
    const { place, git } = this.surroundings();
    return { place, git };
  }

  /** Its copies go on from the local history to a destination. */
  get isMirrored(): boolean {
    return this.destination !== this.local;
  }

  /** The real path of a destination that is a folder on this machine. */
  get destinationFolder(): string | undefined {
    return this.destination.folder && this.options.place.facts.resolve(this.destination.folder);
  }

  /** This machine's private folder for the checkout's caches. */
  get cacheFolder(): string {
    return cacheFolderOf(this.identity.folder, this.options.git.env);
  }

  /** The flags that were remembered with the destination. They also hold for a copy that names none. */
  get rememberedFlags(): Chosen['flags'] {
    const chosen = chosenFor(this.identity);
    return !this.address || isDeepStrictEqual(this.address, chosen?.address) ? chosen?.flags : undefined;
  }

  /** All the series that this machine has written for the folder, whatever its owner, key or remote was. */
  get localSeries(): SeriesName[] {
    return this.local.seriesFolders
      .flatMap((name) => parseSeriesFolder(name) ?? [])
      .filter((one) => this.isOwn(one));
  }

  isOwn({ id }: Pick<SeriesName, 'id'>): boolean {
    return this.identity.folder.lives.some(({ series }) => series === id);
  }

  /** Ends the calls to the destination that are under way. */
  stopWaiting(): void {
    this.waiting.abort();
    this.waiting = new AbortController();
  }

  /** The destination's limits. `maxSize` is what a flag asks for. */
  limits(maxSize = this.rememberedFlags?.maxSize): Limits {
    const { limits, hasFixedLimits } = this.destination;
    const declared = this.options.place.facts.declared.safetyCopies;
    const within = (wanted: number | undefined, usual: number) =>
      Math.min(wanted ?? usual, hasFixedLimits ? usual : Infinity);
    return {
      maxSize: within(maxSize ?? declared.maxSize, limits.maxSize),
      maxTotal: within(declared.maxTotal, limits.maxTotal),
    };
  }

  vaultIn(place: Destination, series = this.identity.series): Vault {
    return new Vault(place, series, this.key);
  }

  /** The writer of one of this folder's series, in the local history or at the destination. */
  writerIn(place: Destination, series = this.identity.series): SeriesWriter {
    const { folder, owners } = this.identity;
    const isLocal = place === this.local;
    const ofPlace = isLocal ? 'local' : hashOfLabel(place.label);
    const path = join(this.cacheFolder, `${seriesFolder(series)}-${ofPlace}.json`);
    const ledger = this.ledgers.get(path) ?? new LedgerFile(path);
    this.ledgers.set(path, ledger);
    const declared = this.options.place.facts.declared.safetyCopies.maxTotal;
    return new SeriesWriter(this.vaultIn(place, series), {
      ledger,
      locks: join(runFolderOf(folder, this.options.git.env), ofPlace),
      maxTotal: isLocal ? (declared ?? DISK_LIMITS.maxTotal) : this.limits().maxTotal,
      owners: isLocal ? undefined : owners,
      signal: () => (isLocal ? this.options.git.signal : this.destinationSignal()),
    });
  }

  private destinationSignal(): AbortSignal {
    const { signal } = this.options.git;
    return AbortSignal.any([this.waiting.signal, ...(signal ? [signal] : [])]);
  }

  private async openDestination(): Promise<Destination> {
    const { address, local, root, store } = this;
    const { facts } = this.options.place;
    if (
      !address ||
      (address.kind === 'folder' && facts.resolve(address.where) === facts.resolve(local.folder))
    )
      return local;
    const surroundings = () => ({
      ...this.options,
      git: { ...this.options.git, signal: this.destinationSignal() },
    });
    return openDestination(address, root, surroundings, store);
  }

  private signature(): string {
    const { place, git } = this.options;
    const { top, series } = this.identity;
    const config = join(repositoryOf(top)?.commonDir ?? top, 'config');
    const inode = inodeOf(top, place);
    const saved = foldersAt(top, git.env)[0]?.lives.find((life) => life.inode === inode)?.series ?? series.id;
    return [inode, saved, attemptOr('', () => stampOf(statSync(config)))].join();
  }
}
