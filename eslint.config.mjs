import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import { createNodeResolver, importX } from 'eslint-plugin-import-x';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** What each folder of src/ may import at run time, so that imports run one way. */
const MAY_IMPORT = {
  system: [],
  git: ['system'],
  identity: ['system', 'git'],
  place: ['system'],
  context: ['system', 'git', 'identity', 'place'],
  'at-risk': ['system', 'git', 'identity', 'place'],
  rescue: ['system', 'git', 'identity', 'place', 'at-risk'],
  safety: ['system', 'git', 'identity', 'place', 'at-risk', 'rescue'],
  present: ['system', 'place'],
  library: ['system', 'git', 'identity', 'place', 'context', 'at-risk', 'rescue', 'safety', 'present'],
  cli: ['system', 'git', 'identity', 'place', 'context', 'at-risk', 'rescue', 'safety', 'present', 'library'],
  editor: ['system', 'git', 'identity', 'place', 'context', 'at-risk', 'rescue', 'safety', 'present'],
};
const PROCESSES = ['child_process', 'node:child_process'];

function restrict(folders, modules) {
  const patterns = folders.map((folder) => ({ regex: `^(\\.\\.?/)+${folder}/`, allowTypeImports: true }));
  return {
    '@typescript-eslint/no-restricted-imports': ['error', { paths: modules, patterns }],
    // The rule above sees only static imports, so `import()` may name only a file in the same folder, or the cipher.
    'no-restricted-syntax': [
      'error',
      {
        selector: 'ImportExpression:not([source.value=/^(\\.\\W[\\w-]+|age-encryption)$/])',
        message: 'Use a static import, which the layer rules can check.',
      },
    ],
  };
}

const above = (folder) =>
  Object.keys(MAY_IMPORT).filter((other) => other !== folder && !MAY_IMPORT[folder].includes(other));

export default defineConfig(
  { ignores: ['dist', 'out', 'coverage'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  { files: ['{test,scripts,bench}/**/*.ts'], extends: [typescript.configs.recommended] },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
  {
    files: ['src/**/*.ts'],
    plugins: { 'import-x': importX },
    settings: {
      'import-x/extensions': ['.ts'],
      'import-x/resolver-next': [createNodeResolver({ extensions: ['.ts'] })],
    },
    // An import of types alone is gone at run time, and the rule passes over it.
    rules: { 'import-x/no-cycle': ['error', { ignoreExternal: true }] },
  },
  { files: ['src/*.ts'], rules: restrict(['editor'], ['vscode', ...PROCESSES]) },
  { files: ['src/extension.ts'], rules: restrict([], ['vscode', ...PROCESSES]) },
  ...Object.keys(MAY_IMPORT).map((folder) => ({
    files: [`src/${folder}/**`],
    rules: restrict(above(folder), ['vscode', ...PROCESSES]),
  })),
  { files: ['src/editor/vscode.ts'], rules: restrict(above('editor'), PROCESSES) },
  // The runner is the one file that starts processes.
  { files: ['src/git/runner.ts'], rules: restrict(above('git'), ['vscode']) },
);
