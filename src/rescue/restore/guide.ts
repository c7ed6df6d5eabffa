import { isLoopback } from '../../identity/clone-url';
import { visible } from '../../system/text';
import type { Manifest } from '../manifest';
import { restoreScript } from './script';
import { layOut, type SiteLayout } from './layout';

/** Text from a repository as a code span, which reads the same rendered or not. */
const code = (text: string) => `\`${visible(text).replaceAll('`', "'")}\``;

function whereToRun({ entry: { history, remote } }: SiteLayout): string {
  if (!history) return 'Run this in a new, empty folder.';
  if (remote === null)
    return 'Run this in a new, empty folder, or at the top of a clean checkout of the project.';
  const url = history.remotes.find(({ name }) => name === history.cloneFrom)?.url;
  return url && !isLoopback(url)
    ? `Run this at the top of a clean clone of ${code(url)}, or in an empty folder.`
    : 'Run this at the top of a clean clone of the project.';
}

function list(title: string, introduction: string, items: readonly string[]): string[] {
  return items.length > 0 ? [`## ${title}`, introduction, items.map((item) => `- ${item}`).join('\n')] : [];
}

function block(layout: SiteLayout, index: number): string[] {
  return [
    `### Block ${index + 1}: ${code(layout.name)}`,
    whereToRun(layout),
    `\`\`\`sh\n${restoreScript(layout)}\n\`\`\``,
  ];
}

/** The text of `RESTORE.md`. */
export function restoreGuide(manifest: Manifest): string {
  const unsaved = manifest.unsaved.map(({ name, entry }) => `${code(entry)} is from ${code(name)}`);
  const paragraphs = [
    '# Restoring this rescue',
    'Run this in a clone of the project or in an empty folder, or use "Restore Work…" in the editor:',
    '    run-context restore RESCUE_FILE',
    'Either way, it only adds. A branch that has diverged comes back as rescued/NAME, and a file whose name is taken as NAME.rescued.',
    ...list(
      'Check these first',
      'They are missing from the rescue, or may be out of date in it.',
      manifest.warnings.map(code),
    ),
    ...list('Unsaved editors', 'Compare each with its file, and copy what you want.', unsaved),
    '## With only tar and git',
    'You need a POSIX shell; on Windows, use Git Bash. Unpack the rescue file into a folder of its own, outside the clone. ' +
      'Changed files are there as plain copies, under `repositories/*/files`.',
    'Each block below restores one folder. Read it, go where it says, and run it by its number:',
    [
      '    export RESCUE=/path/to/the/unpacked/folder',
      `    awk -v block=1 '/^\`\`\`/ { fence++; next } fence == 2 * block - 1' "$RESCUE/RESTORE.md" | sh`,
    ].join('\n'),
    ...layOut(manifest).flatMap(block),
  ];
  return `${paragraphs.join('\n\n')}\n`;
}
