// What Copy Report and the language-model tool give out. It has no hostname and no path, since either can name a person.
import type { Snapshot } from '../snapshot';
import { visible, visibleJson } from '../system/text';
import { allRows } from './capability-rows';
import { codeFields, FOLDER_LABELS, placeFields, ROLES } from './fields';
import { eventsOf } from './grid';
import { headline } from './headline';
import type { Scene } from './scene';

export interface ReportExtras {
  versions: { extension: string; editor: string };
  /** `complete` is false when something could not be looked at. */
  atRisk?: { count: number; complete: boolean };
}

const COMMON_TEMP_FOLDERS = ['/tmp', '/var/tmp', '/private/tmp'];
const PRIVATE_FIELDS = ['folder', 'host'];
// A path may hold spaces and quotes. It is known to end only in a git folder; else the rest of the message goes with it.
const PATH = /(?<=^|[\s'"(])(?:[A-Za-z]:[\\/]|\\\\|~?\/)(?:.*[\\/]\.git\b\S*|.*)/gs;

/** Sentences quote the config files that they rest on. */
function withoutConfigFiles(text: string, { place }: Scene): string {
  return place.facts.declared.files.reduce((rest, file) => rest.replaceAll(file, '<config file>'), text);
}

function redact(scene: Scene): Snapshot {
  const { root, storage, host, workspace, ciRun, problems } = scene.snapshot;
  const clean = (message: string) =>
    withoutConfigFiles(message, scene)
      .replace(PATH, '<path>')
      .replace(/[\w.-]*\w/g, (word) => (word === host.host ? '<host>' : word));
  const namedAfterHome =
    workspace.source !== 'remote' && storage.home.path.split(/[\\/]/).at(-1) === workspace.name;
  const redacted: Snapshot = {
    ...scene.snapshot,
    root: root && '<workspace>',
    workspace: { ...workspace, name: namedAfterHome ? '~' : workspace.name },
    host: { ...host, host: null },
    ciRun: ciRun && { ...ciRun, url: null },
    storage: {
      workspace: { ...storage.workspace, path: storage.workspace.path && '<workspace>' },
      home: { ...storage.home, path: '~' },
      temp: {
        ...storage.temp,
        path: COMMON_TEMP_FOLDERS.includes(storage.temp.path) ? storage.temp.path : '<temp>',
      },
    },
    problems: problems.map(({ field, message }) => ({ field, message: clean(message) })),
  };
  const inStrings = (_: string, value: unknown) =>
    typeof value === 'string' ? withoutConfigFiles(value, scene) : value;
  return JSON.parse(JSON.stringify(redacted, inStrings)) as Snapshot;
}

export function jsonReport(scene: Scene, extras: ReportExtras): string {
  return visibleJson({ ...redact(scene), ...extras });
}

/** Plain words stay as they are. Anything that Markdown could act on becomes a code span, which reads well either way. */
function inert(text: string): string {
  const shown = visible(text);
  return /[\\`*[\]<>#|~&$@]|:\/\/|www\.|\b_|_\b/.test(shown) ? `\`${shown.replaceAll('`', "'")}\`` : shown;
}

/** A report is made to be shared, so it names no folder. */
function namelessHeadline(scene: Scene): string {
  const role = scene.place.worstLoss(scene.root)?.role;
  if (role === 'other-root' || role === 'inner') return 'Another folder of this window does not last.';
  return headline(scene).sentence.replace(/, except in .*/s, ', except in some folders.');
}

export function markdownReport(unredacted: Scene, { versions }: ReportExtras): string {
  const snapshot = redact(unredacted);
  const scene = { ...unredacted, snapshot };
  const { storage, storageEvidence, place, problems } = snapshot;
  const text = (value: string) => inert(withoutConfigFiles(value, scene));
  const line = (label: string, value: string | null, note?: string) =>
    `- ${label}: ${text(value ?? 'none')}${note ? ` (${text(note)})` : ''}`;
  const section = (title: string, lines: string[]) =>
    lines.length > 0 ? [`### ${title}`, lines.join('\n')] : [];
  const fields = [...codeFields(snapshot), ...placeFields(scene)].filter(
    ({ key }) => ![...PRIVATE_FIELDS, ...ROLES].includes(key),
  );
  const fates = ROLES.map((role) => {
    const events = eventsOf(scene).map(
      (event) => `${storage[role][event]} on ${place.events[event].toLowerCase()}`,
    );
    return line(FOLDER_LABELS[role], events.join(', '), `on ${storageEvidence[role].mount}`);
  });
  const blocks = [
    '## Run Context',
    namelessHeadline(scene),
    [
      ...fields.map(({ label, value, note }) => line(label, value, note)),
      line('Extension', versions.extension),
      line('Editor', versions.editor),
    ].join('\n'),
    ...section('What survives', fates),
    ...section(
      'Capabilities',
      allRows(scene).map(({ label, value, sentence }) => line(label, value, sentence)),
    ),
    ...section(
      'Problems',
      problems.map(({ field, message }) => line(field, message)),
    ),
  ];
  return `${blocks.join('\n\n')}\n`;
}
