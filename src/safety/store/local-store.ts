import { mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { removeAbandonedDrafts } from '../../system/drafts';
import { whenAbsent } from '../../system/fault';
import { parseJson } from '../../system/json';
import { readJsonFile, writeJsonFile } from '../../system/json-file';
import { isLocked, withLock } from '../../system/lock';
import { emptyLedger, type Ledger, type LocalStore } from './ledger';
import type { SeriesName } from './names';

/** The ledger and the outbox of one series, in a private folder outside the repository. */
export class FolderStore implements LocalStore {
  private readonly outbox: string;
  private readonly file: string;
  /** One copy reads the ledger a dozen times, and it lists every file of the work. */
  private parsed?: { text: string; ledger: Ledger };

  /** `signal` ends a wait for another writer. */
  constructor(
    readonly folder: string,
    private readonly series: SeriesName,
    private readonly signal: () => AbortSignal | undefined,
  ) {
    this.outbox = join(folder, 'outbox');
    this.file = join(folder, 'ledger.json');
  }

  async read(): Promise<Ledger> {
    const text = await readFile(this.file, 'utf8').catch(whenAbsent(''));
    if (text !== this.parsed?.text)
      this.parsed = { text, ledger: (parseJson(text) as Ledger | undefined) ?? emptyLedger(this.series) };
    return this.parsed.ledger;
  }

  update<T>(change: (ledger: Ledger) => T | Promise<T>): Promise<T> {
    return this.exclusively('ledger', async () => {
      const ledger = (await readJsonFile<Ledger>(this.file)) ?? emptyLedger(this.series);
      const result = await change(ledger);
      this.parsed = { text: await writeJsonFile(this.file, ledger), ledger };
      await removeAbandonedDrafts(this.folder);
      for (const file of await readdir(this.outbox).catch(whenAbsent([])))
        if (!ledger.parts[file]?.isUnsent) await rm(join(this.outbox, file), { force: true });
      return result;
    });
  }

  exclusively<T>(purpose: string, action: () => Promise<T>): Promise<T> {
    return withLock(join(this.folder, `${purpose}.lock`), action, this.signal());
  }

  isBusyWith(purpose: string): Promise<boolean> {
    return isLocked(join(this.folder, `${purpose}.lock`));
  }

  async hold(file: string, stored: Buffer): Promise<void> {
    await mkdir(this.outbox, { recursive: true, mode: 0o700 });
    await writeFile(join(this.outbox, file), stored, { mode: 0o600 });
  }

  take(file: string): Promise<Buffer | null> {
    return readFile(join(this.outbox, file)).catch(whenAbsent(null));
  }
}
