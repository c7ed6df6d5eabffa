import type { ScanOptions } from '../../at-risk/look';
import type { DestinationAddress } from '../../place/config/values';
import { lockedSentence, withoutCommands } from '../../present/notices';
import { CheckoutCopies } from '../../safety/checkout/copies';
import { isNotMadeYet } from '../../safety/copying/standing';
import type { ClientStore } from '../../safety/destinations/computer';
import { knownDestinations } from '../../safety/destinations/known';
import { nameOf } from '../../safety/destinations/own-remote';
import { Listing, PATIENCE_MS, type Copy } from '../../safety/history/listing';
import type { Key } from '../../safety/store/key';
import { keysFor, parsedKey } from '../../safety/store/key-file';
import { errorMessage } from '../../system/fault';
import { localHistoryFolder } from '../../system/state-folder';
import type { ConsentStore } from './consent-store';

/** One destination, as one opened folder sees it. */
export interface Source {
  root: string;
  address: DestinationAddress;
  /** It is where the folder's copies go, so it is read together with the local history that it mirrors. */
  isMirror?: boolean;
}

export interface Listed extends Source {
  listing: Listing;
}

export interface Found extends Listed {
  copy: Copy;
}

/** Why some copies can't be seen. */
export interface Problem {
  sentence: string;
  /** Set where a key would open them. */
  locked?: Listed;
}

export interface SourceInputs {
  options: () => Promise<ScanOptions>;
  /** Where the window's copies go. Undefined while they are off. */
  address: () => DestinationAddress | undefined;
  store?: ClientStore;
  consent: ConsentStore;
}

export const localSource = (root: string): Source => ({
  root,
  address: { kind: 'folder', where: localHistoryFolder(process.env) },
});

export const isLocal = ({ root, address }: Source): boolean =>
  address.where === localSource(root).address.where;

export const placeOf = ({ address, listing }: Listed): string =>
  nameOf(address, listing.copies.destination.label);

function lockedIn(source: Listed): Problem[] {
  const { lockedSeries, copies } = source.listing;
  const sentence = lockedSentence(placeOf(source), copies.key !== null);
  return lockedSeries.length > 0 ? [{ sentence, locked: source }] : [];
}

/** Finds and lists the places that may hold a window's copies. */
export class Sources {
  constructor(private readonly inputs: SourceInputs) {}

  async of(root: string): Promise<Source[]> {
    const { options, consent, address, store } = this.inputs;
    const found = await knownDestinations(root, consent.read().chosen, await options(), address(), store);
    return found.map((source) => ({ root, ...source }));
  }

  /** Where the folder's copies go, or else the local history. */
  async ownOf(root: string): Promise<Source> {
    return (await this.of(root)).find(({ isMirror }) => isMirror) ?? localSource(root);
  }

  async open({ root, address }: Source, lentKey?: Key): Promise<CheckoutCopies> {
    const options = await this.inputs.options();
    return CheckoutCopies.open(root, address, () => options, this.inputs.store, lentKey);
  }

  /** A key that the editor remembers opens copies for reading, and stays off the machine. */
  async listingOf(source: Source, patienceMs = Infinity): Promise<Listing> {
    const read = (copies: CheckoutCopies) =>
      source.isMirror ? Listing.ofBoth(copies, patienceMs) : Listing.ofDestination(copies);
    const listing = await read(await this.open(source));
    if (listing.copies.key || listing.lockedSeries.length === 0) return listing;
    const remembered = await keysFor(await this.inputs.consent.readKeys(), listing.lockedSeries);
    return remembered ? read(await this.open(source, await parsedKey(remembered))) : listing;
  }

  /** Lists each source. One that fails is a problem, and the others are still listed. */
  async list(
    sources: readonly Source[],
    patienceMs = Infinity,
  ): Promise<{ listed: Listed[]; problems: Problem[] }> {
    const problems: Problem[] = [];
    const note = (error: unknown) =>
      void problems.push({ sentence: `Copies can’t be read: ${withoutCommands(errorMessage(error))}` });
    const read = async (source: Source) => {
      const listing = await this.listingOf(source, patienceMs).catch(note);
      if (listing?.failure && !isNotMadeYet(listing.copies, listing.failure)) note(listing.failure);
      return listing ? [{ ...source, listing }] : [];
    };
    const listed = (await Promise.all(sources.map(read))).flat();
    return { listed, problems: [...problems, ...listed.flatMap(lockedIn)] };
  }

  /** A row may come from the local history alone, which can lack a copy's large files. */
  async withAllOf(found: Found): Promise<Found> {
    if (await found.listing.hasAllOf(found.copy)) return found;
    const listing = await this.listingOf(found, PATIENCE_MS);
    return { ...found, listing, copy: (await listing.find(found.copy.name)) ?? found.copy };
  }
}
