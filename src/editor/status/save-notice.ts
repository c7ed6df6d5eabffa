import { saveNoticeFor } from '../../place/save-notice';
import { exceptKept } from '../../present/headline';
import { isInside } from '../../system/paths';
import { withoutLinks } from '../../system/text';
import { reportFailure } from '../actions/dialogs';
import { vscode } from '../vscode';
import { settings, updateSetting } from '../window/settings';
import type { WindowState } from '../window/window-state';

const NOTICED = 'noticedLocations';
/** Each new sandbox adds a key, so only the latest are kept. */
const MAX_REMEMBERED = 200;

export function registerSaveNotice(state: WindowState): vscode.Disposable {
  const memory = state.extension.globalState;
  const onSave = async ({ uri }: { uri: vscode.Uri }) => {
    if (uri.scheme !== 'file' || settings().get('saveNotice') === false) return;
    const place = await state.contexts.ready();
    const notice = saveNoticeFor(place, uri.fsPath);
    const noticed = memory.get<string[]>(NOTICED, []);
    if (!notice || noticed.includes(notice.key)) return;
    // The offer of safety copies says the same of the project's files, and says what to do about it.
    const isInProject = place.roots.some((root) => isInside(root, notice.location));
    if (isInProject && state.mayOffer && state.scene?.alarm) return;
    void memory.update(NOTICED, [...noticed.slice(-MAX_REMEMBERED), notice.key]);
    if (isInProject && state.offer === 'made') return;

    const [explain, silence] = ['What Survives Here', "Don't show again"];
    const message = `Files saved in ${notice.location} are lost when ${place.clause(notice.event)}${exceptKept(place, notice.location, notice.event)}. ${notice.evidence.sentence}`;
    const choice = await vscode.window.showWarningMessage(withoutLinks(message), explain, silence);
    if (choice === explain) await vscode.commands.executeCommand('runContext.explanation.focus');
    if (choice === silence)
      await updateSetting('saveNotice', false).catch((error: unknown) =>
        reportFailure('Switching the notice off', error),
      );
  };
  return vscode.Disposable.from(
    vscode.workspace.onDidSaveTextDocument(onSave),
    vscode.workspace.onDidSaveNotebookDocument(onSave),
  );
}
