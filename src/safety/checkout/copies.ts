import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import type { DestinationAddress } from '../../place/config/values';
import { whenAbsent } from '../../system/fault';
import { shortHash } from '../../system/file-hash';
import { stateFolder } from '../../system/state-folder';
import { identify, type CheckoutIdentity } from './identity';
import type { ClientStore } from '../destinations/computer';
import type { Destination, Limits, Surroundings } from '../destinations/destination';
import { openDestination } from '../destinations/open';
import { readKey, type Key } from '../store/key';
import { FolderStore } from '../store/local-store';
import { SeriesWriter } from '../store/series-writer';

/** One destination as one checkout sees it, with its key and its own series. Every reader and writer starts here. */
export class CheckoutCopies {
  readonly writer: SeriesWriter;
  /** This machine's private folder for the series. */
  readonly localFolder: string;

  /** `root` is the real path of the opened folder. */
  constructor(
    readonly root: string,
    readonly destination: Destination,
    readonly key: Key | null,
    readonly identity: CheckoutIdentity,
    private readonly surroundings: Surroundings,
  ) {
    const { series, machine } = identity;
    const ofCheckout = `${series.id}-${shortHash(destination.label, 12)}`;
    this.localFolder = join(
      stateFolder(this.options.git.env),
      'series',
      ofCheckout,
      `${series.owner}-${series.workspace}`,
    );
    const local = new FolderStore(this.localFolder, series, () => this.options.git.signal);
    this.writer = new SeriesWriter(destination, key, local, machine);
  }

  static async open(
    root: string,
    address: DestinationAddress,
    surroundings: Surroundings,
    store?: ClientStore,
  ): Promise<CheckoutCopies> {
    const key = await readKey(surroundings().place);
    const [destination, identity] = await Promise.all([
      openDestination(address, root, surroundings, store),
      identify(root, key, surroundings()),
    ]);
    return new CheckoutCopies(root, destination, key, identity, surroundings);
  }

  get options(): ScanOptions {
    const { place, git } = this.surroundings();
    return { place, git };
  }

  /** The real path of a destination that is a folder on this machine. */
  get folder(): string | undefined {
    return this.destination.folder && this.options.place.facts.resolve(this.destination.folder);
  }

  /** `maxSize` is what a flag asks for. */
  limits(maxSize?: number): Limits {
    const { limits, hasFixedLimits } = this.destination;
    const declared = this.options.place.facts.declared.safetyCopies;
    const within = (wanted: number | undefined, usual: number) =>
      Math.min(wanted ?? usual, hasFixedLimits ? usual : Infinity);
    return {
      maxSize: within(maxSize ?? declared.maxSize, limits.maxSize),
      maxTotal: within(declared.maxTotal, limits.maxTotal),
    };
  }

  /** Whether a writer on this machine has used this destination for this checkout with another key than this one's. */
  async hadOtherKey(): Promise<boolean> {
    const names = await readdir(dirname(this.localFolder)).catch(whenAbsent([]));
    return names.some((name) => name.startsWith('k') && !name.startsWith(this.identity.series.owner));
  }
}
