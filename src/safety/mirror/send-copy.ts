// Writes one local copy into a destination's series. Its content is packed anew, so no older or private byte goes along.
import { withSource } from '../../rescue/pack/copy-file';
import { DamagedRescue, decodeName, type Manifest } from '../../rescue/manifest';
import { restoreGuide } from '../../rescue/restore/guide';
import { joinBytes, toBytes, type Bytes } from '../../system/bytes';
import { shortHash } from '../../system/file-hash';
import { sumOf } from '../../system/lists';
import { stampOf } from '../../system/stamp';
import { sentencesOf, type Warning } from '../../system/warning';
import { readVersion } from '../capture/read-version';
import { pathOnDisk } from '../checkout/paths';
import { describeChange } from '../steps/changes';
import { itemsIn } from '../steps/losses';
import { readableOf, type PieceWriter } from '../store/content';
import { recordsIn, type LastCopy, type Ledger } from '../store/ledger';
import type { NewCopy, SeriesChange } from '../store/new-copy';
import { readContents, readDescription, readRuns } from '../store/read-content';
import { DESCRIPTION, GUIDE, isLargeFile, MAX_GAPS, siteOf, type Entry, type Extent } from '../store/record';
import type { SeriesReader } from '../store/series-reader';
import { asSent, type Outgoing } from './outgoing';

/** A copy in the local history, with the reader of its series. */
export interface LocalCopy extends LastCopy {
  reader: SeriesReader;
  isClean: boolean;
}

/** The local history lacks the content of some files, by their names in the copy. The rest could be sent. */
export class FilesGone extends DamagedRescue {
  constructor(readonly names: ReadonlySet<string>) {
    super('a file has changed, or its part in the local history is missing or damaged');
  }
}

async function readFromWorkTree(
  { summary }: LocalCopy,
  entry: Entry,
  pieces: PieceWriter,
): Promise<Entry | null> {
  const source = { path: pathOnDisk(summary.folder, entry.path as string), isRemote: true };
  let sent: Entry | null = null;
  await withSource(source, async (opened) => {
    const isSame = shortHash(stampOf(opened.stats)) === entry.sha256;
    const version = isSame && (await readVersion(source, opened, pieces, undefined));
    if (version && !version.isTorn) sent = asSent(entry, version);
    return {};
  });
  return sent;
}

/** Resolves to the entries with their runs at the destination. One that is damaged is left out, as is an unread file that has changed. */
export async function sendContent(
  copy: LocalCopy,
  entries: readonly Entry[],
  writerFor: (entry: Entry) => PieceWriter,
): Promise<Entry[]> {
  const sent: Entry[] = [];
  const sendRuns = async (some: readonly Entry[], writerOf: typeof writerFor) => {
    const runs = new Map<Extent, Extent>();
    const lacking = some.map((entry) => ({
      ...entry,
      extents: entry.extents.filter((run) => {
        const found = writerOf(entry).find(run.hash);
        return !(found && runs.set(run, found));
      }),
    }));
    const broken = await readRuns(copy.reader, lacking, async ({ entry, extent, content }) =>
      runs.set(extent, await writerOf(entry).addRun(content, extent.hash)),
    );
    const brokenNames = new Set(Array.from(broken, ({ name }) => name));
    for (const entry of some.filter(({ name }) => !brokenNames.has(name)))
      sent.push(asSent(entry, { ...entry, extents: entry.extents.map((run) => runs.get(run) as Extent) }));
  };
  const isAlone = (entry: Entry) => isLargeFile(entry) || entry.isUnread;
  await sendRuns(
    entries.filter((entry) => !isAlone(entry)),
    writerFor,
  );
  for (const entry of entries.filter(isAlone)) {
    const pieces = writerFor(entry);
    if (entry.isUnread) sent.push(...[(await readFromWorkTree(copy, entry, pieces)) ?? []].flat());
    else await sendRuns([entry], () => pieces);
    if (isLargeFile(entry)) await pieces.flush();
  }
  return sent;
}

const nameInSite = ({ name }: Entry, { rawNames = [] }: Manifest['repositories'][number]): Bytes => {
  const [, kind, rest = ''] = /^repositories\/\d+\/(files|raw-names)\/(.*)$/s.exec(name) ?? [];
  return kind === 'files' ? toBytes(rest) : decodeName(rawNames[Number(rest)] ?? '');
};

