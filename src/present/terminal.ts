import { relative } from 'node:path';
import type { Exposure, Group } from '../at-risk/exposure';
import type { Scan } from '../at-risk/model';
import type { Place } from '../place/place';
import { isInside } from '../system/paths';
import { visible } from '../system/text';
import { atRiskSummary, describeItem, GROUP_LABELS, GROUP_NOTES, siteSummary } from './at-risk';
import { capabilityFields, codeFields, fieldText, placeFields, type Field } from './fields';
import { explanation, headline, placeName } from './headline';
import type { Scene } from './scene';
import { timeLeft } from './words';

const STYLES = { bold: '1', dim: '2', warning: '1;33' };
const MAX_LISTED = 50;
const ONLY_VERBOSE = ['defaultBranch', 'folder'];

/** All text reaches the terminal through here, so no control character can. */
export type Paint = (text: string, style?: keyof typeof STYLES) => string;

export function painter(colour: boolean): Paint {
  return (text, style) => (colour && style ? `\x1b[${STYLES[style]}m${visible(text)}\x1b[0m` : visible(text));
}

function paragraphs(blocks: string[][]): string {
  const texts = blocks.filter((lines) => lines.length > 0).map((lines) => lines.join('\n'));
  return `${texts.join('\n\n')}\n`;
}

const widthOf = (texts: readonly string[]) =>
  texts.reduce((widest, { length }) => Math.max(widest, length), 0) + 2;

/** The place, the loss and the time left come first. */
export function snapshotText(scene: Scene, isVerbose: boolean, paint: Paint): string {
  const { snapshot, place, minutesLeft } = scene;
  const { mood, sentence } = headline(scene);
  const lead = [
    paint(
      placeName(place) +
        (minutesLeft === null ? '' : ` · ${timeLeft(minutesLeft)} (${String(place.deadlineSource)})`),
      'bold',
    ),
    paint(sentence, mood === 'loss' ? 'warning' : undefined),
    ...(mood === 'calm' ? [] : [paint(explanation(scene))]),
  ];
  const code = codeFields(snapshot);
  const groups: Field[][] = isVerbose
    ? [code, placeFields(scene), capabilityFields(scene)]
    : [code.filter(({ key }) => !ONLY_VERBOSE.includes(key))];
  const width = widthOf(groups.flat().map(({ label }) => label));
  const unread = snapshot.problems.filter(({ field }) => !/^(git|workspace)\./.test(field));
  const hints = [
    mood !== 'calm' && 'See what is at risk: run-context at-risk',
    !isVerbose && 'See more: run-context --verbose',
  ];
  return paragraphs([
    lead,
    ...groups.map((fields) =>
      fields.map((field) => paint(field.label.padEnd(width), 'dim') + paint(fieldText(field))),
    ),
    unread.map(({ message }) => paint(message, 'warning')),
    hints.filter((hint) => hint !== false).map((hint) => paint(hint, 'dim')),
  ]);
}

/** One line for each repository, where there are several. One that could not be read at all gets a line too. */
function overview(scan: Scan, paint: Paint): string[] {
  const [root = '', ...others] = scan.roots;
  const nameOf = (path: string) =>
    (others.length === 0 && isInside(root, path) && relative(root, path)) || path;
  const sites = scan.sites.filter(
    ({ git, files, path }) => git || files.length > 0 || (others.length > 0 && scan.roots.includes(path)),
  );
  const unread = scan.problems.filter(
    ({ path }) => !sites.some((site) => site.git && isInside(site.path, path)),
  );
  const rows = [
    ...sites.map((site) => ({ name: nameOf(site.path), summary: siteSummary(site, scan) })),
    ...unread.map(({ path }) => ({ name: nameOf(path), summary: "can't tell" })),
  ];
  const width = widthOf(rows.map(({ name }) => name));
  return rows.length < 2
    ? []
    : rows.map(
        ({ name, summary }) =>
          paint(name.padEnd(width)) + paint(summary, summary === 'safe' ? 'dim' : 'warning'),
      );
}

function groupText({ kind, items }: Group, exposure: Exposure, paint: Paint): string[] {
  const title = paint(`${GROUP_LABELS[kind]} (${items.length})`, 'bold');
  if (kind === 'probably-pushed') return [title + paint(`  ${String(GROUP_NOTES[kind])}`, 'dim')];
  const rows = items.slice(0, MAX_LISTED).map((item) => describeItem(item, exposure));
  const width = widthOf(rows.map(({ detail }) => detail));
  const notes = [
    items.length > MAX_LISTED && `and ${items.length - MAX_LISTED} more; --json lists them all`,
    GROUP_NOTES[kind],
  ];
  return [
    title,
    ...rows.map(({ detail, label }) => `  ${paint(detail.padEnd(width), 'dim')}${paint(label)}`),
    ...notes.flatMap((note) => (note ? [paint(`  ${note}`, 'dim')] : [])),
  ];
}

export function atRiskText(exposure: Exposure, place: Place, paint: Paint): string {
  const { scan, groups, count } = exposure;
  const isUnproven = groups.some(({ kind }) => kind === 'unsure' || kind === 'probably-pushed');
  const hints = [
    isUnproven && 'Ask the remotes: run-context at-risk --verify',
    count > 0 && 'Save it all to one file: run-context rescue --output FILE',
  ];
  return paragraphs([
    overview(scan, paint),
    [paint(atRiskSummary(exposure, place), count > 0 ? 'warning' : undefined)],
    scan.problems.map(({ sentence }) => paint(sentence, 'warning')),
    ...groups.map((group) => groupText(group, exposure, paint)),
    hints.filter((hint) => hint !== false).map((hint) => paint(hint, 'dim')),
  ]);
}
