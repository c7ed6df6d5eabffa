import { atRiskSummary, countAtRisk } from '../../present/at-risk';
import { copiesText } from '../../present/headline';
import type { Scene } from '../../present/scene';
import { vscode } from '../vscode';
import type { WindowState } from '../window/window-state';
import { rootNodes, type Node } from './at-risk-nodes';

export function registerAtRiskView(state: WindowState): vscode.Disposable {
  const changed = new vscode.EventEmitter<void>();
  const view = vscode.window.createTreeView<Node>('runContext.atRisk', {
    treeDataProvider: {
      onDidChangeTreeData: changed.event,
      getTreeItem: ({ item }) => item,
      getChildren: (node) => (node ? node.children?.() : rootNodes(state)),
    },
  });
  let drawn: unknown[] = [];
  const draw = (scene: Scene) => {
    const { exposure, monitor } = state.atRisk;
    const { place, copies } = scene;
    const standing = {
      unsaved: state.unsaved.length,
      isPending: monitor?.isPending,
      uncopied: copies?.uncopied,
    };
    // The view can be five rows high, so a long path gives only its end here.
    const brief = copies && { ...copies, label: copies.label.replace(/^.{8,}?(?=[\\/].{6,20}$)/, '…') };
    view.message = exposure
      ? [atRiskSummary(exposure, place, standing), copiesText({ copies: brief })].filter(Boolean).join(' ')
      : 'Checking…';
    // In the title, the word moves no row while it comes and goes.
    view.description = monitor?.isPending ? 'checking…' : undefined;
    const count = countAtRisk(scene);
    view.badge = count > 0 ? { value: count, tooltip: `${count} at risk` } : undefined;

    const sources = [
      exposure,
      state.unsaved.map(({ name }) => name).join('\n'),
      copies?.state,
      copies?.copiedAt,
    ];
    if (sources.some((source, index) => source !== drawn[index])) changed.fire();
    drawn = sources;
  };
  return vscode.Disposable.from(
    view,
    changed,
    state.onDidChange(draw),
    view.onDidChangeVisibility(({ visible }) => state.setListVisible(visible)),
  );
}
