import {
  losingEvent,
  type Evidence,
  type FolderFate,
  type PlaceSummary,
  type Problem,
  type ReasonCheck,
  type Snapshot,
  type StorageEvent,
} from '../snapshot';
import { Fault } from '../system/fault';
import { isInside } from '../system/paths';
import { judgeCapabilities, type CapabilityVerdicts } from './capabilities';
import { ciContext } from './ci';
import { readCiRun } from './ci-run';
import { readDeadline } from './deadline';
import { gatherFacts, type Facts, type PlaceInputs } from './facts';
import { boundariesIn } from './inner-folders';
import { checkReasons, highestReason } from './reasons';
import { isOnRemoteMount } from './remote-mounts';
import { judgePath, type Judgement } from './survival';
import { detectLayers, signalOf, type Layer } from './venues/detect';
import { EVENTS, sourceLink } from './venues/venue';

/** The half of the snapshot that says where this is. */
export type PlaceFields = Omit<Snapshot, 'schemaVersion' | 'root' | 'git' | 'workspace'>;

/** A folder that an everyday event is known to lose. */
export interface DoomedFolder {
  /** `other-root` is another folder of the same window, and `inner` lies inside an opened one. */
  role: 'workspace' | 'other-root' | 'inner' | 'home';
  path: string;
  event: 'stop' | 'rebuild';
  evidence: Evidence;
}

/** One probe of the machine, with every verdict on it. A window has one, so no two of its views disagree. */
export class Place {
  readonly layers: readonly Layer[];
  readonly reasons: ReasonCheck[];
  /** The highest reason for ephemeral mode, or the empty string. */
  readonly reason: string;
  /** ISO 8601. */
  readonly deadline: string | null;
  /** The variable, setting or config file that sets the deadline. */
  readonly deadlineSource?: string;
  readonly problems: Problem[];
  private readonly exceptions = new Map<string, FolderFate[]>();

  constructor(readonly facts: Facts) {
    this.layers = detectLayers(facts);
    this.reasons = checkReasons(facts, this.layers);
    this.reason = highestReason(this.reasons);
    this.problems = [...facts.problems];
    const deadline = readDeadline(facts, this.problems);
    this.deadline = deadline ? new Date(deadline.time).toISOString() : null;
    this.deadlineSource = deadline?.source;
  }

  /** The real paths of the opened folders. */
  get roots(): string[] {
    return [...this.facts.roots.values()].map(({ path }) => path);
  }

  /** Whether a stop or a rebuild is known to lose one of the opened folders, or a folder in one. */
  get losesWork(): boolean {
    return this.roots.some((root) => [this.fateOf(root), ...this.exceptionsIn(root)].some(losingEvent));
  }

  /** A job ends, and the next one starts, but nobody deletes one. */
  get isJob(): boolean {
    return this.layers[0]?.venue.events?.stop === 'jobEnd';
  }

  /** The folders in a real path that fare otherwise than what is around them, the outermost first. */
  exceptionsIn(folder: string): FolderFate[] {
    const known = this.exceptions.get(folder);
    if (known) return known;
    const found: FolderFate[] = [];
    for (const path of boundariesIn(this.facts, this.layers, folder)) {
      // Containers often give node_modules a volume of its own, which holds no work.
      if (/[\\/]node_modules([\\/]|$)/.test(path.slice(folder.length))) continue;
      const around = found.findLast((outer) => isInside(outer.path, path)) ?? this.fateOf(folder);
      const fate = this.fateOf(path);
      if (fate.stop !== around.stop || fate.rebuild !== around.rebuild) found.push(fate);
    }
    this.exceptions.set(folder, found);
    return found;
  }

  /** The folders in a real path that `event` is known to keep, although it may lose the rest. */
  keptIn(folder: string, event: StorageEvent): string[] {
    return this.exceptionsIn(folder).flatMap((fate) => (fate[event] === 'kept' ? [fate.path] : []));
  }

  /** What becomes of a path, and why. The empty path stands for a folder that is not on this machine. */
  judge(path: string): Judgement {
    return judgePath(this.facts, this.layers, path && this.facts.resolve(path));
  }

  fateOf(path: string): FolderFate {
    return this.judge(path).fate;
  }

  /** Whether the event that is known to lose `work` loses `path` too. */
  isLostWith(path: string, work: string): boolean {
    const event = losingEvent(this.fateOf(work));
    return event !== null && this.fateOf(path)[event] === 'lost';
  }

