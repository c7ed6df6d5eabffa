// Keeps a series within its place's room and its owner's limit.
import pMap from 'p-map';
import { sumOf } from '../../system/lists';
import { shownPath } from '../checkout/paths';
import { withSharedCalls } from '../destinations/joined';
import { catalogOf, type ListedSeries } from './catalog';
import { discard, isWithin, partsIn, type Ledger } from './ledger';
import { LAYOUT, seriesFolder } from './names';
import { rebuildLedger } from './rebuild-ledger';
import { LARGE_FILE } from './record';
import { planRoom, type Donor } from './retention';
import { SeriesReader } from './series-reader';
import type { Vault } from './vault';

export const SURVEY_LASTS_MS = 10 * 60_000;
/** What a copy takes besides the content of files: its record, its description, and the disk's rounding. */
const OVERHEAD = 32_000;

export const bytesIn = (parts: readonly { bytes: number }[]): number => sumOf(parts, ({ bytes }) => bytes);

/** The room of one series for the time of one change, which holds its ledger. */
export class Room {
  /** The large files that pinned copies have given up, which the user is told of. */
  readonly takenFromPins: string[] = [];
  private donors?: Promise<Map<Donor, Vault>>;

  constructor(
    private readonly vault: Vault,
    private readonly ledger: Ledger,
    private readonly limit: { maxTotal: number; owners?: readonly string[] },
  ) {}

  noteOthers(catalog: readonly ListedSeries[]): void {
    this.ledger.others = {
      bytes: bytesIn(this.others(catalog).flatMap(({ parts }) => parts)),
      at: Date.now(),
    };
  }

  /** What the place can still take, and what the owner's limit still allows. */
  async left(): Promise<{ onDisk: number; inTotal: number }> {
    const { quota, others } = this.ledger;
    const guessed = quota && isWithin(SURVEY_LASTS_MS, quota.at) ? quota.bytes : Infinity;
    return {
      onDisk: Math.min((await this.vault.destination.freeBytes?.()) ?? Infinity, guessed),
      inTotal: this.limit.maxTotal - bytesIn(partsIn(this.ledger)) - (others?.bytes ?? 0),
    };
  }

  /** How many of `wanted` new bytes there is room for, or can be. It removes nothing. */
  async allowance(wanted: number): Promise<number> {
    const { onDisk, inTotal } = await this.left();
    const room = Math.min(onDisk, inTotal) - OVERHEAD;
    if (wanted <= room || wanted === 0) return wanted;
    return room + planRoom(this.ledger, [...(await this.readDonors()).keys()], wanted - room).freed;
  }

  /** Frees `bytes` and resolves to true. If that much can't be freed, only the first tier of `planRoom` goes. */
  async make(bytes: number): Promise<boolean> {
    if (bytes <= 0) return true;
    const [{ ledger }, donors] = [this, await this.readDonors()];
    const plan = planRoom(ledger, [...donors.keys()], bytes);
    const { removals, takenFromPins } = plan.freed >= bytes ? plan : plan.firstTier;
    this.takenFromPins.push(...takenFromPins.map(shownPath));
    for (const [donor, parts] of removals) {
      const vault = donors.get(donor as Donor);
      if (ledger.quota) ledger.quota.bytes += bytesIn(parts);
      if (!vault) discard(ledger, parts);
      else if (ledger.others) ledger.others.bytes -= bytesIn(parts);
      for (const { file } of parts) delete donor.parts[file];
      await vault?.remove(parts).catch(() => undefined);
    }
    await this.removeObsolete();
    return plan.freed >= bytes;
  }

  /** A place that refuses a deletion must not stop new copies, so the parts wait for the next try. */
  removeObsolete(): Promise<boolean> {
    return this.vault.remove(this.ledger.obsolete).then(
      () => ((this.ledger.obsolete = []), true),
      () => false,
    );
  }

  private others(catalog: readonly ListedSeries[]): ListedSeries[] {
    const { series: own, folder } = this.vault;
    const sharesLimit = ({ owner, isForeign }: ListedSeries) =>
      !this.limit.owners || (owner === own.owner && !isForeign);
    return catalog.filter((series) => sharesLimit(series) && seriesFolder(series) !== folder);
  }

  /** The owner's other series that may have something to give. They are read only when room is short. */
  private readDonors(): Promise<Map<Donor, Vault>> {
    const { destination } = this.vault;
    const source = withSharedCalls(destination);
    const read = async (series: ListedSeries) => {
      const vault = this.vault.forSeries(series, source);
      const { parts } = await rebuildLedger(new SeriesReader(vault, series.parts));
      return [{ parts, isSafeElsewhere: series.isSafeElsewhere }, vault] as const;
    };
    const mayGive = (series: ListedSeries) =>
      this.vault.canOpen(series) && (series.isSafeElsewhere || bytesIn(series.parts) > LARGE_FILE);
    return (this.donors ??= destination.list(LAYOUT).then(async (files) => {
      const catalog = catalogOf(files, this.limit.owners ?? [this.vault.series.owner]);
      this.noteOthers(catalog);
      return new Map(await pMap(this.others(catalog).filter(mayGive), read, { concurrency: 32 }));
    }));
  }
}
