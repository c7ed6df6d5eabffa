import type { Stats } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import type { ChangedFile } from '../../at-risk/model';
import type { ArchiveEntry } from '../../rescue/manifest';
import { costOf } from '../../rescue/pack/cost';
import { statsOf, TOO_BIG, unreadable, withSource } from '../../rescue/pack/copy-file';
import type { Archive, Copy, CopyProgress, Opened, Problem, Source } from '../../rescue/pack/copy-file';
import { Fault, isAbsence, toFault } from '../../system/fault';
import { stampOf } from '../../system/stamp';
import { pathInCopy } from '../checkout/paths';
import { readableOf } from '../store/content';
import { isStoredIn } from '../store/ledger';
import type { SeriesChange } from '../store/new-copy';
import { LARGE_FILE, type Entry } from '../store/record';
import { onlyGrew, readableFile, readVersion } from './read-version';
import { CHANGING, storedVersions, type Survey } from './survey';

const BULKY_FILE = 64_000;
const CHANGED_MEANWHILE = 'changed while the copy was made';

export interface ArchiveRequest {
  top: string;
  survey: Survey;
  /** When the scan began. A file that changed later may not be in the state that the scan says. */
  lookedAt: number;
}

/** One file on its way into the copy. */
interface Placement {
  name: string;
  source: Source;
  stats: Stats;
  earlier?: Entry;
  details: Pick<Entry, 'path' | 'bornAt' | 'stagedBlob' | 'differsFromStaged' | 'isIncluded'>;
}

/** Takes what the packer gives it, and reads and stores only what the series does not have. */
export class CopyArchive implements Archive {
  readonly entries: ArchiveEntry[] = [];
  readonly listed: Entry[] = [];
  /** The paths of the large files that fit, and still have to be stored. */
  readonly waiting = new Set<string>();
  cost = 0;
  private readonly byPath: Map<string, Entry>;
  private readonly byName: Map<string, Entry>;
  private readonly scanned: Set<ChangedFile>;

  constructor(
    private readonly change: SeriesChange,
    private readonly request: ArchiveRequest,
  ) {
    const last = change.ledger.last?.entries ?? [];
    this.byPath = storedVersions(change.ledger);
    this.byName = new Map(
      last
        .filter((entry) => !entry.path && isStoredIn(change.pieces, entry))
        .map((entry) => [entry.name, entry]),
    );
    this.scanned = new Set(request.survey.selection.scan.sites.flatMap(({ files }) => files));
  }

  /** Lists an entry. A version that the last copy lacked counts as copied now. */
  list(entry: Entry, earlier = this.byName.get(entry.name)): void {
    const copiedAt = earlier?.sha256 === entry.sha256 ? earlier.copiedAt : undefined;
    this.listed.push({ ...entry, copiedAt: copiedAt ?? this.change.time });
    this.entries.push({ path: entry.name, size: entry.size, sha256: entry.sha256 });
    this.cost += costOf(entry.name, entry.size);
  }

  async addText(name: string, text: string, encoding: 'utf8' | 'latin1' = 'utf8'): Promise<void> {
    const content = readableOf(Buffer.from(text, encoding));
    this.list({
      name,
      mode: 0o600,
      ...(await this.change.otherEntries.add(content, this.byName.get(name)?.extents)),
    });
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
    const stored = await this.change.otherEntries.addPack(readableFile(file, size));
    this.list({ name, mode: 0o600, stamp: recipe, ...stored });
    return stored.size === size;
  }

