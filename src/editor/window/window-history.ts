import type { ScanOptions } from '../../at-risk/look';
import type { DestinationAddress } from '../../place/config/values';
import { CheckoutCopies } from '../../safety/checkout/copies';
import type { ClientStore } from '../../safety/destinations/computer';
import { DestinationMissing } from '../../safety/destinations/destination';
import { knownDestinations } from '../../safety/destinations/known';
import { Listing, PATIENCE_MS, type Copy } from '../../safety/history/listing';
import { freshLoss, unrestoredWork } from '../../safety/history/unrestored';
import { errorMessage } from '../../system/fault';
import { forEachInSlices } from '../../system/time-slices';
import { vscode } from '../vscode';
import type { ConsentStore } from './consent-store';

/** An undo in the terminal raises no event here, so a loss that is shown is looked at again this often. */
const LOSS_CHECK_MS = 2000;

/** One destination, as one opened folder sees it. */
export interface Source {
  root: string;
  address: DestinationAddress;
  /** It is where the folder's copies go, so it is read together with the local history that it mirrors. */
  isMirror?: boolean;
}

export interface Found extends Source {
  listing: Listing;
  copy: Copy;
}

export interface HistoryInputs {
  options: () => Promise<ScanOptions>;
  /** The destination as each folder that is being copied has it open. */
  copying: () => CheckoutCopies[];
  /** Where the window's copies go. Undefined while they are off. */
  address: () => DestinationAddress | undefined;
  store?: ClientStore;
  consent: ConsentStore;
}

/** What the window knows of the copies that exist: where they are, what waits to be restored, and a fresh loss. */
export class WindowHistory implements vscode.Disposable {
  waiting: Found[] = [];
  /** Why some copies can't be seen, such as a missing key. */
  problems: string[] = [];
  hasCopies = false;
  /** False until the destinations have been looked at for the first time. */
  isKnown = false;
  /** When the fresh loss was, and in which opened folder. */
  lossAt?: number;
  lossRoot?: string;

  private lossTimer?: NodeJS.Timeout;
  private readonly changed = new vscode.EventEmitter<void>();
  /** Fires when the list of copies may have changed. */
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly inputs: HistoryInputs,
    private readonly redraw: () => void,
  ) {}

  async sourcesOf(root: string): Promise<Source[]> {
    const { options, consent, store } = this.inputs;
    const found = await knownDestinations(
      root,
      consent.read().chosen,
      await options(),
      this.inputs.address(),
      store,
    );
    return found.map((source) => ({ root, ...source }));
  }

  async open({ root, address }: Source): Promise<CheckoutCopies> {
    const options = await this.inputs.options();
    return CheckoutCopies.open(root, address, () => options, this.inputs.store);
  }

  async listingOf(source: Source, patienceMs = Infinity): Promise<Listing> {
    const copies = await this.open(source);
    return source.isMirror ? Listing.ofBoth(copies, patienceMs) : Listing.ofDestination(copies);
  }

  /** Lists each source. One that fails is a problem, and the others are still listed. */
  async list(
    sources: readonly Source[],
    patienceMs = PATIENCE_MS,
  ): Promise<{ listed: (Source & { listing: Listing })[]; problems: string[] }> {
    const problems: string[] = [];
    const note = (error: unknown) => {
      const isNotMadeYet = error instanceof DestinationMissing && this.inputs.copying().length > 0;
      return isNotMadeYet ? undefined : void problems.push(errorMessage(error));
    };
    const read = async (source: Source) => {
      const listing = await this.listingOf(source, patienceMs).catch(note);
      if (listing?.failure) note(listing.failure);
      return listing ? [{ ...source, listing }] : [];
    };
    const listed = (await Promise.all(sources.map(read))).flat();
    return { listed, problems: [...problems, ...listed.flatMap(({ listing }) => listing.othersSentences())] };
  }

  /** Looks at every known destination for work that waits. */
  async refresh(): Promise<void> {
    const { place } = await this.inputs.options();
    const sources: Source[] = [];
    await forEachInSlices(place.roots, async (root) => sources.push(...(await this.sourcesOf(root))));
    const { listed, problems } = await this.list(sources, Infinity);
    const waiting: Found[] = [];
    for (const source of listed) {
      const copies = await unrestoredWork(source.listing).catch(
        (error: unknown) => (problems.push(errorMessage(error)), []),
      );
      waiting.push(...copies.map((copy) => ({ ...source, copy })));
    }
    const { notRestored } = this.inputs.consent.read();
    this.waiting = waiting
      .filter(({ copy }) => !notRestored.includes(copy.name))
      .sort((a, b) => b.copy.time - a.copy.time);
    this.problems = problems;
    this.hasCopies = listed.some(
      ({ listing }) =>
        listing.ownSeries.length > 0 || listing.series.some((series) => listing.isLocked(series)),
    );
    this.isKnown = true;
    await this.copiesChanged();
  }

  async copiesChanged(): Promise<void> {
    this.hasCopies ||= this.inputs.copying().length > 0;
    await this.checkLoss();
    this.changed.fire();
    this.redraw();
  }

  dispose(): void {
    clearTimeout(this.lossTimer);
    this.changed.dispose();
  }

  async checkLoss(): Promise<void> {
    const look = async (copies: CheckoutCopies) => ({
      root: copies.root,
      at: (await freshLoss(copies).catch(() => undefined))?.at ?? 0,
    });
    const [latest] = (await Promise.all(this.inputs.copying().map(look)))
      .filter(({ at }) => at > 0)
      .sort((a, b) => b.at - a.at);
    const before = this.lossAt;
    [this.lossAt, this.lossRoot] = [latest?.at, latest?.root];
    clearTimeout(this.lossTimer);
    if (this.lossAt !== undefined) this.lossTimer = setTimeout(() => void this.checkLoss(), LOSS_CHECK_MS);
    if (this.lossAt === before) return;
    this.changed.fire();
    this.redraw();
  }
}
