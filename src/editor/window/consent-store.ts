import type { DestinationAddress } from '../../place/config/values';
import type { Consent } from '../../safety/copying/consent';
import { vscode } from '../vscode';

/** Besides the consent: the destinations that the user chose, the latest first, and the copies that they do not want offered. */
export interface Answers extends Omit<Consent, 'toOwnRemote'> {
  chosen: readonly DestinationAddress[];
  notRestored: readonly string[];
}

const KEYS = {
  toComputer: 'safetyCopies.toComputer',
  isOff: 'safetyCopies.off',
  declined: 'safetyCopies.refused',
  chosen: 'safetyCopies.chosen',
  notRestored: 'safetyCopies.notRestored',
};

const KEYS_SECRET = 'safetyCopies.key';
const MAX_CHOSEN = 5;

/** Keeps the user's answers in the editor's own storage, which is on their computer. */
export class ConsentStore {
  constructor(private readonly context: vscode.ExtensionContext) {
    // A browser keeps storage for one address, and Settings Sync can carry this small pointer to the next.
    context.globalState.setKeysForSync([KEYS.chosen]);
  }

  read(): Answers {
    const { globalState, workspaceState } = this.context;
    return {
      toComputer: globalState.get(KEYS.toComputer, false),
      isOff: workspaceState.get(KEYS.isOff, false),
      declined: globalState.get(KEYS.declined, []),
      chosen: globalState.get(KEYS.chosen, []),
      notRestored: globalState.get(KEYS.notRestored, []),
    };
  }

  /** The next machine looks there for work. */
  noteChosen(address: DestinationAddress): Promise<void> {
    const others = this.read().chosen.filter(({ where }) => where !== address.where);
    return this.update({ chosen: [address, ...others].slice(0, MAX_CHOSEN) });
  }

  /** The keys that the user has pasted, one a line and the latest first. */
  async readKeys(): Promise<string> {
    return (await this.context.secrets.get(KEYS_SECRET).then(undefined, () => '')) ?? '';
  }

  /** Earlier keys stay, since they alone open their copies. */
  async rememberKey(key: string): Promise<void> {
    const lines = new Set(`${key}\n${await this.readKeys()}`.split('\n').filter(Boolean));
    await this.context.secrets.store(KEYS_SECRET, [...lines].join('\n'));
  }

  async update(change: Partial<Answers>): Promise<void> {
    const { globalState, workspaceState } = this.context;
    const entries = Object.entries(change) as [keyof Answers, unknown][];
    await Promise.all(
      entries.map(async ([name, value]) =>
        (name === 'isOff' ? workspaceState : globalState).update(KEYS[name], value),
      ),
    );
  }
}
