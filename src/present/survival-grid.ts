import type { Evidence, Fate, FolderRole, Snapshot, StorageEvent } from '../snapshot';
import { escapeHtml } from '../system/text';
import { FOLDER_LABELS } from './capability-rows';

export const EVENTS: readonly StorageEvent[] = ['stop', 'rebuild', 'delete'];
export const ROLES = Object.keys(FOLDER_LABELS) as FolderRole[];

const SYMBOLS: Record<Fate, string> = { kept: '✓', lost: '✗', unknown: '?' };

function cell(snapshot: Snapshot, role: FolderRole, event: StorageEvent): string {
  const fate = snapshot.storage[role][event];
  const { sentence, confidence } = snapshot.storageEvidence[role][event];
  const assumed = fate === 'kept' && confidence === 'assumed' ? '<small>assumed</small>' : '';
  return `<td class="${fate}" title="${escapeHtml(sentence)}"><span aria-hidden="true">${SYMBOLS[fate]}</span> ${fate}${assumed}</td>`;
}

export function docLink(link: string | null | undefined, label: string): string {
  return link
    ? ` <a href="${escapeHtml(link)}" aria-label="Documentation for ${escapeHtml(label)}">Docs</a>`
    : '';
}

/** Events with the same evidence share a line. */
function evidenceList(snapshot: Snapshot, role: FolderRole): string {
  const groups = new Map<string, { events: string[]; evidence: Evidence }>();
  for (const event of EVENTS) {
    const evidence = snapshot.storageEvidence[role][event];
    const events = [...(groups.get(evidence.sentence)?.events ?? []), snapshot.place.events[event]];
    groups.set(evidence.sentence, { events, evidence });
  }
  const venueLink = snapshot.place.layers[0]?.link;
  const items = [...groups.values()].map(
    ({ events, evidence: { sentence, confidence, link = venueLink } }) => {
      const label = events.join(', ');
      return `<li><b>${escapeHtml(label)}:</b> ${escapeHtml(sentence)} <span class="quiet">(${confidence})</span>${docLink(link, label)}</li>`;
    },
  );
  const { path } = snapshot.storage[role];
  const where =
    path &&
    `<p class="quiet"><code>${escapeHtml(path)}</code> is on ${escapeHtml(snapshot.storageEvidence[role].mount)}.</p>`;
  return `<h3>${FOLDER_LABELS[role]}</h3>${where}<ul>${items.join('')}</ul>`;
}

export function survivalGrid(snapshot: Snapshot): string {
  const head = EVENTS.map((event) => `<th scope="col">${escapeHtml(snapshot.place.events[event])}</th>`).join(
    '',
  );
  const rows = ROLES.map(
    (role) =>
      `<tr><th scope="row">${FOLDER_LABELS[role]}</th>${EVENTS.map((event) => cell(snapshot, role, event)).join('')}</tr>`,
  );
  return `<table aria-label="What survives each event"><thead><tr><td></td>${head}</tr></thead><tbody>${rows.join('')}</tbody></table>`;
}

export function survivalEvidence(snapshot: Snapshot): string {
  return ROLES.map((role) => evidenceList(snapshot, role)).join('');
}
