import { chromium as playwright } from 'playwright-core';
import { CHROMIUM_ARGS } from '../../scripts/lib/code-server';
import { chromium, onPath } from '../../scripts/lib/tools';

/** Settings that keep the editor's own prompts and animations out of a test's way. */
export const QUIET_SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'chat.disableAIFeatures': true,
  'editor.cursorBlinking': 'solid',
  'files.autoSave': 'off',
  'remote.autoForwardPorts': false,
  'security.workspace.trust.startupPrompt': 'never',
  'git.openRepositoryInParentFolders': 'never',
};

/** The headless shell starts with less work, but has no pop-up blocker. Playwright switches that off unless it is told not to. */
export async function launchBrowser({ blockPopUps = false } = {}) {
  const whole = await chromium();
  return playwright.launch({
    executablePath: blockPopUps ? whole : (onPath('chromium-headless-shell') ?? whole),
    args: [...CHROMIUM_ARGS, '--disable-gpu'],
    ignoreDefaultArgs: blockPopUps ? ['--disable-popup-blocking'] : [],
  });
}
