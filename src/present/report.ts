import type { Snapshot } from '../snapshot';
import { escapeMarkdown, visibleJson } from '../system/text';
import { capabilityRows, FOLDER_LABELS, resourceRows } from './capability-rows';
import { codeFields, fieldText, placeFields } from './fields';
import { EVENTS, ROLES } from './survival-grid';

const COMMON_TEMP_FOLDERS = ['/tmp', '/var/tmp', '/private/tmp'];
// A path may hold spaces and quotes, so all from its start to the end of the message goes.
const PATH_ONWARDS = /(?<=^|[\s'"(])(?:[A-Za-z]:[\\/]|\\\\|\/).*/s;
/** The ends of our own messages that begin with a path, which are safe to keep. */
const KNOWN_ENDING =
  / (is not a regular file|is larger than \d+ KiB|is damaged: [a-z ]+|does not (exist|point to a git folder)|has unfamiliar text on line \d+)/;

/** The snapshot less the hostname and every path, since any folder's name can be a person's. */
function redact(snapshot: Snapshot): Snapshot {
  const { root, storage, host, workspace } = snapshot;
  const clean = (message: string) => {
    const text = message.replace(PATH_ONWARDS, (rest) => `<path>${KNOWN_ENDING.exec(rest)?.[0] ?? ''}`);
    return host.host
      ? text
          .split(/([\w.-]*\w)/)
          .map((word) => (word === host.host ? '<host>' : word))
          .join('')
      : text;
  };
  const namedAfterHome =
    workspace.source !== 'remote' && storage.home.path.split(/[\\/]/).at(-1) === workspace.name;
  return {
    ...snapshot,
    root: root && '<workspace>',
    workspace: { ...workspace, name: namedAfterHome ? '~' : workspace.name },
    host: { ...host, host: null },
    storage: {
      workspace: { ...storage.workspace, path: storage.workspace.path && '<workspace>' },
      home: { ...storage.home, path: '~' },
      temp: {
        ...storage.temp,
        path: COMMON_TEMP_FOLDERS.includes(storage.temp.path) ? storage.temp.path : '<temp>',
      },
    },
    problems: snapshot.problems.map(({ field, message }) => ({ field, message: clean(message) })),
  };
}

export function jsonReport(snapshot: Snapshot): string {
  return visibleJson(redact(snapshot));
}

function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.map(escapeMarkdown).join(' | ')} |`;
  return [line(head), `|${' --- |'.repeat(head.length)}`, ...rows.map(line)].join('\n');
}

export function markdownReport(unredacted: Snapshot): string {
  const snapshot = redact(unredacted);
  const { storage, storageEvidence, place, problems } = snapshot;
  const fields = [...codeFields(snapshot), ...placeFields(snapshot)].filter(
    ({ label }) => label !== 'Folder',
  );
  const capabilities = [...capabilityRows(snapshot), ...resourceRows(snapshot)];
  const fates = ROLES.map((role) => [
    FOLDER_LABELS[role],
    storageEvidence[role].mount,
    ...EVENTS.map((event) => `${storage[role][event]}, ${storageEvidence[role][event].confidence}`),
  ]);
  const blocks = [
    '## Run Context',
    table(
      ['Field', 'Value'],
      fields.map((field) => [field.label, fieldText(field)]),
    ),
    table(
      ['Capability', 'Value', 'Evidence'],
      capabilities.map(({ label, value, details }) => [label, value, details.join(' ')]),
    ),
    table(['Folder', 'Is on', ...EVENTS.map((event) => place.events[event])], fates),
    ...(problems.length > 0
      ? [
          table(
            ['Problem with', 'Cause'],
            problems.map(({ field, message }) => [field, message]),
          ),
        ]
      : []),
  ];
  return `${blocks.join('\n\n')}\n`;
}
