// Keeps a series within its destination's room and its owner's limit.
import { sumOf } from '../../system/lists';
import type { Destination } from '../destinations/destination';
import { catalogOf, type ListedSeries } from './catalog';
import type { Key } from './key';
import { discard, isWithin, partsIn, type Ledger, type LocalStore } from './ledger';
import { LAYOUT, NO_OWNER, seriesFolder, type SeriesName } from './names';
import { rebuildLedger } from './rebuild-ledger';
import { planRoom, type Donor, type RoomPlan } from './retention';
import { SeriesReader } from './series-reader';
import { Vault } from './vault';

const IDLE_MS = 7 * 24 * 60 * 60_000;
export const SURVEY_LASTS_MS = 10 * 60_000;
/** What a copy takes besides the content of files: its record, its description, and the disk's rounding. */
const OVERHEAD = 32_000;

export const bytesIn = (parts: readonly { bytes: number }[]): number => sumOf(parts, ({ bytes }) => bytes);

export function othersOfOwner(catalog: readonly ListedSeries[], own: SeriesName): ListedSeries[] {
  return catalog.filter((series) => series.owner === own.owner && seriesFolder(series) !== seriesFolder(own));
}

export class Room {
  /** How many pins of real losses have gone for room, which the user has not been told yet. */
  pinsLost = 0;
  private idle?: { at: number; donors: Map<Donor, Vault> };

  constructor(
    private readonly destination: Destination,
    private readonly key: Key | null,
    private readonly local: LocalStore,
  ) {}

  /** What the destination can take beyond the outbox, and what the owner's limit allows beyond it. */
  async left(ledger: Ledger, maxTotal: number): Promise<{ onDisk: number; inTotal: number }> {
    const parts = partsIn(ledger);
    const quota = isWithin(SURVEY_LASTS_MS, ledger.quota?.at, Date.now()) ? ledger.quota?.bytes : undefined;
    const free = Math.min((await this.destination.freeBytes?.()) ?? Infinity, quota ?? Infinity);
    return {
      onDisk: free - bytesIn(parts.filter(({ isUnsent }) => isUnsent)),
      inTotal: maxTotal - bytesIn(parts) - (ledger.others?.bytes ?? 0),
    };
  }

  /** How many of `wanted` new bytes can be stored without giving up the pin of a real loss. It removes nothing. */
  async allowance(wanted: number, maxTotal: number): Promise<number> {
    const ledger = await this.local.read();
    const { onDisk, inTotal } = await this.left(ledger, maxTotal);
    const room = Math.min(onDisk, inTotal) - OVERHEAD;
    if (wanted <= room || wanted === 0) return wanted;
    return room + (await this.plan(ledger, wanted - room, false)).freed;
  }

  /** Frees `bytes` and resolves to true, or else removes nothing. The caller holds the lock for sending. */
  async make(bytes: number, takesPins: boolean): Promise<boolean> {
    if (bytes <= 0) return true;
    const donors = await this.idleDonors((await this.local.read()).series);
    const plan = await this.local.update(async (ledger) => {
      const planned = await this.plan(ledger, bytes, takesPins);
      if (planned.freed < bytes) return null;
      for (const [donor, parts] of planned.removals) {
        if (donor.isOwn) discard(ledger, parts);
        else if (ledger.others) ledger.others.bytes -= bytesIn(parts);
      }
      if (ledger.quota) ledger.quota.bytes += planned.freed;
      return planned;
    });
    if (!plan) return false;
    this.pinsLost += plan.pinsLost;
    for (const [donor, parts] of plan.removals) {
      for (const { file } of donor.isOwn ? [] : parts) delete donor.parts[file];
      await donors
        .get(donor)
        ?.remove(parts)
        .catch(() => undefined);
    }
    await this.removeObsolete();
    return true;
  }

  /** A destination that refuses a deletion must not stop new copies, so the parts wait for the next try. */
  async removeObsolete(): Promise<void> {
    const { obsolete, series } = await this.local.read();
    if (obsolete.length === 0) return;
    const isRemoved = await new Vault(this.destination, series, this.key).remove(obsolete).then(
      () => true,
      () => false,
    );
    const removed = new Set(isRemoved ? obsolete.map(({ file }) => file) : []);
    await this.local.update(
      (ledger) => (ledger.obsolete = ledger.obsolete.filter(({ file }) => !removed.has(file))),
    );
  }

  private async plan(ledger: Ledger, bytes: number, takesPins: boolean): Promise<RoomPlan> {
    const own = { parts: ledger.parts, isSettled: false, givesPins: true, isOwn: true };
    return planRoom([...(await this.idleDonors(ledger.series)).keys(), own], bytes, takesPins);
  }

  /** The owner's other series that have been idle for a week. They are read only when room is short. */
  private async idleDonors(own: SeriesName): Promise<Map<Donor, Vault>> {
    if (this.idle && isWithin(SURVEY_LASTS_MS, this.idle.at, Date.now())) return this.idle.donors;
    const donors = new Map<Donor, Vault>();
    for (const series of othersOfOwner(catalogOf(await this.destination.list(LAYOUT)), own)) {
      if (series.time === 0 || Date.now() - series.time < IDLE_MS) continue;
      const vault = new Vault(this.destination, series, this.key);
      const { parts } = await rebuildLedger(new SeriesReader(vault, series.parts));
      donors.set({ parts, isSettled: series.isSettled, givesPins: own.owner !== NO_OWNER }, vault);
    }
    this.idle = { at: Date.now(), donors };
    return donors;
  }
}
