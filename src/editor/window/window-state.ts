import type { ScanOptions } from '../../at-risk/look';
import { AtRiskWatch } from '../../at-risk/watch';
import { Countdown } from '../../place/countdown';
import type { DestinationAddress } from '../../place/config/values';
import type { Place } from '../../place/place';
import { withoutCommands } from '../../present/notices';
import type { Scene } from '../../present/scene';
import type { ClientStore } from '../../safety/destinations/computer';
import { usesOwnRemote } from '../../safety/destinations/own-remote';
import { addressFor, shouldOffer } from '../../safety/copying/consent';
import type { CopyOutcome } from '../../safety/copying/copier';
import { countUncovered } from '../../safety/copying/coverage';
import { WindowCopies } from '../../safety/copying/window-copies';
import { noteSave } from '../../safety/steps/running-step';
import { shortHash } from '../../system/file-hash';
import { withoutLinks } from '../../system/text';
import { vscode } from '../vscode';
import { ConsentStore } from './consent-store';
import { onDidGainFocus, type Contexts } from './contexts';
import type { FolderContext } from './folder-context';
import { gitOptions, isRemoteWindow, tracksDirty } from './settings';
import { Sources } from './sources';
import { readUnsaved, unsavedEditors, type Unsaved } from './unsaved-editors';
import { WindowHistory } from './window-history';
import { WorkTreeWatchers } from './work-tree-watchers';

/** The wait for a destination's turn is shown in steps of this many seconds. */
const WAIT_STEP_S = 5;

/** Joins the editor's events to the at-risk watch, the safety copies and the countdown. Views draw from `scene`. */
export class WindowState {
  /** Undefined until the active folder has been read. */
  scene?: Scene;
  unsaved: Unsaved[] = [];
  readonly atRisk: AtRiskWatch;
  readonly copies: WindowCopies;
  readonly history: WindowHistory;
  readonly consent: ConsentStore;
  readonly sources: Sources;
  /** Safety copies are offered once in a window, and not after the user has taken the matter up. */
  offer: 'open' | 'made' | 'withdrawn' = 'open';
  usesOwnRemote = false;

  private lastCopyAt?: number;
  private waitTimer?: NodeJS.Timeout;
  private isListVisible = false;
  private pendingDraw?: NodeJS.Immediate;
  private readonly changed = new vscode.EventEmitter<Scene>();
  private readonly nearEnd = new vscode.EventEmitter<number>();
  private readonly edits = new WorkTreeWatchers((path) =>
    path === undefined ? this.atRisk.monitor?.poke() : this.atRisk.monitor?.pathChanged(path),
  );
  private readonly countdown = new Countdown({
    onMinute: () => this.redraw(),
    onWarning: (minutes) => this.nearEnd.fire(minutes),
  });
  private readonly subscriptions: vscode.Disposable[];

  readonly onDidChange = this.changed.event;
  /** Fires once for each deadline, with the minutes that are left. */
  readonly onDidNearEnd = this.nearEnd.event;

  constructor(
    readonly contexts: Contexts,
    readonly extension: vscode.ExtensionContext,
  ) {
    const { workspace, window } = vscode;
    const redraw = () => this.redraw();
    this.consent = new ConsentStore(extension);
    this.copies = new WindowCopies(() => this.copyInputs(), {
      onChange: redraw,
      onOutcome: (outcome) => this.onCopied(outcome),
      onCapture: (time) => this.onCaptured(time),
    });
    const [options, { consent }] = [() => this.options(), this];
    this.sources = new Sources({ options, consent, address: () => this.address, store: this.clientStore });
    this.history = new WindowHistory(
      { options, consent, sources: this.sources, copying: () => this.copies.opened },
      redraw,
    );
    const onEdit = (canChangeCount: boolean) =>
      canChangeCount ? this.copies.changed() : this.copies.ignoredChanged();
    this.atRisk = new AtRiskWatch(() => this.watchInputs(), redraw, onEdit);
    const onTyping = ({ isDirty }: { isDirty: boolean }) => this.checkEditors(isDirty);
    this.subscriptions = [
      ...[this.edits, this.countdown, this.atRisk, this.copies, this.history],
      contexts.onDidProbe(() => this.configure()),
      contexts.onDidChangeActive(redraw),
      onDidGainFocus(() => this.history.refreshSoon()),
      workspace.onDidChangeTextDocument(({ document }) => onTyping(document)),
      workspace.onDidChangeNotebookDocument(({ notebook }) => onTyping(notebook)),
      workspace.onDidSaveTextDocument((document) => this.onSaved(document)),
      workspace.onDidSaveNotebookDocument((notebook) => this.onSaved(notebook)),
      workspace.onDidCloseTextDocument(() => this.checkEditors(false)),
      window.tabGroups.onDidChangeTabs(() => this.checkEditors(false)),
    ];
  }

  /** Only in a remote window is the editor's storage on another machine than the work. */
  get clientStore(): ClientStore | undefined {
    return isRemoteWindow() ? this.extension.globalState : undefined;
  }

  /** Undefined while copies are off. */
  get address(): DestinationAddress | undefined {
    return addressFor(this.place, this.answers, isRemoteWindow());
  }

  /** Whether copies are offered as soon as there is work to lose. */
  get mayOffer(): boolean {
    const isOpen = this.offer === 'open' && vscode.workspace.isTrusted;
    return isOpen && shouldOffer(this.place, this.answers, isRemoteWindow(), 1);
  }

