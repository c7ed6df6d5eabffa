// The histories that a command reads in one folder: the checkout's own, and those of the copied folders around it.
import type { CheckoutCopies } from '../checkout/copies';
import { pathInCopy } from '../checkout/paths';
import { knownAddress } from '../checkout/whereabouts';
import { Listing, PATIENCE_MS } from './listing';

export interface Reach {
  /** The destination was named, so it alone is read, for as long as that takes. */
  isAlone?: boolean;
  patienceMs?: number;
}

export class Histories {
  /** The reasons why a destination could not be read, so that only the local history was. */
  readonly failures = new Set<string>();

  private constructor(
    readonly all: readonly { copies: CheckoutCopies; scope: string }[],
    private readonly reach: Reach,
  ) {}

  /** The checkout's own comes first, unless only a folder around it has copies. */
  static async around(copies: CheckoutCopies, reach: Reach = {}): Promise<Histories> {
    const { top, holders } = copies.identity;
    const outer: Histories['all'][number][] = [];
    for (const { path } of holders) {
      const known = await copies.openOther(path, reach.isAlone ? copies.address : undefined);
      const address = reach.isAlone ? undefined : knownAddress(known.identity, known.options);
      const theirs = address && address.kind !== 'computer' ? await copies.openOther(path, address) : known;
      if (theirs.identity.top === path && theirs.localSeries.length > 0)
        outer.push({ copies: theirs, scope: pathInCopy(path, top) });
    }
    const own = { copies, scope: '' };
    return new Histories(copies.localSeries.length > 0 ? [own, ...outer] : [...outer, own], reach);
  }

  /** The checkout that the command runs in. */
  get own(): CheckoutCopies {
    return this.all.find(({ scope }) => scope === '')?.copies as CheckoutCopies;
  }

  /** Whether there is a destination to read besides the local history. */
  get hasMore(): boolean {
    return !this.reach.isAlone && this.all.some(({ copies }) => copies.isMirrored);
  }

  listHere(): Promise<Listing[]> {
    return this.each((copies) =>
      this.reach.isAlone ? Listing.ofDestination(copies) : Listing.ofLocalHistory(copies),
    );
  }

  async list(patienceMs = this.reach.patienceMs ?? PATIENCE_MS): Promise<Listing[]> {
    const listings = await (this.hasMore
      ? this.each((copies) => Listing.ofBoth(copies, patienceMs))
      : this.listHere());
    for (const { failure } of listings) if (failure) this.failures.add(failure.message);
    return listings;
  }

  private each(read: (copies: CheckoutCopies) => Promise<Listing>): Promise<Listing[]> {
    return Promise.all(
      this.all.map(async ({ copies, scope }) => Object.assign(await read(copies), { scope })),
    );
  }
}
