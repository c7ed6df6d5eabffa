import type { ScanOptions } from '../../at-risk/look';
import { withoutCommands } from '../../present/notices';
import type { CheckoutCopies } from '../../safety/checkout/copies';
import type { ListedLoss } from '../../safety/history/open-losses';
import { earlierLosses, freshLoss, unrestoredWork, type FreshLoss } from '../../safety/history/unrestored';
import { errorMessage } from '../../system/fault';
import { forEachInSlices } from '../../system/time-slices';
import { vscode } from '../vscode';
import type { ConsentStore } from './consent-store';
import type { Found, Listed, Problem, Source, Sources } from './sources';

/** An undo in the terminal raises no event here, so a loss that is shown is looked at again this often. */
const LOSS_CHECK_MS = 2000;
/** A look can cost calls to a server, and focus comes and goes all the time. */
const LOOK_REST_MS = 10_000;

export interface FoundLoss extends Found {
  lost: ListedLoss;
}

export interface HistoryInputs {
  options: () => Promise<ScanOptions>;
  /** The destination as each folder that is being copied has it open. */
  copying: () => CheckoutCopies[];
  sources: Sources;
  consent: ConsentStore;
}

export async function foundLoss(source: Listed, lost: ListedLoss): Promise<FoundLoss> {
  return { ...source, lost, copy: await source.listing.require(lost.name) };
}

/** What the window knows of the copies that exist: where they are, what waits to be restored, and what was lost. */
export class WindowHistory implements vscode.Disposable {
  /** The destinations as they were at the last look. */
  listed: Listed[] = [];
  waiting: Found[] = [];
  /** What other checkouts lost. */
  earlierLosses: FoundLoss[] = [];
  problems: Problem[] = [];
  hasCopies = false;
  /** False until the destinations have been looked at for the first time. */
  isKnown = false;
  /** A fresh loss, with its opened folder. */
  loss?: FreshLoss & { root: string };

  private looks = 0;
  private lookedAt = -Infinity;
  private lookTimer?: NodeJS.Timeout;
  private lossTimer?: NodeJS.Timeout;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly looked = new vscode.EventEmitter<void>();
  /** Fires when the list of copies may have changed. */
  readonly onDidChange = this.changed.event;
  /** Fires after each look at the destinations. */
  readonly onDidLook = this.looked.event;

  constructor(
    private readonly inputs: HistoryInputs,
    private readonly redraw: () => void,
  ) {}

  /** Looks at every known destination for work that waits. */
  async refresh(): Promise<void> {
    const { options, sources, consent } = this.inputs;
    const look = ++this.looks;
    this.lookedAt = performance.now();
    const known: Source[] = [];
    await forEachInSlices((await options()).place.roots, async (root) =>
      known.push(...(await sources.of(root))),
    );
    const { listed, problems } = await sources.list(known);
    const [waiting, losses] = [new Map<string, Found>(), new Map<string, FoundLoss>()];
    for (const source of listed) {
      try {
        const copies = await unrestoredWork(source.listing);
        for (const copy of copies) if (!waiting.has(copy.name)) waiting.set(copy.name, { ...source, copy });
        for (const lost of await earlierLosses(source.listing, copies))
          losses.set(`${lost.name} ${lost.loss.at}`, await foundLoss(source, lost));
      } catch (error) {
        problems.push({ sentence: `Copies can’t be read: ${withoutCommands(errorMessage(error))}` });
      }
    }
    // A slow look must not undo what a later one found.
    if (look < this.looks && this.isKnown) return;
    const { notRestored } = consent.read();
    this.waiting = [...waiting.values()]
      .filter(({ copy }) => !notRestored.includes(copy.name))
      .sort((a, b) => b.copy.time - a.copy.time);
    Object.assign(this, { listed, problems, earlierLosses: [...losses.values()], isKnown: true });
    this.hasCopies = problems.length > 0 || listed.some(({ listing }) => listing.ownSeries.length > 0);
    await this.copiesChanged();
    this.looked.fire();
  }

  /** As `refresh`, for a cause that can come often. */
  refreshSoon(): void {
    if (!this.isKnown || this.lookTimer) return;
    const look = () => {
      this.lookTimer = undefined;
      this.refresh().catch(() => undefined);
    };
    this.lookTimer = setTimeout(look, Math.max(0, this.lookedAt + LOOK_REST_MS - performance.now()));
  }

  async copiesChanged(): Promise<void> {
    this.hasCopies ||= this.inputs.copying().length > 0;
    await this.checkLoss();
    this.changed.fire();
    this.redraw();
  }

  dispose(): void {
    clearTimeout(this.lossTimer);
    clearTimeout(this.lookTimer);
    this.changed.dispose();
    this.looked.dispose();
  }

  async checkLoss(): Promise<void> {
    const look = async (copies: CheckoutCopies) => {
      const loss = await freshLoss(copies).catch(() => undefined);
      return loss ? [{ ...loss, root: copies.root }] : [];
    };
    const before = this.loss?.at;
    const found = (await Promise.all(this.inputs.copying().map(look))).flat();
    this.loss = found.sort((a, b) => b.at - a.at)[0];
    clearTimeout(this.lossTimer);
    if (this.loss) this.lossTimer = setTimeout(() => void this.checkLoss(), LOSS_CHECK_MS);
    if (this.loss?.at === before) return;
    this.changed.fire();
    this.redraw();
  }
}
