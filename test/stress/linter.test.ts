// The linter keeps imports running one way, and processes in one file.
import assert from 'node:assert/strict';
import { ESLint } from 'eslint';
import typescript from 'typescript-eslint';
import { PROJECT } from '../../scripts/lib/tools';

describe('the linter', () => {
  // These rules need no types, which take most of the linter's time to load.
  const linter = new ESLint({ cwd: PROJECT, overrideConfig: typescript.configs.disableTypeChecked });
  const REFUSED = [
    ['src/editor/api.ts', "export { spawn } from 'child_process';"],
    ['src/extension.ts', "export { spawn } from 'node:child_process';"],
    ['src/rescue/rescue.ts', "export { spawn } from 'node:child_process';"],
    ['src/safety/copying/copier.ts', "export { window } from 'vscode';"],
    ['src/git/head.ts', "export { scanAtRisk } from '../at-risk/scan';"],
    ['src/git/head.ts', "void import('../at-risk/scan');"],
  ];
  it('refuses a circle of imports, unless one of them is of types alone', async () => {
    const circles = async (code) => {
      const [{ messages }] = await linter.lintText(code, {
        filePath: 'src/system/fault.ts',
      });
      return messages.filter(({ ruleId }) => ruleId === 'import-x/no-cycle').length;
    };
    assert.equal(await circles("import { isInside } from './paths'; void isInside;"), 1);
    assert.equal(await circles("import type { isInside } from './paths';"), 0);
  });

  for (const [filePath, code] of REFUSED) {
    it(`refuses ${code} in ${filePath}`, async () => {
      const [{ messages }] = await linter.lintText(code, { filePath });
      assert.match(messages.map(({ ruleId }) => ruleId).join(), /no-restricted-(imports|syntax)/);
    });
  }
});
