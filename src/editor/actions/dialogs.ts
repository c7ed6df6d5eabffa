// What the actions share: trust, progress, and messages whose text stays text.
import { withoutCommands } from '../../present/notices';
import { progressText } from '../../present/rescue';
import type { Progress } from '../../rescue/rescue';
import { errorMessage } from '../../system/fault';
import { visible, withoutLinks } from '../../system/text';
import { vscode } from '../vscode';

const PROGRESS_DELAY_MS = 500;
const PROGRESS_INTERVAL_MS = 200;

/** Buttons by their titles. */
export type Buttons = Record<string, (() => unknown) | false | undefined>;

/** The user cancelled, and needs no message about it. */
class Cancelled extends Error {}

/** `title` names what failed, where the error does not say enough by itself. */
export function reportFailure(title: string | undefined, error: unknown): void {
  const cause = withoutCommands(errorMessage(error));
  if (!(error instanceof Cancelled))
    void vscode.window.showErrorMessage(withoutLinks(title ? `${title} failed: ${cause}` : cause));
}

/** Shows a notification, and does not wait for an answer that may never come. */
export function notify(kind: 'info' | 'warning', message: string, buttons: Buttons = {}): void {
  const show = kind === 'info' ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
  const titles = Object.keys(buttons).filter((title) => buttons[title]);
  void show(withoutLinks(message), ...titles).then(async (title = '') => {
    try {
      await (buttons[title] || undefined)?.();
    } catch (error) {
      reportFailure(undefined, error);
    }
  });
}

/** Asks in a dialog. The first button is the default. Undefined when the user backs out. */
export async function choose(
  message: string,
  detail: string,
  ...buttons: string[]
): Promise<string | undefined> {
  return vscode.window.showInformationMessage(
    visible(message),
    { modal: true, detail: visible(detail) },
    ...buttons,
  );
}

/** Runs an action that needs git, and reports its failure. */
export async function whenTrusted(title: string, action: () => Promise<unknown>): Promise<void> {
  if (vscode.workspace.isTrusted)
    return void (await action().catch((error: unknown) => reportFailure(title, error)));
  notify(
    'warning',
    `${title} needs trust: it runs git, which can run programs that a repository names. Trust this workspace first.`,
    {
      'Manage Workspace Trust': () => vscode.commands.executeCommand('workbench.trust.manage'),
    },
  );
}

export async function withProgress<T>(
  title: string,
  job: (signal: AbortSignal, onProgress: (progress: Progress) => void) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  let shown: vscode.Progress<{ message: string }> | undefined;
  let reported = 0;
  const result = job(controller.signal, (progress) => {
    if (Date.now() - reported < PROGRESS_INTERVAL_MS) return;
    reported = Date.now();
    shown?.report({ message: progressText(progress) });
  });
  // VS Code holds back notifications that come in quick succession, which would hide the result.
  const timer = setTimeout(() => {
    void vscode.window.withProgress(
      { location: vscode.ProgressLocation.Notification, title, cancellable: true },
      (progress, token) => {
        shown = progress;
        token.onCancellationRequested(() => controller.abort());
        return result.catch(() => undefined);
      },
    );
  }, PROGRESS_DELAY_MS);
  try {
    return await result;
  } catch (error) {
    throw controller.signal.aborted ? new Cancelled() : error;
  } finally {
    clearTimeout(timer);
  }
}