  async addFile(name: string, source: Source, { signal }: CopyProgress, fits: boolean): Promise<Copy> {
    const { origin } = source;
    const path = origin && pathInCopy(this.request.top, origin.site.path, origin.file.path);
    const earlier = path === undefined ? this.byName.get(name) : this.byPath.get(path);
    const stats = await statsOf(source).catch(toFault);
    if (stats instanceof Fault)
      return isAbsence(stats)
        ? { problem: { ...unreadable(stats), kind: 'changed' } }
        : this.carry(name, earlier, unreadable(stats));
    const placement = { name, source, stats, earlier, details: this.detailsOf(path, source, stats, earlier) };
    if (earlier?.stamp === stampOf(stats) && !(fits && this.change.isWorthRepacking(earlier))) {
      this.list({ ...earlier, name, ...placement.details }, earlier);
      return { stamp: earlier.stamp };
    }
    const problem = fits ? this.request.survey.heldBack.get(path ?? '') : TOO_BIG;
    if (problem) return this.holdBack(placement, problem);
    const copy = await withSource(source, (opened) => this.read(placement, opened, signal));
    return copy.problem?.kind === 'missing' ? this.carry(name, earlier, copy.problem) : copy;
  }

  private detailsOf(
    path: string | undefined,
    { origin }: Source,
    stats: Stats,
    earlier?: Entry,
  ): Placement['details'] {
    const { replacesHead, index, state } = origin?.file ?? {};
    const stagedBlob = index?.length === 1 ? index[0]?.id : undefined;
    const differsFromStaged = (stagedBlob !== undefined && state !== 'staged') || undefined;
    // Each detail is named, so that it replaces what the earlier entry had.
    const details = { path, stagedBlob, differsFromStaged, bornAt: undefined, isIncluded: undefined };
    if (!origin || replacesHead) return details;
    const bornAt =
      earlier?.bornAt ?? Math.floor(Math.min(stats.birthtimeMs || stats.ctimeMs, stats.mtimeMs, Date.now()));
    return { ...details, bornAt, isIncluded: this.scanned.has(origin.file) ? undefined : true };
  }

  private holdBack({ name, earlier, details: { path = '' } }: Placement, problem: Problem): Copy {
    if (problem.kind !== 'waiting') return this.carry(name, earlier, problem);
    this.waiting.add(path);
    const hasOnlyGrown = this.request.survey.waiting.some((file) => file.path === path && file.hasOnlyGrown);
    return this.carry(
      name,
      earlier,
      hasOnlyGrown ? { kind: 'note', predicate: 'is still growing' } : problem,
    );
  }

  /** The last copied version stands in for one that can't be taken. */
  private carry(name: string, earlier: Entry | undefined, problem: Problem): Copy {
    if (!earlier) return { problem };
    const staleSince = problem.kind === 'changed' ? (earlier.staleSince ?? Date.now()) : undefined;
    this.list({ ...earlier, name, staleSince }, earlier);
    const since = new Date(earlier.copiedAt ?? this.change.time).toISOString().replace(/\.\d+/, '');
    const cause = problem.predicate.replace(/, and is not in.*/, '');
    return {
      stamp: '',
      problem: { ...problem, predicate: `${cause}, so the copy has it as it was at ${since}` },
    };
  }

  private async read(placement: Placement, opened: Opened, signal?: AbortSignal): Promise<Copy> {
    const { name, source, earlier, details } = placement;
    const { size, ctimeMs } = opened.stats;
    const isLarge = details.path !== undefined && size > LARGE_FILE;
    const { smallFiles, bulkyFiles } = this.change;
    const pieces = isLarge ? this.change.largeFile() : size > BULKY_FILE ? bulkyFiles : smallFiles;
    const { isTorn, ...version } = await readVersion(source, opened, pieces, earlier, signal);
    if (isLarge) await pieces.flush();
    if (isLarge && isTorn && earlier) return this.carry(name, earlier, CHANGING);
    this.list({ name, ...details, ...version }, earlier);

    const isAfterScan = ctimeMs > this.request.lookedAt && ctimeMs <= Date.now() + 1;
    if (!isTorn && !isAfterScan) return { stamp: '' };
    const isHarmless = !isTorn && (!earlier || (await onlyGrew(source, size, earlier)));
    return { stamp: '', problem: { kind: isHarmless ? 'note' : 'changed', predicate: CHANGED_MEANWHILE } };
  }
}
