import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ScanOptions } from '../../at-risk/look';
import { isDraft } from '../../at-risk/names';
import { toText, type Bytes } from '../../system/bytes';
import { unlessAbsent } from '../../system/fault';
import { isRescueAt } from '../sniff';
import { Checkout } from './checkout';
import type { RescuedSite } from './contents';
import { readJournal, type Journal } from './journal';
import type { SiteLayout } from './layout';
import type { OpenedRescue } from './open';
import { FilePlacer } from './place-file';
import { Refusal } from './refusal';

/** People put the rescue file into the folder that it is meant for, where it is no work of that folder's. */
export function entriesOf(folder: string): string[] {
  const isOurs = (name: string) => isDraft(name) || (name.endsWith('gz') && isRescueAt(join(folder, name)));
  return unlessAbsent([], () => readdirSync(folder)).filter((name) => !isOurs(name));
}

/** One site of a rescue, and the folder that it goes into. */
export class Target {
  readonly site: RescuedSite;
  /** What a killed restore left here, as it was before this one began. */
  readonly unfinished: Journal | null;
  /** The same site in a copy that the incoming work was carried on from. */
  superseded?: RescuedSite;
  /** The checkout that this folder is to become a linked worktree of, since that one has work of its own. */
  besideOf?: Target;
  private opened: Checkout | null = null;

  constructor(
    readonly rescue: OpenedRescue,
    readonly options: ScanOptions,
    readonly layout: SiteLayout,
    readonly folder: string,
    readonly parent?: Target,
  ) {
    this.site = rescue.sites.find(({ entry }) => entry.folder === layout.entry.folder) as RescuedSite;
    this.unfinished = readJournal(folder);
  }

  /** Null until the folder is one. */
  get existingCheckout(): Checkout | null {
    return (this.opened ??= Checkout.at(this.folder, this.options.git));
  }

  get checkout(): Checkout {
    if (!this.existingCheckout)
      throw new Refusal('IN_THE_WAY', `${this.folder} has a .git that is no checkout`);
    return this.existingCheckout;
  }

  /** For what belongs to this rescue but not among the project's files. */
  get sideFolder(): string {
    const gitDir = this.existingCheckout?.repository.gitDir;
    return gitDir ? join(gitDir, 'run-context', this.rescue.id) : join(this.folder, 'unsaved.rescued');
  }

  absolute(path: Bytes): string {
    return join(this.folder, toText(path));
  }

  /** With `gone`, it sees the folder as it will be once those paths are removed. */
  placer(gone?: ReadonlySet<Bytes>): FilePlacer {
    const repository = this.existingCheckout?.repository;
    return new FilePlacer(this.folder, repository ? [repository.gitDir, repository.commonDir] : [], gone);
  }
}
