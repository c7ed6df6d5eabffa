import type { CaptureInputs } from '../../context/capture';
import { composeWithoutFolder } from '../../context/compose';
import { Tracker } from '../../context/tracker';
import type { Identity } from '../../identity/workspace';
import type { Snapshot } from '../../snapshot';
import { vscode } from '../vscode';
import { WorkTreeWatchers } from './work-tree-watchers';

/** What the editor needs of a folder, whether or not it is on disk. */
export type FolderContext = Pick<
  Tracker,
  | 'root'
  | 'snapshot'
  | 'workTree'
  | 'linkedWorktree'
  | 'isChecking'
  | 'poke'
  | 'placeChanged'
  | 'current'
  | 'reread'
  | 'requestIdentity'
  | 'dispose'
>;

type Listener = (snapshot: Snapshot) => void;

const TOO_MANY_FOLDERS =
  'The system has too few file watches for this many folders, so an edit may show only on focus or on save';

class DiskFolder extends Tracker {
  private readonly edits = new WorkTreeWatchers(() => this.filesChanged());

  constructor(uri: vscode.Uri, inputs: () => CaptureInputs, onChange: Listener) {
    super(uri.fsPath, inputs, (snapshot) => {
      const { workTree } = this;
      const { place, git, trackDirty } = inputs();
      this.edits.watch(workTree && trackDirty && git.trusted ? [workTree] : [], place);
      onChange(snapshot);
    });
  }

  override dispose(): void {
    super.dispose();
    this.edits.dispose();
  }

  protected override get editWatchFailure(): string | undefined {
    return this.edits.isIncomplete ? TOO_MANY_FOLDERS : undefined;
  }
}

/** An empty window or a virtual workspace: only the place can be described. */
class NoFolder implements FolderContext {
  readonly root = '';
  readonly workTree = null;
  readonly linkedWorktree = null;
  readonly isChecking = false;
  snapshot: Snapshot;

  constructor(
    private readonly folder: vscode.WorkspaceFolder | undefined,
    private readonly inputs: () => CaptureInputs,
    private readonly onChange: Listener,
  ) {
    this.snapshot = this.compose();
  }

  poke = (): void => undefined;
  dispose = (): void => undefined;
  current = (): Promise<Snapshot> => Promise.resolve(this.snapshot);
  reread = this.current;
  requestIdentity = (): Promise<Identity> =>
    Promise.resolve({ workspace: this.snapshot.workspace, problem: this.why() });

  placeChanged(): void {
    this.snapshot = this.compose();
    this.onChange(this.snapshot);
  }

  private why(): string {
    return this.folder ? 'This is a virtual workspace, with no files on this machine' : 'No folder is open';
  }

  private compose(): Snapshot {
    const { folder } = this;
    // The authority and query of a virtual folder can hold credentials.
    const root = folder ? `${folder.uri.scheme}:${folder.uri.path}` : '';
    return composeWithoutFolder(
      root,
      folder?.name ?? 'no folder',
      this.why(),
      this.inputs().place.describe(''),
    );
  }
}

export function openFolderContext(
  folder: vscode.WorkspaceFolder | undefined,
  inputs: () => CaptureInputs,
  onChange: Listener,
): FolderContext {
  return folder?.uri.scheme === 'file'
    ? new DiskFolder(folder.uri, inputs, onChange)
    : new NoFolder(folder, inputs, onChange);
}
