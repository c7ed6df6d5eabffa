import { shortHash } from '../../system/file-hash';
import { sumOf } from '../../system/lists';
import { DestinationFull, type Destination, type Files, type ListedFile } from './destination';

const PREFIX = 'safetyCopy:';
/** The editor writes its whole store again at each change, so all copies together stay small. */
const LIMITS = { maxSize: 1.5e6, maxTotal: 6e6 };

/** The editor's storage on the user's own computer, such as VS Code's `globalState`. */
export interface ClientStore {
  keys(): readonly string[];
  get(key: string): unknown;
  update(key: string, value: string | undefined): PromiseLike<void>;
}

/** The user's own computer. Each file has a key of its own, so two windows never write the same one. */
export class ComputerDestination implements Destination {
  readonly kind = 'computer';
  readonly label = 'your computer';
  readonly address = 'computer';
  readonly limits = LIMITS;
  readonly hasFixedLimits = true;
  /**
   * The editor answers an update from memory, starts to write 100 ms later, and never says when that is
   * done. Until then a closed page loses the copy, and another window's update can replace it.
   */
  readonly flushMs = 1000;

  constructor(private readonly store: ClientStore) {}

  list(prefix: string, detailed?: string): Promise<ListedFile[]> {
    const describe = (name: string) =>
      name.startsWith(`${detailed}/`)
        ? { name, bytes: this.sizeOf(name), stamp: shortHash(this.textOf(name), 16) }
        : { name };
    return Promise.resolve(this.names(prefix).map(describe));
  }

  get(names: readonly string[]): Promise<Files> {
    const present = names.filter((name) => this.store.get(PREFIX + name) !== undefined);
    return Promise.resolve(new Map(present.map((name) => [name, Buffer.from(this.textOf(name), 'base64')])));
  }

  async put(...groups: Files[]): Promise<void> {
    const texts = groups.flatMap((group) => [...group]);
    if (sumOf(texts, ([, { length }]) => length) > (await this.freeBytes()))
      throw new DestinationFull(
        'The editor’s storage on your computer is full. Delete old copies in History',
      );
    // Updates that are made together cost the editor one write.
    await Promise.all(
      texts.map(async ([name, data]) => this.store.update(PREFIX + name, data.toString('base64'))),
    );
  }

  async remove(names: readonly string[]): Promise<void> {
    await Promise.all(names.map(async (name) => this.store.update(PREFIX + name, undefined)));
  }

  freeBytes(): Promise<number> {
    return Promise.resolve(LIMITS.maxTotal - sumOf(this.names(''), (name) => this.sizeOf(name)));
  }

  private names(prefix: string): string[] {
    return this.store
      .keys()
      .flatMap((key) => (key.startsWith(PREFIX + prefix) ? [key.slice(PREFIX.length)] : []));
  }

  private sizeOf(name: string): number {
    return Buffer.byteLength(this.textOf(name), 'base64');
  }

  private textOf(name: string): string {
    const value = this.store.get(PREFIX + name);
    return typeof value === 'string' ? value : '';
  }
}