/** The description, the guide and the lists of a copy that holds other work than the local one does. */
async function describeAnew(copy: LocalCopy, plan: Outgoing, entries: readonly Entry[]) {
  const { description } = await readDescription(copy.reader, copy.entries, copy.summary);
  if (!description) throw new DamagedRescue('its description in the local history is damaged');
  const names = new Set(entries.map(({ name }) => name));
  const dropped = description.repositories.filter(({ folder }) => plan.withoutHistory.has(folder));
  const uncovered = [
    ...dropped.map(({ path }): Warning => {
      const sentence = `The commits, stashes and staged changes of ${path} are not in the rescue: they are larger than the size limit`;
      return { kind: 'too-big', path, sentence };
    }),
    ...plan.uncovered,
  ];
  const { files, commits, stashes } = copy.summary.counts;
  const unsaved = description.unsaved.filter(({ entry }) => names.has(entry));
  const countFiles = (some: readonly Entry[]) => sumOf(some, ({ path }) => Number(path !== undefined));
  const hasCommits = description.repositories.some((site) => site.history && !dropped.includes(site));
  const counts = {
    files: files - countFiles(plan.leftOut) + countFiles(plan.carried),
    unsaved: unsaved.length,
    commits: hasCommits ? commits : 0,
    stashes: hasCommits ? stashes : 0,
  };
  const repositories = description.repositories.map((site) =>
    dropped.includes(site) ? { ...site, history: null, remote: null } : site,
  );
  const warnings = [...description.warnings, ...sentencesOf(uncovered)];
  const gaps = description.gaps && [...description.gaps, ...uncovered.map(({ path }) => path)];
  const described = { ...description, repositories, unsaved, counts, warnings, gaps };

  const texts = new Map<string, Buffer>([[DESCRIPTION, Buffer.from(JSON.stringify(described))]]);
  const intents = await readContents(
    copy.reader,
    copy.entries.filter(
      ({ name }) => names.has(name) && name.endsWith('/intent-to-add') && name.split('/').length === 3,
    ),
  );
  for (const site of repositories) {
    const held = entries.filter((entry) => entry.path !== undefined && siteOf(entry) === site.folder);
    const heldNames = new Set(held.map((entry) => nameInSite(entry, site)));
    const [, intended] = [...intents].find(([entry]) => siteOf(entry) === site.folder) ?? [];
    const lists = {
      replaced: held.filter(({ bornAt }) => bornAt === undefined).map((entry) => nameInSite(entry, site)),
      'intent-to-add': (intended?.toString('latin1').split('\0') as Bytes[] | undefined)?.filter((name) =>
        heldNames.has(name),
      ),
    };
    for (const [name, paths = []] of Object.entries(lists))
      texts.set(`${site.folder}/${name}`, Buffer.from(joinBytes(paths, '\0'), 'latin1'));
  }
  const parts = [
    ...entries.filter(({ name }) => !texts.has(name)).map(({ name }) => name),
    ...[...texts].flatMap(([name, text]) => (text.length > 0 ? [name] : [])),
  ];
  const listed = parts.map((path) => ({ path, size: 0, sha256: '' }));
  texts.set(GUIDE, Buffer.from(restoreGuide({ ...described, createdAt: '', entries: listed })));
  return { texts, counts, uncovered, lacksCommits: dropped.length > 0 && commits + stashes > 0 };
}

/** A copy that the destination never got can't be its way back, so the newest one before that is. */
function wayBackAt(ledger: Ledger, { summary }: LocalCopy): number | undefined {
  const { wayBack } = summary;
  const sent = wayBack ? recordsIn(ledger).find(({ time }) => time <= wayBack)?.time : wayBack;
  return sent ?? (wayBack && itemsIn(summary) === 0 ? 0 : undefined);
}

/** Sends the content that `plan` says is due, and gives the copy as the destination is to list it, with its own gaps. */
export async function prepareCopy(
  change: SeriesChange,
  copy: LocalCopy,
  plan: Outgoing,
): Promise<{ next: NewCopy; uncovered: Warning[] }> {
  const isRewritten = plan.leftOut.length + plan.carried.length + plan.withoutHistory.size > 0;
  const sent = await sendContent(copy, plan.due, (entry) => change.writerFor(entry));
  const sentNames = new Set(sent.map(({ name }) => name));
  const unsent = plan.due.filter(({ name }) => !sentNames.has(name));
  if (unsent.some(({ path }) => path === undefined))
    throw new DamagedRescue('a part of it in the local history is missing or damaged');
  if (unsent.length > 0) throw new FilesGone(new Set(unsent.map(({ name }) => name)));
  let entries = [...plan.present, ...sent, ...plan.carried];
  const rewritten = isRewritten ? await describeAnew(copy, plan, entries) : undefined;
  entries = entries.filter(({ name }) => !rewritten?.texts.has(name));
  for (const [name, text] of rewritten?.texts ?? [])
    if (text.length > 0)
      entries.push({ name, mode: 0o600, ...(await change.writerFor({ size: 0 }).add(readableOf(text))) });

  const { time, tips, heads, deleted, worktrees, isClean, summary: own } = copy;
  const uncovered = rewritten?.uncovered ?? [];
  const { last } = change.ledger;
  const summary = {
    ...own,
    ...(last?.time === time
      ? { changed: last.summary.changed, changedCount: last.summary.changedCount }
      : describeChange(last, { entries, deleted })),
    choices: undefined,
    wayBack: wayBackAt(change.ledger, copy),
    counts: rewritten?.counts ?? own.counts,
    lacksCommits: own.lacksCommits || rewritten?.lacksCommits === true,
    gaps: [...own.gaps, ...sentencesOf(uncovered)].slice(0, MAX_GAPS),
  };
  return {
    next: { time, entries, tips, heads, deleted, worktrees, summary, isClean: isClean && !isRewritten },
    uncovered,
  };
}