  withdrawOffer(): void {
    if (this.offer === 'open') this.offer = 'withdrawn';
  }

  async options(signal?: AbortSignal): Promise<ScanOptions> {
    return { place: await this.contexts.ready(), git: { ...gitOptions(), signal } };
  }

  /** The scene with the commit, branch and id as they are now. `isSettled` waits for a pending status too. */
  async currentScene(isSettled: boolean): Promise<Scene> {
    const active = await this.contexts.activeWhenReady();
    const snapshot = await (isSettled ? active.current() : active.reread());
    return this.compose(active.root, snapshot);
  }

  setListVisible(isVisible: boolean): void {
    this.isListVisible = isVisible;
    this.configure();
  }

  /** To be called when the place, the consent or the list's visibility may have changed. */
  configure(): void {
    if (!this.contexts.place) return;
    this.usesOwnRemote = usesOwnRemote(this.place.roots, process.env);
    this.countdown.follow(this.place.deadline);
    this.copies.configure();
    this.atRisk.configure();
  }

  /** The link to the window is cut by now, so a last copy can only go to a place that this machine reaches. */
  async close(): Promise<void> {
    const isDue = this.copies.coverage?.state === 'pending' && this.address?.kind !== 'computer';
    if (isDue) await this.copies.copyNow();
    vscode.Disposable.from(...this.subscriptions).dispose();
    clearImmediate(this.pendingDraw);
    clearTimeout(this.waitTimer);
  }

  private get place(): Place {
    return this.contexts.place as Place;
  }

  private get answers() {
    return { ...this.consent.read(), toOwnRemote: this.usesOwnRemote };
  }

  private copyInputs() {
    const { place, address } = this;
    return {
      place,
      address,
      git: gitOptions(),
      store: this.clientStore,
      window: shortHash(this.extension.storageUri?.fsPath ?? '', 12),
      readUnsaved: () => readUnsaved(place),
      currentScan: async (isAfresh: boolean) => this.atRisk.monitor?.current(isAfresh),
    };
  }

  private onCopied({ notices }: CopyOutcome): void {
    for (const notice of notices)
      void vscode.window.showWarningMessage(withoutLinks(withoutCommands(notice)));
  }

  /** A hook or another window may have made the copy, so its time tells whether there is a new one. */
  private onCaptured(time: number): void {
    void (time === this.lastCopyAt ? this.history.checkLoss() : this.history.copiesChanged());
    this.lastCopyAt = time;
  }

  private onSaved({ uri }: { uri: vscode.Uri }): void {
    const { place } = this.contexts;
    if (place && uri.scheme === 'file')
      noteSave(place.facts.resolve(uri.fsPath), { place, git: gitOptions() });
  }

  private watchInputs() {
    const hasVirtualFolder = this.contexts.roots().length < (vscode.workspace.workspaceFolders?.length ?? 0);
    const isWanted = this.isListVisible || this.copies.coverage !== undefined;
    return { place: this.place, git: gitOptions(), trackDirty: tracksDirty(), isWanted, hasVirtualFolder };
  }

  private checkEditors(wasTyped: boolean): void {
    if (!this.atRisk.monitor) return;
    const addresses = (editors: Unsaved[]) => editors.map(({ uri }) => uri.toString()).join('\n');
    const isOtherSet = addresses(unsavedEditors(this.place)) !== addresses(this.unsaved);
    if (isOtherSet || wasTyped) this.copies.changed();
    if (isOtherSet) this.redraw();
  }

  private compose(root: string, snapshot: Scene['snapshot']): Scene {
    const { atRisk, place } = this;
    const { coverage } = this.copies;
    this.unsaved = atRisk.exposure ? unsavedEditors(place) : [];
    const names = this.unsaved.map(({ name }) => name);
    const copies = coverage && {
      ...coverage,
      dueInSeconds: this.secondsUntil(coverage.dueAt),
      uncopied: atRisk.exposure ? countUncovered(coverage, atRisk.exposure, names) : null,
    };
    return {
      place,
      root,
      snapshot,
      minutesLeft: this.countdown.minutes,
      alarm: atRisk.alarm(names.length),
      copies,
      history: {
        loss: this.history.loss,
        waiting: this.history.waiting.length,
        hasCopies: this.history.hasCopies,
      },
    };
  }

  private secondsUntil(time = 0): number | undefined {
    const [left, step] = [time - Date.now(), WAIT_STEP_S * 1000];
    clearTimeout(this.waitTimer);
    if (left <= 0) return undefined;
    this.waitTimer = setTimeout(() => this.redraw(), (left % step) + 1);
    return Math.ceil(left / step) * WAIT_STEP_S;
  }

  /** The mark and the count each find changes that no watcher reported, and then both look again, as do the copies. */
  private crossCheck(folder: FolderContext): void {
    const { snapshot, workTree, isChecking } = folder;
    if (!snapshot || isChecking || !this.atRisk.newlyContradicts(workTree, snapshot.git)) return;
    folder.poke();
    this.atRisk.monitor?.poke();
  }

  /** One event often changes several parts, and the views are drawn once for all of them. */
  private redraw(): void {
    this.pendingDraw ??= setImmediate(() => {
      this.pendingDraw = undefined;
      const { active } = this.contexts;
      this.edits.watch(this.atRisk.folders, this.place);
      if (active) this.crossCheck(active);
      if (active?.snapshot) this.changed.fire((this.scene = this.compose(active.root, active.snapshot)));
    });
  }
}
