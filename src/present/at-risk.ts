// The words for work at risk, which the view, the command and the stop hook share.
import { basename } from 'node:path';
import type { Exposure, Group, Item } from '../at-risk/exposure';
import type { Scan, Site } from '../at-risk/model';
import type { Place } from '../place/place';
import type { WorkAtRisk } from '../results';
import { losingEvent, type FolderFate } from '../snapshot';
import { visible } from '../system/text';
import { toText } from '../system/bytes';
import { sentencesOf } from '../system/warning';
import { describeFate } from './headline';
import { describeCounts } from './rescue';
import type { Scene } from './scene';
import { formatSize, plural, someOf } from './words';

export const GROUP_LABELS: Record<Group['kind'], string> = {
  changed: 'Changed files',
  untracked: 'New files',
  stashes: 'Stashes',
  commits: 'Unpushed commits',
  'remote-lost': 'Commits whose remote is lost too',
  unsure: "Can't tell if pushed",
  ignored: 'Ignored files',
  'probably-pushed': 'Probably pushed',
};

export const GROUP_NOTES: Partial<Record<Group['kind'], string>> = {
  'remote-lost':
    'Their only remote is a folder that is lost with this machine, so a push there does not save them.',
  unsure: `This clone does not fetch their branch. Check with the remotes, or run: git remote set-branches origin '*' && git fetch`,
  ignored: 'They are not counted, and go into a rescue only when you ask.',
  'probably-pushed': 'They came with a fetch, so they are not counted. A rescue holds them anyway.',
};

export function describeItem(
  item: Item,
  { scan, count, doomed }: Exposure,
): { label: string; detail: string } {
  const site = scan.sites.length > 1 ? ` · ${basename(item.site.path)}` : '';
  // Where only some of the work would be lost, each row of it says so.
  const where = site + (item.isDoomed && doomed < count ? ' · temporary' : '');
  if ('file' in item) return { label: toText(item.file.path), detail: item.file.state + where };
  if ('data' in item) {
    const { path, isFolder, bytes, atLeast } = item.data;
    const size = atLeast && bytes === 0 ? 'ignored' : formatSize(bytes) + (atLeast ? '+' : '');
    return { label: toText(path) + (isFolder ? '/' : ''), detail: size + where };
  }
  const { id, subject, source } = item.commit;
  return {
    label: subject || '(no message)',
    detail: `${item.isStash ? source : `${id.slice(0, 7)} · ${source}`}${where}`,
  };
}

function countSentence({ count, doomed, fate }: Exposure, place: Place, unsaved: number): string {
  const total = count + unsaved;
  const worst = fate ?? place.fateOf(place.roots[0] ?? '');
  if (!losingEvent(worst) && worst.stop !== 'unknown')
    return `${total} at risk: only this machine has ${total === 1 ? 'it' : 'them'}.`;
  const part = losingEvent(worst) && doomed < count ? ` ${doomed + unsaved} of them` : '';
  return `${total} at risk:${part} ${describeFate(worst, place)}.`;
}

const hasLostRemote = ({ groups }: Exposure) => groups.some(({ kind }) => kind === 'remote-lost');

/** Work that a safety copy holds is not at risk, so the count is of the rest. */
function copiedSentence(exposure: Exposure, total: number, uncopied: number): string {
  if (uncopied > 0) return `${uncopied} at risk: in no safety copy.`;
  return `${total} ${hasLostRemote(exposure) ? 'on no remote that lasts' : 'not pushed'}.`;
}

/** The number that the status item, its tooltip, the badge and At Risk all lead with. */
export function countAtRisk({ alarm, copies }: Scene): number {
  return Math.min(alarm?.count ?? 0, copies?.uncopied ?? Infinity);
}

interface Standing {
  unsaved?: number;
  isPending?: boolean;
  /** How much of the work no safety copy holds. Null while none counts as copied. */
  uncopied?: number | null;
}

function ignoredSentence({ ignored: { bytes, atLeast, fate } }: Exposure): string | undefined {
  if (!fate) return undefined;
  const amount =
    bytes > 0 ? `${atLeast ? 'Over ' : ''}${formatSize(bytes)} of ignored files` : 'Ignored files';
  return `${amount} ${losingEvent(fate) ? 'would be lost' : 'are only on this machine'}.`;
}

