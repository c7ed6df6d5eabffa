// The places that a user can pick for safety copies, and the questions that they need.
import type { ScanOptions } from '../../at-risk/look';
import {
  readDestination,
  WrongValue,
  type DestinationAddress,
  type DestinationKind,
} from '../../place/config/values';
import type { Place } from '../../place/place';
import { hasOrigin } from '../../safety/destinations/own-remote';
import { labelBeforeOpening } from '../../safety/destinations/open';
import { proposeFolders, proposeLocalFolder } from '../../safety/destinations/proposals';
import { escapeIcons } from '../../system/text';
import { vscode } from '../vscode';
import { isRemoteWindow } from '../window/settings';
import { pickFolder } from './mark-folder';

export interface DestinationChoice extends vscode.QuickPickItem {
  destination: DestinationKind;
  /** The setting's value, or the question that gives it. */
  to: string | (() => Promise<string | undefined>);
  /** Completes "Keep safety copies …". */
  short?: string;
}

function addressOf(text: string, { facts }: Place): DestinationAddress {
  return readDestination(text, { home: facts.home.path, platform: facts.platform });
}

/** The value of the setting that names an address. */
export function settingFor({ kind, where }: DestinationAddress): string {
  if (kind === 'rclone') return where.startsWith('s3://') ? where : `rclone:${where}`;
  return kind === 'git' ? `git+${where}` : where || kind;
}

async function ask(
  title: string,
  place: Place,
  prefix: string,
  question: vscode.InputBoxOptions,
): Promise<string | undefined> {
  const whole = (text: string) => (text.trim().startsWith(prefix) ? '' : prefix) + text.trim();
  const validateInput = (text: string) => {
    if (/:\/\/[^/]*:[^/]*@/.test(text)) return 'Leave the password out: your own credentials are used.';
    try {
      return void addressOf(whole(text), place);
    } catch (error) {
      if (error instanceof WrongValue) return `It should look like ${String(question.placeHolder)}`;
      throw error;
    }
  };
  const answer = await vscode.window.showInputBox({
    title,
    ...question,
    validateInput,
    ignoreFocusOut: true,
  });
  return answer && whole(answer);
}

const LOCAL_DETAIL = 'History and undo on this machine. It does not help if the disk is lost.';

function folderChoices(proposed: readonly string[], local: string | undefined): DestinationChoice[] {
  const choice = (to: string, detail: string): DestinationChoice => ({
    destination: 'folder',
    to,
    short: `in ${to}`,
    label: `$(folder) ${escapeIcons(to)}`,
    detail,
  });
  return [
    ...proposed.map((to) => choice(to, 'It outlasts this workspace.')),
    ...(local
      ? [
          {
            ...choice(local, LOCAL_DETAIL),
            label: '$(history) This Machine',
            description: escapeIcons(local),
          },
        ]
      : []),
  ];
}

/** The best destination comes first. */
export async function destinationChoices(title: string, options: ScanOptions): Promise<DestinationChoice[]> {
  const { place } = options;
  const storage =
    vscode.env.uiKind === vscode.UIKind.Web
      ? 'This browser keeps them, for this web address alone.'
      : 'The editor keeps them.';
  const computer: DestinationChoice = {
    destination: 'computer',
    to: 'computer',
    short: 'on your computer',
    label: '$(device-desktop) My Computer',
    detail: `Up to 1.5 MB a copy. ${storage}`,
  };
  const origin: DestinationChoice = {
    destination: 'git',
    to: 'git+origin',
    short: 'on this project’s remote, encrypted',
    label: '$(lock) This Project’s Remote',
    detail: 'Encrypted with a key that you keep. It adds no branch, and no other project uses it.',
  };
  const offMachine = [
    ...(isRemoteWindow() ? [computer] : []),
    ...(place.losesWork && place.roots.every(hasOrigin) ? [origin] : []),
  ];
  // Each codespace has an address of its own, so the browser's storage does not follow to the next.
  const hasNewAddress = place.layers.some(({ venue }) => venue.id === 'codespaces');
  const declared = place.facts.declared.safetyCopies.to;
  const choices: DestinationChoice[] = [
    ...folderChoices(await proposeFolders(options), proposeLocalFolder(options)),
    ...(hasNewAddress ? offMachine.toReversed() : offMachine),
    {
      destination: 'rclone',
      to: () =>
        ask(title, place, '', {
          placeHolder: 's3://BUCKET/PREFIX or rclone:REMOTE:PATH',
          prompt: 'This needs rclone on this machine, and your AWS_* variables or rclone config.',
        }),
      label: '$(cloud) A Bucket…',
      detail: 'S3, or anything else that rclone reaches. Encrypted with a key that you keep.',
    },
    {
      destination: 'folder',
      to: () => pickFolder(title),
      label: '$(folder-opened) Another Folder…',
      detail: 'One that you know to last.',
    },
    {
      destination: 'git',
      to: () =>
        ask(title, place, 'git+', {
          placeHolder: 'git@example.com:me/safety-copies.git',
          prompt: 'Name a private repository that you can push to.',
        }),
      label: '$(repo) A Git Repository…',
      detail: 'Encrypted with a key that you keep.',
    },
  ];
  if (declared && !choices.some(({ to }) => to === settingFor(declared)))
    choices.unshift({
      destination: declared.kind,
      to: settingFor(declared),
      label: `$(settings) ${escapeIcons(labelBeforeOpening(declared))}`,
      detail: 'This machine’s settings name it.',
    });
  return choices.filter(({ destination }) => place.facts.declared.safetyCopies.allow.includes(destination));
}

export async function answerOf(
  { to }: DestinationChoice,
  place: Place,
): Promise<DestinationAddress | undefined> {
  const text = typeof to === 'string' ? to : await to();
  return text ? addressOf(text, place) : undefined;
}
