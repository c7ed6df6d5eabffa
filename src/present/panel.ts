import { basename } from 'node:path';
import { isDeclared, NO_OTHER_SANDBOX } from '../place/reasons';
import { ENV_EPHEMERAL, REASON_USER_CONFIG, type ReasonCheck } from '../snapshot';
import { escapeHtml, shorten } from '../system/text';
import { docLink, survivalEvidence, survivalGrid } from './grid';
import { copiesText, endText, headline, placeName } from './headline';
import { MODE_MEANING, whyModeIsOff } from './mode';
import type { Scene } from './scene';
import { asSentence } from './words';

/** The only commands that the panel's links may run. */
export const PANEL_COMMANDS = {
  rescue: 'runContext.rescue',
  restore: 'runContext.restore',
  startCopies: 'runContext.startSafetyCopies',
  stopCopies: 'runContext.stopSafetyCopies',
  enterKey: 'runContext.enterKey',
  showHistory: 'runContext.history.focus',
  markFolder: 'runContext.markFolder',
  openSetting: 'runContext.openSetting',
};
const PLACE_PROBLEMS = ['config', 'storage', 'deadline'];
const MAX_NOTICE = 140;

const paragraph = (text: string, style = '') => `<p${style && ` class="${style}"`}>${escapeHtml(text)}</p>`;
const details = (title: string, body: string) =>
  body ? `<details><summary>${title}</summary>${body}</details>` : '';
const list = (items: string[], style = '') =>
  items.length > 0
    ? `<ul${style && ` class="${style}"`}>${items.map((item) => `<li>${item}</li>`).join('')}</ul>`
    : '';

function settingLink(name: string): string {
  return `<a href="command:${PANEL_COMMANDS.openSetting}?${encodeURIComponent(JSON.stringify([name]))}">${name}</a>`;
}

function mainAction({ place, copies }: Scene): [command: string, label: string] {
  if (!copies)
    return place.losesWork
      ? [PANEL_COMMANDS.startCopies, 'Turn On Safety Copies']
      : [PANEL_COMMANDS.rescue, 'Rescue Work…'];
  if (copies.needsKey) return [PANEL_COMMANDS.enterKey, 'Enter Key…'];
  return copies.state === 'failed' || copies.state === 'temporary'
    ? [PANEL_COMMANDS.startCopies, 'Copy Elsewhere…']
    : [PANEL_COMMANDS.showHistory, 'Show Safety Copies'];
}

function actions(scene: Scene): string {
  const [command, label] = mainAction(scene);
  const button = `<a class="button${scene.place.losesWork ? '' : ' secondary'}" role="button" href="command:${command}">${label}</a>`;
  return `<p class="actions">${button}<a href="command:${PANEL_COMMANDS.markFolder}">Mark a folder…</a></p>`;
}

/** With copies off, this is the way to what the main action does not offer. */
function copiesOffLine({ place }: Scene): string {
  return place.losesWork
    ? `<p>Left work on another machine? <a href="command:${PANEL_COMMANDS.restore}">Restore it…</a></p>`
    : `<p>To undo accidents, <a href="command:${PANEL_COMMANDS.startCopies}">keep a history…</a></p>`;
}

function copiesLine(scene: Scene): string {
  const text = copiesText(scene, false);
  return text
    ? `<p>${escapeHtml(shorten(text, MAX_NOTICE))} <a href="command:${PANEL_COMMANDS.stopCopies}">Turn off</a></p>`
    : copiesOffLine(scene);
}

/** Only a reason that nothing else backs up can be switched off. */
function howToSwitchOff({ place }: Scene): string[] {
  const active = place.reasons.filter((check) => check.active).map(({ signal }) => signal);
  const fixed = active.find((signal) => !isDeclared(signal));
  if (fixed)
    return [`<code>${escapeHtml(fixed)}</code> comes from the place itself, and no setting cancels it.`];
  const source = place.facts.declared.ephemeral ?? '';
  const steps = active.map((signal) => {
    if (signal === ENV_EPHEMERAL) return `unset <code>${signal}</code> and restart the editor`;
    return source.startsWith('runContext.')
      ? `clear ${settingLink(source)}`
      : `take "ephemeral" out of <code>${escapeHtml(source)}</code>`;
  });
  return steps.length > 0 ? [`To switch ephemeral mode off, ${steps.join(', and ')}.`] : [];
}

