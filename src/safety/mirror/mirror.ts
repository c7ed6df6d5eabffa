// Keeps a destination supplied with the copies of the local history. Capturing never waits for any of this.
import { join } from 'node:path';
import type { DestinationAddress } from '../../place/config/values';
import { isLocked } from '../../system/lock';
import type { CheckoutCopies } from '../checkout/copies';
import { saveFolder } from '../checkout/known-folders';
import { isCarriedOn, readLineage } from '../checkout/lineage';
import { localReader } from '../checkout/unclaimed-series';
import { chosenFor, knownAddress } from '../checkout/whereabouts';
import { DestinationFull } from '../destinations/destination';
import { isWithin, partsIn, type KnownPart, type Ledger } from '../store/ledger';
import { seriesFolder, type SeriesName } from '../store/names';
import { NotKept, type SeriesWriter } from '../store/series-writer';
import { Delivery } from './delivery';
import { SeriesTaken, type Sent, type SendRequest } from './round';
import { dueMarks, hashOfLabel, hasNews, MirrorMark } from './mark';
import { requireMaySend } from './requirements';

export class Mirror {
  constructor(private readonly copies: CheckoutCopies) {}

  /**
   * Notes that the destination gets the copy of that time and later ones, unless an earlier one is noted. With
   * `followsAnother`, the copies until now were for another destination, so what was noted before no longer counts.
   */
  async beginAt(time: number, followsAnother = false): Promise<void> {
    const { copies } = this;
    const { top, series } = copies.identity;
    const mark = this.markOf(series);
    if (followsAnother) for (const one of copies.localSeries) this.markOf(one).remove();
    if (mark.read() || !this.maySend) return;
    // Restored work that has been lost since is in no copy that the destination gets, so its source stays on offer there.
    const lineage = readLineage(top);
    const { last } = copies.writerIn(copies.local).read();
    const isLost = lineage?.settles && !(await isCarriedOn(lineage, last, top, copies.options.git));
    const settling = localReader(copies, series).parts.filter(
      ({ kind, id }) => kind === 'settled' && id === lineage?.settles,
    );
    mark.begin(time, isLost ? settling.map(({ file }) => file) : []);
  }

  /** Whether anything waits to be sent. It costs no call of the destination. */
  get hasNews(): boolean {
    return [...this.earlierSeries, this.copies.identity.series].some((series) => this.hasNewsIn(series));
  }

  /** Whether a loss that matters has its copy on this machine alone. */
  get hasUnsentLoss(): boolean {
    const { copies } = this;
    return [...this.earlierSeries, copies.identity.series].some((series) => {
      const progress = this.markOf(series).read();
      const parts = partsIn(copies.writerIn(copies.local, series).read());
      const isOpen = ({ id, pin }: KnownPart) =>
        pin?.isMinor === false && !parts.some((other) => other.kind === 'undone' && other.id === id);
      return progress !== undefined && dueMarks(parts, progress).some(isOpen);
    });
  }

  /** Whether the folder's copies have gone to another destination since this one began to get them. */
  get followsAnother(): boolean {
    const { identity, options, address } = this.copies;
    const isOther = (other?: DestinationAddress) => other !== undefined && other.where !== address?.where;
    const wasOnSince = Number(chosenFor(identity)?.at) > (this.markOf(identity.series).read()?.since ?? 0);
    return isOther(knownAddress(identity, options, !wasOnSince));
  }

  /** Another process is sending. */
  get isBusy(): boolean {
    return isLocked(join(this.writer.options.locks, 'writing'));
  }

  /** How long a paced destination wants to be left alone. Another writer's write is waited for, since it counts too. */
  restMs(): Promise<number> {
    const { writer } = this;
    return writer.exclusively('writing', () => Promise.resolve(this.restAfter(writer.read())));
  }

  /** Sends what is due, confirms it and prunes. */
  async send(request: SendRequest): Promise<Sent> {
    const { copies, writer } = this;
    requireMaySend(copies);
    return writer
      .exclusively('writing', async () => {
        const dueInMs = request.isUrgent || !this.hasNews ? 0 : this.restAfter(writer.read());
        if (dueInMs > 0) return { time: 0, uncovered: [], notices: [], dueInMs };
        for (const series of this.earlierSeries)
          if (this.hasNewsIn(series)) await this.deliver(series, { ...request, inlineBytes: Infinity });
        return this.deliver(copies.identity.series, request);
      })
      .catch((error: unknown) => {
        if (error instanceof SeriesTaken) this.leaveSeries();
        throw error;
      });
  }

  private get maySend(): boolean {
    try {
      return (requireMaySend(this.copies), true);
    } catch {
      return false;
    }
  }

  private get writer(): SeriesWriter {
    return this.copies.writerIn(this.copies.destination);
  }

  /** The series of the folder from before a new clone, remote or owner. One that lacks the key is never sent. */
  private get earlierSeries(): SeriesName[] {
    const { localSeries, identity, key } = this.copies;
    const hasSameKey = ({ owner }: SeriesName) =>
      key ? identity.owners.includes(owner) : !owner.startsWith('k');
    return localSeries.filter(
      (series) => seriesFolder(series) !== seriesFolder(identity.series) && hasSameKey(series),
    );
  }

  private markOf(series: SeriesName): MirrorMark {
    const { destination, options } = this.copies;
    return new MirrorMark(series, hashOfLabel(destination.label), options.git.env);
  }

  private hasNewsIn(series: SeriesName): boolean {
    const progress = this.markOf(series).read();
    return progress !== undefined && hasNews(localReader(this.copies, series).parts, progress);
  }

  private restAfter({ writtenAt = 0 }: Ledger): number {
    const { minIntervalMs = 0 } = this.copies.destination;
    return isWithin(minIntervalMs, writtenAt) ? writtenAt + minIntervalMs - Date.now() : 0;
  }

  /** A destination that was full has left a better guess at its room, and one that lost a part gets it again. */
  private deliver(series: SeriesName, request: SendRequest): Promise<Sent> {
    const run = (isRetry: boolean) =>
      new Delivery(this.copies, series, this.markOf(series), request).run(isRetry);
    return run(false).catch((error: unknown) => {
      if (error instanceof NotKept || error instanceof DestinationFull) return run(true);
      throw error;
    });
  }

  /** A twin from the same image writes to this series too, so this checkout goes on in a new one. */
  private leaveSeries(): void {
    const { identity, options } = this.copies;
    const { folder, series } = identity;
    const own = folder.lives.find((life) => life.series === series.id);
    folder.lives = [
      { series: crypto.randomUUID().slice(-12), inode: own?.inode ?? '' },
      ...folder.lives.map((life) => (life === own ? { ...life, inode: '' } : life)),
    ];
    saveFolder(folder, options.git.env);
    this.markOf(series).begin(Number.MAX_SAFE_INTEGER);
  }
}
