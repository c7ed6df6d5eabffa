import { COPY_FIELD_COMMAND, type ItemText } from '../../present/repository-item';
import { vscode } from '../vscode';

/** A status bar item that redraws only when its text changes. */
export class StatusItem implements vscode.Disposable {
  private readonly item: vscode.StatusBarItem;
  private drawn = 'null';

  constructor(
    id: string,
    name: string,
    private readonly command: string,
    priority: number,
  ) {
    this.item = vscode.window.createStatusBarItem(id, vscode.StatusBarAlignment.Left, priority);
    this.item.name = name;
  }

  draw(content: ItemText | null): void {
    const key = JSON.stringify(content);
    if (key === this.drawn) return;
    this.drawn = key;
    if (!content) return this.item.hide();
    const tooltip = new vscode.MarkdownString(content.tooltip, true);
    tooltip.isTrusted = { enabledCommands: [COPY_FIELD_COMMAND] };
    this.item.text = content.text;
    this.item.command = content.command ?? this.command;
    this.item.tooltip = tooltip;
    this.item.accessibilityInformation = { label: content.spoken, role: 'button' };
    this.item.backgroundColor =
      content.colour && new vscode.ThemeColor(`statusBarItem.${content.colour}Background`);
    this.item.show();
  }

  dispose(): void {
    this.item.dispose();
  }
}