/** "Nothing is at risk" is said only when nothing is counted or listed, all was read, and no check is pending. */
export function atRiskSummary(
  exposure: Exposure,
  place: Place,
  { unsaved = 0, isPending = false, uncopied = null }: Standing = {},
): string {
  const { count, scan } = exposure;
  const isUnread = scan.problems.length > 0;
  if (count + unsaved > 0) {
    const caveat = isUnread ? " Can't tell in full: there may be more." : '';
    const total = count + unsaved;
    const isSomeCopied = uncopied !== null && uncopied < total;
    return (
      (isSomeCopied ? copiedSentence(exposure, total, uncopied) : countSentence(exposure, place, unsaved)) +
      caveat
    );
  }
  if (isUnread) return "Can't tell what is at risk.";
  if (isPending) return 'Checking…';
  const ignored = ignoredSentence(exposure);
  if (ignored) return `Your git work is pushed. ${ignored}`;
  const isUnproven = scan.sites.some(({ probablyPushed }) => probablyPushed.length > 0);
  const basis = scan.isVerified ? 'the remotes were asked' : 'as of the last fetch';
  return `Nothing is at risk (${basis}).${isUnproven ? ' Some commits are only probably pushed.' : ''}`;
}

/** What one repository or folder holds, in a few words. */
export function siteSummary(site: Site, { problems }: Scan): string {
  const { files, commits, stashes, data, ignored } = site;
  const counts = { files: files.length, commits: commits.length, stashes: stashes.length, unsaved: 0 };
  const ignoredBytes = data.reduce((sum, { bytes }) => sum + bytes, 0);
  const parts = [
    describeCounts(counts),
    data.length + ignored.length > 0 && `${formatSize(ignoredBytes)} ignored`,
    problems.some(({ path }) => path === site.path || path.startsWith(`${site.path}/`)) &&
      "can't tell in full",
  ];
  return parts.filter(Boolean).join('; ') || 'safe';
}

/** The public form of a scan, for `at-risk --json` and the library. */
export function atRiskJson({ scan: { sites, problems }, count }: Exposure): WorkAtRisk {
  return {
    count,
    complete: problems.length === 0,
    folders: sites.map(({ path, kind, files, ignored, data, stashes, commits, probablyPushed }) => ({
      path,
      kind,
      files: files.map((file) => ({ path: toText(file.path), state: file.state })),
      ignored: ignored.map(toText),
      ignoredData: data.map((entry) => ({ path: toText(entry.path), bytes: entry.bytes })),
      stashes,
      commits,
      probablyPushed,
    })),
    problems: sentencesOf(problems),
  };
}

/** What a stop hook tells an agent. Names are quoted, and a commit's message is left out, so that none reads as an order. */
export function holdReason(exposure: Exposure, place: Place): string {
  const { groups, fate } = exposure;
  const items = groups.flatMap((group) => group.items).filter(({ isDoomed }) => isDoomed);
  const named = (names: string[]) =>
    someOf(
      [...new Set(names)].map((name) => JSON.stringify(visible(name))),
      5,
    );
  const files = items.flatMap((item) => ('file' in item ? [toText(item.file.path)] : []));
  const sources = (isStash: boolean) =>
    items.flatMap((item) => ('commit' in item && item.isStash === isStash ? [item.commit.source] : []));
  const [commits, stashes] = [sources(false), sources(true)];
  const steps = [
    files.length > 0 && `Commit and push ${plural(files.length, 'changed file')}: ${named(files)}.`,
    commits.length > 0 && `Push ${plural(commits.length, 'commit')} on ${named(commits)}.`,
    hasLostRemote(exposure) && 'The only remote is lost with this machine, so push to another.',
    stashes.length > 0 && `Commit and push the work in ${named(stashes)}.`,
  ];
  const loss = `Work here is ${describeFate(fate as FolderFate, place)}, and only this machine has it.`;
  return [
    loss,
    ...steps.filter(Boolean),
    'Push no secret. If something should not be pushed, tell the user what will be lost.',
  ].join(' ');
}
