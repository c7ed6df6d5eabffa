import type { Stats } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import type { ChangedFile } from '../../at-risk/model';
import type { ArchiveEntry } from '../../rescue/manifest';
import { costOf } from '../../rescue/pack/cost';
import { statsOf, TOO_BIG, unreadable, withSource } from '../../rescue/pack/copy-file';
import type {
  Archive,
  FileOutcome,
  CopyProgress,
  Opened,
  FileProblem,
  FileSource,
} from '../../rescue/pack/copy-file';
import { Fault, isAbsence, toFault } from '../../system/fault';
import { shortHash } from '../../system/file-hash';
import { CLOCK_SLACK_MS, stampOf } from '../../system/stamp';
import { pathInCopy } from '../checkout/paths';
import { readableOf } from '../store/content';
import { isStoredIn, usablePieces } from '../store/ledger';
import type { SeriesChange } from '../store/new-copy';
import { isLargeFile, type Entry } from '../store/record';
import { asOlderVersion, CHANGING } from './problems';
import { onlyGrew, readableFile, readVersion } from './read-version';
import type { Survey } from './survey';

export interface ArchiveRequest {
  top: string;
  survey: Survey;
  /** The files that a scan listed. Any other is ignored by git. */
  scanned: ReadonlySet<ChangedFile>;
  /** When the scan began. A file that changed later may not be in the state that the scan says. */
  lookedAt: number;
  /** The time of the copy. */
  time: number;
  /** A mirror can read from the work tree what there is no room for here. */
  isMirrored: boolean;
}

const OF_A_FILE = ['path', 'bornAt', 'stagedBlob', 'differsFromStaged', 'isIncluded', 'staysHere'] as const;

type Details = Pick<Entry, (typeof OF_A_FILE)[number]>;

/** One file on its way into the copy. */
interface IncomingFile {
  name: string;
  source: FileSource;
  stats: Stats;
  earlier?: Entry;
  details: Details;
}

/** Takes what the packer gives it, and reads and stores only what the series does not have. */
export class CopyArchive implements Archive {
  readonly entries: ArchiveEntry[] = [];
  readonly listed: Entry[] = [];
  /** The paths of the large files that fit, and still have to be stored. */
  readonly waiting = new Set<string>();
  /** The files that changed or went after the scan, so that it may be wrong about them. */
  readonly changedSinceScan: NonNullable<FileSource['origin']>[] = [];
  cost = 0;
  private readonly byName = new Map<string, Entry>();

  constructor(
    private readonly change: SeriesChange,
    private readonly request: ArchiveRequest,
  ) {
    const pieces = usablePieces(change.ledger);
    for (const entry of change.ledger.last?.entries ?? [])
      if (!entry.path && isStoredIn(pieces, entry)) this.byName.set(entry.name, entry);
  }

  /** Lists an entry. A version that the last copy lacked counts as copied now. */
  list(entry: Entry, earlier = this.byName.get(entry.name)): void {
    const copiedAt = (earlier?.sha256 === entry.sha256 ? earlier.copiedAt : undefined) ?? this.request.time;
    this.listed.push(entry.copiedAt === copiedAt ? entry : { ...entry, copiedAt });
    if (entry.staysHere) return;
    this.entries.push({ path: entry.name, size: entry.size, sha256: entry.sha256 });
    this.cost += costOf(entry.name, entry.size);
  }

  async addText(name: string, text: string, encoding: 'utf8' | 'latin1' = 'utf8'): Promise<void> {
    const content = readableOf(Buffer.from(text, encoding));
    const stored = await this.change.writerFor(content).add(content, this.byName.get(name)?.extents);
    this.list({ name, mode: 0o600, ...stored });
  }

  reusePack(name: string, recipe: string, room: number): boolean {
    const earlier = this.byName.get(name);
    const isReused = earlier?.stamp === recipe && earlier.size <= room;
    if (isReused) this.list(earlier);
    return isReused;
  }

  async addPack(
    name: string,
    { file, size, recipe }: { file: FileHandle; size: number; recipe: string },
  ): Promise<boolean> {
    const stored = await this.change.writerFor({ size }).addPack(readableFile(file, size));
    this.list({ name, mode: 0o600, stamp: recipe, ...stored });
    return stored.size === size;
  }

