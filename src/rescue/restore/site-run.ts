import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { GitOptions } from '../../git/runner';
import type { RestoreResult } from '../../results';
import { unlessAbsent } from '../../system/fault';
import { Checkout } from './checkout';
import type { RescuedSite } from './contents';

/** A restore was refused, and nothing has been changed. */
export class Refusal extends Error {
  constructor(
    /** With `OWN_WORK`, restoring beside the folder would work. */
    readonly code: 'OWN_WORK' | 'OTHER_HISTORY' | 'IN_THE_WAY',
    message: string,
  ) {
    super(message);
  }
}

export type Report = Pick<RestoreResult, 'renamed' | 'warnings'>;

/** The restore of one site into one folder. */
export class SiteRun {
  private opened: Checkout | null = null;

  constructor(
    readonly site: RescuedSite,
    readonly folder: string,
    readonly shared: {
      id: string;
      source?: string;
      scratch: string;
      git: GitOptions;
      report: Report;
      onFile: () => void;
    },
    readonly parent?: SiteRun,
  ) {}

  /** Null until the folder is one. */
  get existingCheckout(): Checkout | null {
    return (this.opened ??= Checkout.at(this.folder, this.shared.git));
  }

  get checkout(): Checkout {
    if (!this.existingCheckout)
      throw new Refusal('IN_THE_WAY', `${this.folder} has a .git that is no checkout`);
    return this.existingCheckout;
  }

  /** For what belongs to this rescue but not among the project's files. */
  get sideFolder(): string {
    const gitDir = this.existingCheckout?.repository.gitDir;
    return gitDir ? join(gitDir, 'run-context', this.shared.id) : join(this.folder, 'unsaved.rescued');
  }

  /** What a run that was killed had noted, so that the next can go on. Null when none was. */
  get journal(): string | null {
    return unlessAbsent(null, () => readFileSync(this.journalPath, 'utf8'));
  }

  note(text: string): void {
    if (this.shared.source) writeFileSync(`${this.journalPath}.source.partial`, this.shared.source);
    writeFileSync(this.journalPath, text, { flag: 'a' });
  }

  finish(): void {
    rmSync(this.journalPath, { force: true });
    rmSync(`${this.journalPath}.source.partial`, { force: true });
  }

  private get journalPath(): string {
    const gitDir = this.site.entry.history ? this.existingCheckout?.repository.gitDir : undefined;
    return join(gitDir ?? this.folder, `.run-context-restore-${this.shared.id}.partial`);
  }
}