  /** Completes "when …" and "until …" in the venue's own words, such as "the job ends". */
  clause(event: StorageEvent, subject = 'this place'): string {
    return this.event(event).clause.replace(/^it\b/, subject);
  }

  /** The declared name, else a word or two for the most specific venue. Null on a plain machine. */
  get name(): string | null {
    return this.facts.declared.name ?? this.layers.find(({ venue }) => venue.label)?.venue.label ?? null;
  }

  /** Whether changes to a real path may come with no event, so that it must be looked at now and then. */
  givesNoEvents(path: string): boolean {
    return isOnRemoteMount(this.facts.mounts, path);
  }

  /** The point of the foreign mount that holds `path`, if one does. */
  foreignMountOf(path: string): string | undefined {
    const { foreignMounts, resolve } = this.facts;
    const real = foreignMounts.length > 0 ? resolve(path) : path;
    return foreignMounts.findLast((point) => isInside(point, real));
  }

  /** The loss that matters most to someone working in `root`. A temp folder that does not last is ordinary. */
  worstLoss(root: string): DoomedFolder | null {
    const own = this.realRoot(root);
    const lossOf = (role: DoomedFolder['role'], path: string): DoomedFolder[] => {
      const { fate, evidence } = this.judge(path);
      const event = losingEvent(fate);
      return event ? [{ role, path, event, evidence: evidence[event] }] : [];
    };
    const others = this.roots.filter((path) => path !== own).flatMap((path) => lossOf('other-root', path));
    const inner = [own, ...this.roots].flatMap((path) => this.exceptionsIn(path));
    const work = [
      ...lossOf('workspace', own),
      ...others,
      ...inner.flatMap(({ path }) => lossOf('inner', path)),
    ];
    return (
      work.find(({ event }) => event === 'stop') ?? work[0] ?? lossOf('home', this.facts.home.path)[0] ?? null
    );
  }

  capabilities(root = ''): CapabilityVerdicts {
    return judgeCapabilities(this, this.realRoot(root));
  }

  /** `root` is one of the opened folders, as it was given. Anything else stands for no folder. */
  describe(root: string): PlaceFields {
    const { facts, reason, reasons, layers, deadline } = this;
    const workspace = this.judge(this.realRoot(root));
    const [home, temp] = [this.judge(facts.home.path), this.judge(facts.temp.path)];
    const verdicts = Object.entries(this.capabilities(root));
    const column = (part: 'value' | 'evidence'): unknown =>
      Object.fromEntries(verdicts.map(([name, verdict]) => [name, verdict[part]]));
    const { free } = facts.roots.get(root) ?? facts.home;
    const unread = free instanceof Fault ? [`Free space could not be read (${String(free.code)})`] : [];
    return {
      host: facts.host,
      ci: ciContext(facts.variable),
      ciRun: readCiRun(facts.variable),
      capabilities: column('value') as Snapshot['capabilities'],
      evidence: column('evidence') as Snapshot['evidence'],
      reason,
      reasons,
      venues: layers.map(({ venue }) => venue.id),
      place: this.summary(),
      storage: { workspace: workspace.fate, home: home.fate, temp: temp.fate },
      storageEvidence: { workspace: workspace.evidence, home: home.evidence, temp: temp.evidence },
      deadline,
      problems: [...this.problems, ...unread.map((message) => ({ field: 'resources.diskFree', message }))],
      resources: { ...facts.limits, diskFree: free instanceof Fault ? null : free },
    };
  }

  private realRoot(root: string): string {
    return this.facts.roots.get(root)?.path ?? '';
  }

  private event(event: StorageEvent): { label: string; clause: string } {
    return EVENTS[this.layers[0]?.venue.events?.[event] ?? event];
  }

  private summary(): PlaceSummary {
    const label = (event: StorageEvent) => this.event(event).label;
    return {
      label: this.name,
      events: { stop: label('stop'), rebuild: label('rebuild'), delete: label('delete') },
      layers: this.layers.map(({ venue, marker }) => ({
        id: venue.id,
        name: venue.name,
        signal: signalOf(marker),
        secondHand: marker.secondHand === true,
        defaults: venue.defaults ?? null,
        link: venue.sources[0] ? sourceLink(venue.sources[0]) : null,
      })),
    };
  }
}

export function probePlace(roots: readonly string[], inputs: PlaceInputs): Place {
  return new Place(gatherFacts(roots, inputs));
}