function advice(scene: Scene): string {
  return list([
    headline(scene).mood === 'calm'
      ? `If this place is temporary, switch on ${settingLink('runContext.ephemeral')}.`
      : `Commit and push often. Where you can’t, <a href="command:${PANEL_COMMANDS.rescue}">rescue your work</a> to one file.`,
    ...howToSwitchOff(scene),
    `To correct the grid, use ${settingLink('runContext.persistentPaths')} or ${settingLink('runContext.temporaryPaths')}.`,
  ]);
}

/** The reasons for ephemeral mode that are on, or those that are off, each with its variable, file or setting. */
function reasonList({ place }: Scene, isOn: boolean): string {
  const item = ({ signal, meaning }: ReasonCheck) => {
    const source =
      signal === REASON_USER_CONFIG ? (place.facts.declared.ephemeral ?? 'runContext.ephemeral') : signal;
    const name = signal === REASON_USER_CONFIG ? basename(source) : source;
    const code =
      signal === NO_OTHER_SANDBOX ? '' : ` <code title="${escapeHtml(source)}">(${escapeHtml(name)})</code>`;
    return escapeHtml(meaning.replace(/\.$/, '')) + code;
  };
  return list(place.reasons.filter(({ active }) => active === isOn).map(item), isOn ? 'reasons' : '');
}

function mode(scene: Scene): string {
  const { place, root } = scene;
  const state = place.reason ? 'It is on, because:' : `It is off, because ${whyModeIsOff(place, root)}.`;
  return paragraph(`${MODE_MEANING} ${state}`, 'mode') + reasonList(scene, true);
}

function layers({ snapshot }: Scene): string {
  const items = snapshot.place.layers.map(({ name, signal, secondHand, defaults, link }) => {
    const seen = `Recognised by <code>${escapeHtml(signal)}</code>${secondHand ? ', a sign that its maker does not document' : ''}.`;
    return `<b>${escapeHtml(name)}</b>${docLink(link)}<br><span class="quiet">${seen}</span>${defaults ? `<br>By default: ${escapeHtml(defaults)}` : ''}`;
  });
  return list(items);
}

/** The Ephemeral Mode panel. It has no script, and its policy allows nothing but one stylesheet. */
export function panelHtml(scene: Scene, stylesheet: string, styleSource: string): string {
  const { place, snapshot } = scene;
  const { mood, sentence, cause } = headline(scene);
  const problems = snapshot.problems
    .filter(({ field }) => PLACE_PROBLEMS.includes(field))
    .map(({ message }) => asSentence(message));
  const title = [placeName(place), endText(scene)].filter(Boolean).join(' · ');
  return [
    '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">',
    `<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${styleSource}; base-uri 'none'; form-action 'none'">`,
    `<title>Ephemeral Mode</title><link rel="stylesheet" href="${escapeHtml(stylesheet)}"></head><body>`,
    `<p class="place">${escapeHtml(title)}${docLink(place.facts.declared.link, 'About')}</p>`,
    `<h1 class="${mood}">${escapeHtml(sentence)}</h1>`,
    place.reason ? '' : paragraph(cause, 'cause'),
    problems[0] ? paragraph(shorten(problems[0], MAX_NOTICE), 'problem') : '',
    mode(scene),
    survivalGrid(scene),
    actions(scene),
    copiesLine(scene),
    details('Mistakes in the settings', list(problems.map(escapeHtml))),
    details('What to do', advice(scene)),
    details('Reasons that do not apply', reasonList(scene, false)),
    details('How we know', layers(scene) + survivalEvidence(scene)),
    '</body></html>',
  ].join('\n');
}
