// Drives a real workbench: code-server with the packaged extension, in Chromium.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { installExtension, startCodeServer } from '../../scripts/lib/code-server';
import { codeServer } from '../../scripts/lib/tools';
import { packageVsix } from '../../scripts/lib/vsix';
import { QUIET_SETTINGS, launchBrowser } from './browser';
import { builtEnvironment, scratch, write } from './environment';
import { Machine } from './machine';
import { prepared } from './tools';
import { eventually } from './wait';

export const tidy = (text) => text.replace(/[ \u00a0\n\t]+/g, ' ').trim();
/** How long one try at an action may take, before it counts as dropped and is made again. */
const ONE_TRY = { timeout: 5000 };
const itemId = (name) => `run-context.run-context.runContext.${name}`;
const THEMES = {
  light: ['Light Modern', 'vscode-light'],
  dark: ['Dark Modern', 'vscode-dark'],
  contrast: ['Default High Contrast', 'vscode-high-contrast'],
};

let installed;
/** The VSIX is installed once, and each workbench gets a copy of the result. */
async function installedExtensions() {
  if (!installed) {
    const vsix = prepared.vsix ?? (await packageVsix());
    installed = scratch('profile');
    installExtension(codeServer(), installed, vsix, builtEnvironment(installed, installed));
  }
  return path.join(installed, 'extensions');
}

export class Workbench {
  constructor(machineOptions = {}) {
    this.useMachine(machineOptions);
  }

  useMachine(options) {
    this.machine = new Machine(options);
    /** Shell lines that run on the machine before its server starts. */
    this.setUp = [];
    this.profile = path.join(this.machine.base, 'profile');
    this.configure(QUIET_SETTINGS);
  }

  /** Starts the server and the browser, unless they run, and opens `{ folder }`, `{ workspace }` or `{ ew: true }`. */
  async open(query, { settings = {}, restricted = false, blockPopUps = false } = {}) {
    this.configure(settings);
    if (!this.server) await this.startServer(restricted);
    this.browser ??= await launchBrowser({ blockPopUps });
    this.context ??= await this.browser.newContext({
      viewport: { width: 1280, height: 720 },
      permissions: ['clipboard-read', 'clipboard-write'],
      // The server would compress the whole workbench at each load.
      extraHTTPHeaders: { 'Accept-Encoding': 'identity' },
    });
    await this.page?.close();
    this.page = await this.context.newPage();
    this.page.setDefaultTimeout(45_000);
    this.page.on('dialog', (dialog) => void dialog.accept());
    await this.page.goto(`${this.server.origin}/?${new URLSearchParams(query)}`);
    await this.item('repository').waitFor();
  }

  async startServer(restricted) {
    fs.cpSync(await installedExtensions(), path.join(this.profile, 'extensions'), { recursive: true });
    // Without its list, VS Code takes every extension in the folder, also one that a caller put there.
    fs.rmSync(path.join(this.profile, 'extensions/extensions.json'));
    this.server = await startCodeServer({
      program: codeServer(),
      profile: this.profile,
      env: this.machine.env,
      port: this.port,
      args: [
        ...['--auth', 'none'],
        ...(restricted ? [] : ['--disable-workspace-trust']),
        ...(prepared.builtIns ? ['--builtin-extensions-dir', prepared.builtIns] : []),
      ],
      wrap: (command) => this.machine.wrap(command, this.setUp),
    });
    this.port = new URL(this.server.origin).port;
  }

  /** Kills the machine without notice, and puts a new one at its address. Only the browser's profile stays. */
  async replaceMachine(options) {
    await this.server.stop();
    this.server = undefined;
    await this.page.close();
    this.machine.remove();
    this.useMachine(options);
  }

  /** The same, at another address and with another browser, so that nothing stays. */
  async moveElsewhere(options) {
    await this.replaceMachine(options);
    await this.context.close();
    this.context = this.port = undefined;
  }

  async reload() {
    await this.page.reload();
    await this.item('repository').waitFor();
  }

  /** Leaves the workbench for an empty page of its server. Unlike a page that is closed, it then writes its storage. */
  async leave() {
    await this.page.goto(`${this.server.origin}/healthz`);
  }