  async addFile(
    name: string,
    source: FileSource,
    { signal }: CopyProgress,
    fits: boolean,
    staysHere?: Entry['staysHere'],
  ): Promise<FileOutcome> {
    const { origin } = source;
    const { top, survey } = this.request;
    const unchanged = origin && survey.unchanged.get(origin.file);
    const path = unchanged?.path ?? (origin && pathInCopy(top, origin.site.path, origin.file.path));
    const earlier = path === undefined ? this.byName.get(name) : survey.versions.get(path);
    const stats = (origin && survey.stats.get(origin.file)) ?? (await statsOf(source).catch(toFault));
    if (stats instanceof Fault)
      return isAbsence(stats)
        ? this.noteGone(source, stats)
        : this.carry(name, earlier, unreadable(stats), { staysHere });
    const details = this.detailsOf(path, source, stats, earlier, staysHere);
    if (earlier && (unchanged || (!origin && earlier.stamp === stampOf(stats)))) {
      const isSame = earlier.name === name && OF_A_FILE.every((key) => earlier[key] === details[key]);
      this.list(isSame ? earlier : { ...earlier, name, ...details }, earlier);
      return { stamp: earlier.stamp };
    }
    const placement = { name, source, stats, earlier, details };
    const problem = fits ? survey.heldBack.get(path ?? '') : TOO_BIG;
    if (problem) return this.holdBack(placement, problem);
    const copy = await withSource(source, (opened) => this.read(placement, opened, signal));
    if (copy.problem?.kind !== 'missing') return copy;
    const fault = await statsOf(source).catch(toFault);
    // A file that is replaced by a rename is missing only for a moment.
    const isGone = fault instanceof Fault && isAbsence(fault);
    return isGone ? this.noteGone(source, fault) : this.carry(name, earlier, copy.problem, details);
  }

  private noteGone({ origin }: FileSource, fault: Fault): FileOutcome {
    if (origin) this.changedSinceScan.push(origin);
    return { problem: { ...unreadable(fault), kind: 'changed' } };
  }

  private detailsOf(
    path: string | undefined,
    { origin }: FileSource,
    stats: Stats,
    earlier: Entry | undefined,
    staysHere: Entry['staysHere'],
  ): Details {
    const { replacesHead, index, state } = origin?.file ?? {};
    const stagedBlob = index?.length === 1 ? index[0]?.id : undefined;
    const differsFromStaged = (stagedBlob !== undefined && state !== 'staged') || undefined;
    const isNew = origin && !replacesHead;
    const bornAt = () => Math.floor(Math.min(stats.birthtimeMs || stats.ctimeMs, stats.mtimeMs, Date.now()));
    // Each detail is named, so that it replaces what the earlier entry had.
    return {
      path,
      stagedBlob,
      differsFromStaged,
      bornAt: isNew ? (earlier?.bornAt ?? bornAt()) : undefined,
      isIncluded:
        (isNew && !this.request.scanned.has(origin.file) && (!staysHere || earlier?.isIncluded)) || undefined,
      staysHere,
    };
  }

  private holdBack({ name, earlier, details, stats }: IncomingFile, problem: FileProblem): FileOutcome {
    const { path = '' } = details;
    if (problem.kind === 'no-room' && this.request.isMirrored && !details.staysHere && stats.isFile()) {
      const stamp = stampOf(stats);
      const content = { size: stats.size, sha256: shortHash(stamp), extents: [], isUnread: true as const };
      this.list({ name, mode: stats.mode & 0o777, stamp, ...details, ...content }, earlier);
      return { stamp };
    }
    if (problem.kind !== 'waiting') return this.carry(name, earlier, problem, details);
    this.waiting.add(path);
    const hasOnlyGrown = this.request.survey.waiting.some((file) => file.path === path && file.hasOnlyGrown);
    return this.carry(
      name,
      earlier,
      hasOnlyGrown ? { kind: 'note', predicate: 'is still growing' } : problem,
      details,
    );
  }

  /** The last copied version stands in for one that can't be taken. */
  private carry(
    name: string,
    earlier: Entry | undefined,
    problem: FileProblem,
    { staysHere }: Details,
  ): FileOutcome {
    if (!earlier || earlier.isUnread) return { problem };
    const staleSince = problem.kind === 'changed' ? (earlier.staleSince ?? Date.now()) : undefined;
    this.list({ ...earlier, name, staleSince, staysHere }, earlier);
    return { stamp: '', problem: asOlderVersion(problem, earlier.copiedAt ?? this.request.time) };
  }

  private async read(placement: IncomingFile, opened: Opened, signal?: AbortSignal): Promise<FileOutcome> {
    const { name, source, earlier, details } = placement;
    const { size, ctimeMs } = opened.stats;
    const pieces = this.change.writerFor({ ...details, size });
    const { isTorn, ...version } = await readVersion(source, opened, pieces, earlier, signal);
    if (isLargeFile({ ...details, size })) await pieces.flush();
    if (isTorn && earlier && !earlier.isUnread) return this.carry(name, earlier, CHANGING, details);
    const readAt = details.staysHere === 'database' ? Date.now() : undefined;
    this.list({ name, ...details, ...version, readAt }, earlier);
    if (isTorn)
      return { stamp: '', problem: { kind: 'changed', predicate: 'changed while the copy was made' } };

    const isAfterScan = ctimeMs > this.request.lookedAt - CLOCK_SLACK_MS && ctimeMs <= Date.now() + 1;
    const isHarmless = async () =>
      details.bornAt !== undefined || (earlier && onlyGrew(source, size, earlier));
    if (source.origin && isAfterScan && !(await isHarmless())) this.changedSinceScan.push(source.origin);
    return { stamp: '' };
  }
}
