// The panel's table of what each event does to each folder, and the evidence behind it.
import { basename } from 'node:path';
import type { Judgement } from '../place/survival';
import type { Evidence, Fate, StorageEvent } from '../snapshot';
import { escapeHtml, shorten } from '../system/text';
import { FOLDER_LABELS } from './fields';
import type { Scene } from './scene';
import { listed } from './words';

const SYMBOLS: Record<Fate, string> = { kept: '✓', lost: '✗', unknown: '?' };
const MAX_LABEL = 12;
/** With more rows than these, the panel's button would go out of sight. */
const MAX_INNER_ROWS = 2;

type Row = Judgement & { label: string };

/** The grid's columns. */
export function eventsOf({ place }: Scene): StorageEvent[] {
  return place.isJob ? ['stop', 'rebuild'] : ['stop', 'rebuild', 'delete'];
}

/** The active folder, the folder that the headline is about, inner ones with a fate of their own, home and temp. */
function rowsOf({ place, root, snapshot: { storage, storageEvidence } }: Scene): Row[] {
  const loss = place.worstLoss(root);
  const inner = place.exceptionsIn(storage.workspace.path).slice(0, MAX_INNER_ROWS);
  const paths = [
    storage.workspace.path,
    loss && loss.role !== 'home' ? loss.path : '',
    ...inner.map(({ path }) => path),
  ];
  const opened = [...new Set(paths)].filter(Boolean);
  return [
    ...opened.map((path) => ({ ...place.judge(path), label: basename(path) || path })),
    ...(['home', 'temp'] as const).map((role) => ({
      fate: storage[role],
      evidence: storageEvidence[role],
      label: FOLDER_LABELS[role],
    })),
  ];
}

function cell({ fate, evidence }: Row, event: StorageEvent): string {
  const value = fate[event];
  const text = value === 'unknown' ? '' : ` ${value}`;
  const title = escapeHtml(evidence[event].sentence);
  return `<td class="${value}" title="${title}" aria-label="${value}"><span>${SYMBOLS[value]}</span>${text}</td>`;
}

export function docLink(link: string | null | undefined, label = 'Docs'): string {
  return link ? ` <a href="${escapeHtml(link)}">${label}</a>` : '';
}

export function survivalGrid(scene: Scene): string {
  const head = eventsOf(scene).map(
    (event) => `<th scope="col">${escapeHtml(scene.snapshot.place.events[event])}</th>`,
  );
  const rows = rowsOf(scene).map((row) => {
    const label = `<th scope="row" title="${escapeHtml(row.fate.path)}">${escapeHtml(shorten(row.label, MAX_LABEL))}</th>`;
    return `<tr>${label}${eventsOf(scene)
      .map((event) => cell(row, event))
      .join('')}</tr>`;
  });
  return `<table aria-label="What survives each event"><thead><tr><td></td>${head.join('')}</tr></thead><tbody>${rows.join('')}</tbody></table>`;
}

/** Each piece of evidence once, with the folders and events that it speaks for. */
export function survivalEvidence(scene: Scene): string {
  const rows = rowsOf(scene);
  const groups = new Map<string, { evidence: Evidence; folders: Set<string>; events: Set<string> }>();
  for (const row of rows) {
    for (const event of eventsOf(scene)) {
      const evidence = row.evidence[event];
      const group = groups.get(evidence.sentence) ?? { evidence, folders: new Set(), events: new Set() };
      group.folders.add(row.label);
      group.events.add(scene.snapshot.place.events[event].toLowerCase());
      groups.set(evidence.sentence, group);
    }
  }
  const items = [...groups.values()].map(({ evidence, folders, events }) => {
    const when = events.size < eventsOf(scene).length ? `, on ${listed([...events])}` : '';
    return `<li><b>${escapeHtml(listed([...folders]) + when)}:</b> ${escapeHtml(evidence.sentence)}${docLink(evidence.link)}</li>`;
  });
  const mounts = rows.map(
    ({ fate, evidence }) =>
      `<li><code>${escapeHtml(fate.path)}</code> is on ${escapeHtml(evidence.mount)}.</li>`,
  );
  return `<p>A question mark means that it is not known.</p><ul>${items.join('')}</ul><ul class="quiet">${mounts.join('')}</ul>`;
}