  async stop() {
    await this.browser?.close();
    await this.server?.stop();
    this.machine.remove();
  }

  /** The settings in the `User` or the `Machine` file. */
  settingsOf(scope) {
    const file = path.join(this.profile, 'data', scope, 'settings.json');
    return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, 'utf8')) : {};
  }

  /** Edits the settings files as a user would. Machine settings are read from a file of their own. */
  configure(settings) {
    for (const scope of ['User', 'Machine'])
      write(path.join(this.profile, 'data', scope), {
        'settings.json': JSON.stringify({ ...this.settingsOf(scope), ...settings }),
      });
  }

  item(name) {
    return this.page.locator(`[id="${itemId(name)}"]`);
  }

  /** Null when the item is hidden. Waits ask for it again and again, and a locator would cost several times as much. */
  async itemText(name) {
    const text = await this.page.evaluate(`document.getElementById('${itemId(name)}')?.innerText`);
    return text === undefined ? null : tidy(text);
  }

  /** VS Code does not say when a new recursive watcher is live, so the first edit is repeated until an item shows it. */
  changeUntil(change, name, pattern) {
    return eventually(async () => {
      change();
      await eventually(async () => assert.match(String(await this.itemText(name)), pattern), 3000);
    }, 60_000);
  }

  /**
   * Gives what `use` makes of an item's tooltip. The built-in branch item can push the item aside while the pointer
   * waits, which shows a neighbour's tooltip or closes this one, so the pointer is then moved onto the item again.
   */
  withTooltip(name, use) {
    const hover = this.page.locator('.workbench-hover');
    return eventually(async () => {
      await this.page.mouse.move(600, 300);
      await this.page.keyboard.press('Escape');
      await hover.waitFor({ state: 'hidden', ...ONE_TRY });
      await this.item(name).hover(ONE_TRY);
      await hover.waitFor(ONE_TRY);
      assert.ok(await this.item(name).evaluate((item) => item.matches(':hover')), 'The item moved away.');
      return use(hover);
    });
  }

  tooltipText(name) {
    return this.withTooltip(name, (tooltip) => tooltip.innerText(ONE_TRY));
  }

  clickInTooltip(name, selector) {
    return this.withTooltip(name, (tooltip) => tooltip.locator(selector).click(ONE_TRY));
  }

  /** A change of focus closes the quick input, so it is opened again until `label` has been picked. */
  quickOpen(text, label) {
    return eventually(async () => {
      // A webview that has focus can swallow the key.
      await this.page.evaluate('document.activeElement?.blur()');
      await this.page.keyboard.press('F1');
      await this.input().fill(text, ONE_TRY);
      await this.pick(label, ONE_TRY);
    }, 60_000);
  }

  command(title) {
    return this.quickOpen(`>${title}`, title);
  }

  async openFile(name) {
    await this.quickOpen(name, path.basename(name));
    await this.page.locator(`.tab.active[data-resource-name="${path.basename(name)}"]`).waitFor();
  }

  /** Types into the active text editor, again if it was not ready for the keys. */
  type(text) {
    const lines = this.page.locator('.editor-group-container.active .view-lines').last();
    return eventually(async () => {
      if (tidy(await lines.innerText()).includes(text.trim())) return;
      await this.page.locator('.editor-group-container.active .editor-instance').click(ONE_TRY);
      await this.page.keyboard.press('Control+Home');
      await this.page.keyboard.insertText(text);
      await lines.getByText(text.trim()).waitFor(ONE_TRY);
    });
  }

  /** A menu closes when the focus moves, and ignores a click just after it has opened, so this is tried until `opened` shows. */
  chooseFromMenu(target, label, opened) {
    return eventually(async () => {
      await this.page.keyboard.press('Escape');
      await target.click({ button: 'right', ...ONE_TRY });
      await this.page.getByRole('menuitem', { name: label }).click({ delay: 200, ...ONE_TRY });
      await opened.first().waitFor(ONE_TRY);
    }, 60_000);
  }

  input() {
    return this.page.locator('.quick-input-box input');
  }

  quickPickRows() {
    return this.page.locator('.quick-input-widget:visible .quick-input-list .monaco-list-row');
  }

  /**
   * Presses a key in the quick input until `reached` shows. A picture that a closing menu has handed the focus takes
   * it once more a moment later, also from a list that has opened since, so each press focuses the list's box first.
   */
  pressUntil(key, reached) {
    return eventually(async () => {
      if (!(await reached.isVisible())) await this.input().press(key, ONE_TRY);
      assert.ok(await reached.isVisible(), `${key} did not get there.`);
    });
  }

  pick(label, options = {}) {
    const name = this.page.locator('.label-name').getByText(label, { exact: true });
    return this.quickPickRows().filter({ has: name }).first().click(options);
  }

  /**
   * Types one of the machine's paths into the editor's own file dialog, and waits until the dialog lists its folder.
   * An Enter before that starts a second listing, and the dialog ignores every later Enter if that one is cancelled.
   */
  async typePath(file) {
    await this.quickPickRows().getByText('..', { exact: true }).waitFor();
    const folderPart = (text) => text.slice(0, text.lastIndexOf('/') + 1);
    const typed = this.machine.inside(file);
    const firstRows = await this.quickPickRows().allInnerTexts();
    const changesFolder =
      folderPart(await this.input().inputValue()) !== folderPart(typed) &&
      fs.existsSync(this.machine.outside(folderPart(file)));
    await eventually(async () => {
      if ((await this.input().inputValue()) !== typed) await this.input().fill(typed, ONE_TRY);
      if (changesFolder) assert.notDeepEqual(await this.quickPickRows().allInnerTexts(), firstRows);
    });
  }

  /** Answers the editor's own file dialog with one of the machine's paths. */
  async enterPath(file) {
    await this.typePath(file);
    await this.input().press('Enter');
    await this.page
      .locator('.quick-input-widget:visible', {
        has: this.page.locator('.label-name').getByText('..', { exact: true }),
      })
      .waitFor({ state: 'detached' });
  }

  /** The editor's file dialog drops a click while it lists a folder, so `label` is clicked until the button is gone. */
  async pressInFileDialog(label, { asking = '' } = {}) {
    const button = this.page
      .locator('.quick-input-widget:visible', { hasText: asking })
      .getByRole('button', { name: label });
    await button.waitFor();
    await eventually(async () => {
      if (await button.isVisible()) await button.click(ONE_TRY);
      await button.waitFor({ state: 'hidden', timeout: 2000 });
    });
  }

  /** Answers the box that asks with `title`. */
  async enter(title, text) {
    await this.page.locator('.quick-input-widget:visible', { hasText: title }).waitFor();
    await this.input().fill(text);
    await this.input().press('Enter');
  }

  /** The user goes to another window, and comes back. */
  async leaveAndReturn() {
    await this.page.evaluate("document.hasFocus = () => false; window.dispatchEvent(new Event('blur'))");
    await this.page.locator('.titlebar.inactive').waitFor({ state: 'attached' });
    await this.page.evaluate("delete document.hasFocus; window.dispatchEvent(new Event('focus'))");
  }

  /** Clicks a button of the modal dialog that says `text`. */
  answer(text, button) {
    return this.page
      .locator('.monaco-dialog-box', { hasText: text })
      .getByRole('button', { name: button, exact: true })
      .click();
  }

  notification(text) {
    return this.page.locator('.notification-list-item:visible', { hasText: text });
  }

  /** A toast hides by itself after a while, so the notification is looked for in their list. */
  findNotification(text) {
    return eventually(async () => {
      if (!(await this.page.locator('.notifications-center.visible').isVisible()))
        await this.page.locator('[id="status.notifications"]').click();
      const found = this.page
        .locator('.notifications-center .notification-list-item', { hasText: text })
        .first();
      await found.waitFor({ timeout: 2000 });
      return found;
    }, 45_000);
  }

  async press(text, button) {
    await (await this.findNotification(text)).getByRole('button', { name: button, exact: true }).click();
  }

  /** From now on, `alarms` gives the text of each notice, and of the environment item whenever it had a colour. */
  watchForAlarms() {
    return this.page.evaluate(`window.alarms = new Set();
      new MutationObserver(() => document
        .querySelectorAll('[id$="runContext.environment"].has-background-color, .notification-list-item')
        .forEach((element) => window.alarms.add(element.textContent))
      ).observe(document.body, { subtree: true, childList: true, attributes: true })`);
  }

  alarms() {
    return this.page.evaluate('[...window.alarms]');
  }

  clipboard() {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  pane(title) {
    // History is alone in its tab of the bottom panel, so it has no header.
    if (title === 'History')
      return this.page.locator('[id="workbench.view.extension.runContextHistory"] .pane');
    return this.page
      .locator('.sidebar .pane')
      .filter({ has: this.page.locator('.pane-header .title', { hasText: title }) });
  }

  openSidebar() {
    return eventually(async () => {
      if (!(await this.pane('Capabilities').isVisible()))
        await this.page.locator('.activitybar li:has(a[aria-label^="Run Context"])').click();
      await this.pane('Capabilities').waitFor(ONE_TRY);
    });
  }

  async openHistory() {
    await this.command('History: Focus on History View');
    await this.pane('History').waitFor();
  }

  /** Drags the top of the bottom panel up, since a list draws only the rows that fit. */
  async enlargeBottomPanel() {
    const { x, y, width } = await this.page.locator('.part.panel').boundingBox();
    await this.page.mouse.move(x + width / 2, y);
    await this.page.mouse.down();
    await this.page.mouse.move(x + width / 2, 220, { steps: 4 });
    await this.page.mouse.up();
  }

  /** Collapses the other views, since a list draws only the rows that fit. */
  async showOnly(...titles) {
    if (titles.includes('History')) return this.openHistory().then(() => this.enlargeBottomPanel());
    await this.openSidebar();
    for (const title of ['Ephemeral Mode', 'At Risk', 'Capabilities']) {
      const header = this.pane(title).locator('.pane-header');
      const isAsWanted = async () =>
        (await header.getAttribute('aria-expanded')) === String(titles.includes(title));
      // A view that appears moves the headers, so a click can miss.
      await eventually(async () => {
        if (!(await isAsWanted())) await header.locator('.title').click(ONE_TRY);
        assert.ok(await isAsWanted(), `${title} did not open or close.`);
      });
    }
  }

  /** The accessible labels of a tree's rows, from the top. */
  rows(title) {
    return this.pane(title)
      .locator('.monaco-list-row')
      .evaluateAll((rows) =>
        rows.sort((a, b) => a.dataset.index - b.dataset.index).map((row) => row.getAttribute('aria-label')),
      );
  }

  /** A click is lost when its list or panel is redrawn under it, so it is made until `opened` shows. */
  clickUntil(target, opened) {
    return eventually(async () => {
      if (await opened.first().isVisible()) return;
      await target.click(ONE_TRY);
      await opened.first().waitFor(ONE_TRY);
    });
  }

  /** Clicks a row, or one of its buttons, at least once and until `opened` shows. */
  clickRow(label, opened, { title = 'At Risk', button = undefined } = {}) {
    const row = this.pane(title).locator(`.monaco-list-row[aria-label*="${label}"]`).first();
    return eventually(async () => {
      if (button) await row.hover(ONE_TRY);
      await (button ? row.getByRole('button', { name: button }) : row).click(ONE_TRY);
      await opened.first().waitFor(ONE_TRY);
    });
  }

  webview(index = 0) {
    return this.page.frameLocator(`iframe.webview >> nth=${index}`).frameLocator('#active-frame');
  }

  panel() {
    return this.webview().locator('body');
  }

  clickInPanel(text, opened) {
    return this.clickUntil(this.panel().getByText(text), opened);
  }

  async panelText() {
    return tidy(await this.panel().innerText(ONE_TRY));
  }

  async setTheme(theme) {
    const [name, kind] = THEMES[theme];
    this.configure({ 'workbench.colorTheme': name });
    await eventually(() => this.webview().locator(`body.${kind}`).waitFor(ONE_TRY));
  }
}
