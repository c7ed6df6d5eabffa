import type { GitOptions } from '../git/runner';
import type { Place } from '../place/place';
import { losingEvent, type GitState } from '../snapshot';
import { isAtOrBelow, relativeBytes } from '../system/bytes';
import { isInside } from '../system/paths';
import type { Warning } from '../system/warning';
import { assessExposure, type Exposure } from './exposure';
import type { Scan } from './model';
import { AtRiskMonitor } from './monitor';

const unchecked = (sentence: string): Warning => ({ kind: 'unchecked', path: '', sentence });
const NEEDS_TRUST = unchecked(
  'Git is not run in Restricted Mode. Trust this workspace to see what is at risk.',
);
const VIRTUAL = unchecked('A virtual folder has no files on this machine to check.');

export interface WatchInputs {
  place: Place;
  git: GitOptions;
  trackDirty: boolean;
  /** Someone is looking at the list, or safety copies need it. */
  isWanted: boolean;
  hasVirtualFolder: boolean;
}

/** The count that is shown unasked. */
export interface Alarm {
  /** All the work that only this machine has, as At Risk lists it. */
  count: number;
  /** How much of that a stop or a rebuild is known to lose. */
  doomed: number;
  /** A deadline is coming, and nothing says that the work outlasts it. */
  mayEndWithPlace: boolean;
  /** Everything could be looked at. */
  isComplete: boolean;
  /** Ignored files would be lost too. They are not counted. */
  losesIgnored: boolean;
}

const countsUnasked = (place: Place) => place.losesWork || place.deadline !== null;

/** Decides when a window looks for work at risk: unasked only where work won't last, so a laptop stays idle. */
export class AtRiskWatch {
  /** Undefined while nothing is looked at, and until the first scan has answered. */
  exposure?: Exposure;
  monitor?: AtRiskMonitor;

  private monitored = '';
  private lastDisagreement?: string;
  private assessed?: { scan: Scan; place: Place };

  constructor(
    private readonly inputs: () => WatchInputs,
    private readonly onChange: () => void,
    private readonly onEdit?: (canChangeCount: boolean) => void,
  ) {}

  /** The outermost folders in which an edit can matter, and those that a repository around them ignores. */
  get folders(): string[] {
    // The opened folders are among them from the start, so that no edit during the first scan is missed.
    const sites = this.exposure?.scan.sites ?? [];
    const paths = this.monitor
      ? [...new Set([...this.inputs().place.roots, ...sites.map(({ path }) => path)])]
      : [];
    const isAround = (outer: string, path: string) => outer !== path && isInside(outer, path);
    const isPassedOver = (path: string) =>
      sites.some(
        (site) =>
          isAround(site.path, path) && isAtOrBelow(new Set(site.passedOver), relativeBytes(site.path, path)),
      );
    return paths.filter((path) => !paths.some((other) => isAround(other, path)) || isPassedOver(path));
  }

  /** Null unless the place has a deadline, or is known to lose some of the window's work. */
  alarm(unsavedEditors: number): Alarm | null {
    const { exposure } = this;
    const { place } = this.inputs();
    if (!exposure || !countsUnasked(place)) return null;
    const { fate } = exposure.ignored;
    return {
      count: exposure.count + unsavedEditors,
      doomed: place.losesWork ? exposure.doomed + unsavedEditors : 0,
      mayEndWithPlace: place.deadline !== null && exposure.fate?.stop !== 'kept',
      isComplete: exposure.scan.problems.length === 0,
      losesIgnored: fate !== undefined && losingEvent(fate) !== null,
    };
  }

  /**
   * Whether the scan has begun to contradict a work tree's dirty mark or commit, so that one of them missed a change.
   * Some disagreements last, as over an untracked `node_modules`, so each is told once.
   */
  newlyContradicts(
    workTree: string | null,
    { dirty, commitSha }: Pick<GitState, 'dirty' | 'commitSha'>,
  ): boolean {
    const site = this.monitor?.scan?.sites.find(({ path }) => path === workTree);
    if (!site?.git || this.monitor?.isPending || dirty === null) return false;
    const agrees = site.git.head === commitSha && site.files.length > 0 === dirty;
    const before = this.lastDisagreement;
    this.lastDisagreement = agrees ? undefined : [workTree, site.git.head, commitSha, dirty].join();
    return !agrees && this.lastDisagreement !== before;
  }

  /** To be called whenever one of the inputs may have changed. */
  configure(): void {
    const { place, git } = this.inputs();
    const wanted = this.isNeeded() && git.trusted ? JSON.stringify(place.roots) : '';
    if (wanted !== this.monitored) {
      this.monitor?.dispose();
      this.monitor = wanted
        ? new AtRiskMonitor(place.roots, this.inputs, () => this.update(), this.onEdit)
        : undefined;
      this.monitored = wanted;
    } else if (place !== this.assessed?.place) {
      this.monitor?.poke();
    }
    this.update();
  }

  dispose(): void {
    this.monitor?.dispose();
  }

  private isNeeded(): boolean {
    const { place, trackDirty, isWanted } = this.inputs();
    return isWanted || (countsUnasked(place) && trackDirty);
  }

  private update(): void {
    const { place, git, hasVirtualFolder } = this.inputs();
    const untrusted = { roots: place.roots, sites: [], problems: [NEEDS_TRUST] };
    const scan = this.isNeeded() && !git.trusted ? untrusted : this.monitor?.scan;
    if (scan !== this.assessed?.scan || place !== this.assessed?.place) {
      const onDisk = hasVirtualFolder && place.roots.length === 0 ? [] : (scan?.problems ?? []);
      const problems = [...onDisk, ...(hasVirtualFolder ? [VIRTUAL] : [])];
      this.exposure = scan && assessExposure({ ...scan, problems }, place);
      this.assessed = scan && { scan, place };
    }
    this.onChange();
  }
}
