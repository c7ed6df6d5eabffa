// A change of owner, key or workspace id gives a checkout a new series. A loss in that very step belongs to the old one.
import { readdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { whenAbsent } from '../system/fault';
import type { CheckoutCopies } from './checkout/copies';
import type { Ledger, PinnedLoss } from './store/ledger';
import { FolderStore } from './store/local-store';
import { isEncrypted, seriesFolder } from './store/names';
import { SeriesWriter } from './store/series-writer';

/** Pins the last copy of the series that this checkout wrote to before, if `lossSince` finds work of it gone. */
export async function pinEarlierSeries(
  { localFolder, identity, destination, key, options }: CheckoutCopies,
  lossSince: (ledger: Ledger) => Promise<PinnedLoss | undefined>,
): Promise<void> {
  const parent = dirname(localFolder);
  let latest: { local: FolderStore; ledger: Ledger; time: number } | undefined;
  for (const name of await readdir(parent).catch(whenAbsent([]))) {
    const local = new FolderStore(join(parent, name), identity.series, () => options.git.signal);
    const ledger = await local.read();
    const { series, last } = ledger;
    const isOther = seriesFolder(series) !== seriesFolder(identity.series);
    const isWritable = !isEncrypted(series) || identity.owners.includes(series.owner);
    if (last && isOther && isWritable && last.time > (latest?.time ?? 0))
      latest = { local, ledger, time: last.time };
  }
  const pinned = latest && (await lossSince(latest.ledger));
  if (!latest || !pinned) return;
  const writer = new SeriesWriter(destination, key, latest.local, identity.machine);
  await writer.change((change) => change.addPin(pinned));
  await writer.send(Infinity);
}
