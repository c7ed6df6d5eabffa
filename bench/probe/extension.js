// Times each turn of the extension host's event loop while Run Context refreshes every folder.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const vscode = require('vscode');

const ROUNDS = 15;
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function measure(action) {
  let [longest, last, running] = [0, performance.now(), true];
  const turn = () => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
    if (running) timer = setTimeout(turn, 0);
  };
  let timer = setTimeout(turn, 0);
  const start = performance.now();
  await action();
  const took = performance.now() - start;
  running = false;
  clearTimeout(timer);
  turn();
  return { took, longest };
}

exports.activate = () => {
  void (async () => {
    await sleep(10_000);
    const api = await vscode.extensions.getExtension('run-context.run-context').activate();
    api.onDidChange(() => undefined);
    const refresh = () => vscode.commands.executeCommand('runContext.refresh');
    const sample = async (action) => {
      await action();
      const rounds = [];
      for (let count = 0; count < ROUNDS; count++) {
        await sleep(1000);
        rounds.push(await measure(action));
      }
      return {
        longest: median(rounds.map(({ longest }) => longest)),
        refresh: median(rounds.map(({ took }) => took)),
      };
    };
    const withStatus = await sample(refresh);
    const idle = await sample(() => sleep(withStatus.refresh));
    await vscode.workspace
      .getConfiguration('runContext')
      .update('trackDirty', false, vscode.ConfigurationTarget.Global);
    const result = {
      ...withStatus,
      longestIdle: idle.longest,
      longestWithoutGit: (await sample(refresh)).longest,
    };
    fs.writeFileSync(path.join(os.homedir(), 'probe.json'), JSON.stringify(result));
  })();
};
