import { ENV_EPHEMERAL, REASON_USER_CONFIG, type Snapshot } from '../snapshot';
import { escapeHtml } from '../system/text';
import { worstConsequence } from './environment-item';
import { docLink, survivalEvidence, survivalGrid } from './survival-grid';
import { endsAt } from './words';

const paragraph = (text: string, style = '') => `<p${style && ` class="${style}"`}>${escapeHtml(text)}</p>`;
const section = (title: string, body: string) => (body ? `<h2>${title}</h2>${body}` : '');
const list = (tag: 'ul' | 'ol', items: string[]) =>
  items.length > 0 ? `<${tag}>${items.join('')}</${tag}>` : '';

function settingLink(name: string): string {
  return `<a href="command:workbench.action.openSettings?${encodeURIComponent(JSON.stringify([name]))}">${name}</a>`;
}

/** The consequence leads, then the cause: few people know what "ephemeral" means for their files. */
function summary(snapshot: Snapshot): string {
  const { reason, storage } = snapshot;
  const consequence = worstConsequence(snapshot);
  const cause =
    reason === REASON_USER_CONFIG
      ? 'the <code>runContext.ephemeral</code> setting is on'
      : `<code>${escapeHtml(reason)}</code> is set`;
  const mode = reason
    ? `<p>Ephemeral mode is <b>on</b>, because ${cause}.</p>`
    : '<p>Ephemeral mode is <b>off</b>: this place is not ephemeral.</p>';
  if (consequence) {
    return `<h1 class="warning">${escapeHtml(consequence.sentence)}</h1>${reason ? '' : paragraph(consequence.cause)}${mode}`;
  }
  const role = storage.workspace.path ? 'workspace' : 'home';
  if (storage[role].stop === 'kept') return `<h1>Nothing suggests that files here are temporary.</h1>${mode}`;
  return `<h1>It is not known whether files here last.</h1>${paragraph(snapshot.storageEvidence[role].stop.sentence)}${mode}`;
}

function reasons({ reasons: checks, reason }: Snapshot): string {
  const items = checks.map(({ signal, meaning, active }) => {
    const deciding = active && signal === reason;
    const state = deciding ? 'on, and decides' : active ? 'on' : 'off';
    return `<li${deciding ? ' class="deciding" aria-current="true"' : ''}><code>${escapeHtml(signal)}</code>: <b>${state}</b><br><span class="quiet">${escapeHtml(meaning)}</span></li>`;
  });
  const notReasons =
    "CI and Codespaces don't count. A CI job is short, but its disk works for as long as the job does; " +
    'a codespace keeps its files when it stops.';
  return list('ol', items) + (reason ? '' : paragraph(notReasons));
}

function advice(snapshot: Snapshot): string {
  const active = snapshot.reasons.filter((check) => check.active).map(({ signal }) => signal);
  const switchOff = active.map((signal) => {
    if (signal === REASON_USER_CONFIG)
      return `To switch it off, clear ${settingLink('runContext.ephemeral')}.`;
    if (signal === ENV_EPHEMERAL)
      return `To switch it off, unset <code>${signal}</code> and restart the editor.`;
    return `<code>${escapeHtml(signal)}</code> comes from the place itself, and no setting cancels it.`;
  });
  const items = [
    ...(worstConsequence(snapshot)
      ? [
          'Commit and push often. Where you can’t, <a href="command:runContext.rescue">rescue your work</a> to one file.',
        ]
      : [`If this place is temporary, switch on ${settingLink('runContext.ephemeral')}.`]),
    ...switchOff,
    `To correct the grid, use ${settingLink('runContext.persistentPaths')} or ${settingLink('runContext.temporaryPaths')}.`,
  ];
  return list(
    'ul',
    items.map((item) => `<li>${item}</li>`),
  );
}

function layers({ place, deadline }: Snapshot): string {
  const items = place.layers.map(({ name, signal, secondHand, defaults, link }) => {
    const seen = `<span class="quiet">Seen from <code>${escapeHtml(signal)}</code>${secondHand ? ' (second-hand)' : ''}.</span>`;
    return `<li><b>${escapeHtml(name)}</b>${docLink(link, name)}<br>${seen}${defaults ? `<br>By default: ${escapeHtml(defaults)}` : ''}</li>`;
  });
  return list('ul', items) + (deadline ? paragraph(endsAt(deadline)) : '');
}

/** The Ephemeral Mode panel. It has no script, and its policy allows nothing but one stylesheet. */
export function panelHtml(snapshot: Snapshot, stylesheet: string, styleSource: string): string {
  const unread = snapshot.problems.filter(({ field }) => field === 'storage' || field === 'deadline');
  return [
    '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${styleSource}; base-uri 'none'; form-action 'none'">`,
    `<title>Ephemeral Mode</title><link rel="stylesheet" href="${escapeHtml(stylesheet)}"></head><body>`,
    summary(snapshot),
    section('What survives', survivalGrid(snapshot)),
    section('What to do', advice(snapshot)),
    section(
      snapshot.reason ? 'Reasons, highest first' : 'What was checked, highest first',
      reasons(snapshot),
    ),
    section('Where this is', layers(snapshot)),
    section('Evidence', survivalEvidence(snapshot)),
    section('What could not be read', unread.map(({ message }) => paragraph(message)).join('')),
    '</body></html>',
  ].join('\n');
}
