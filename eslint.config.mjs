import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

/** What each folder may not import at run time, so that imports run one way. */
const FORBIDDEN = {
  system: ['git', 'identity', 'environment', 'context', 'rescue', 'present', 'cli', 'editor'],
  git: ['identity', 'environment', 'context', 'rescue', 'present', 'cli', 'editor'],
  identity: ['environment', 'context', 'rescue', 'present', 'cli', 'editor'],
  environment: ['git', 'identity', 'context', 'rescue', 'present', 'cli', 'editor'],
  context: ['rescue', 'present', 'cli', 'editor'],
  rescue: ['environment', 'present', 'cli', 'editor'],
  present: ['git', 'identity', 'environment', 'context', 'rescue', 'cli', 'editor'],
  cli: ['editor'],
};

const restrict = (folders) => ({
  '@typescript-eslint/no-restricted-imports': [
    'error',
    {
      paths: ['vscode', 'node:child_process'],
      patterns: folders.map((folder) => ({ regex: `^(\\.\\.?/)+${folder}/`, allowTypeImports: true })),
    },
  ],
});

export default defineConfig(
  { ignores: ['dist', 'out', 'coverage'] },
  js.configs.recommended,
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  { files: ['**/*.{js,mjs}'], languageOptions: { globals: globals.node } },
  { files: ['test/**'], languageOptions: { globals: globals.mocha } },
  {
    files: ['src/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    // `import * as vscode` would copy the whole API object in each file, at activation.
    rules: { '@typescript-eslint/no-require-imports': ['error', { allowAsImport: true }] },
  },
  { files: ['src/*.ts'], ignores: ['src/extension.ts'], rules: restrict(['editor']) },
  ...Object.entries(FORBIDDEN).map(([folder, forbidden]) => ({
    files: [`src/${folder}/**`],
    // The one file that starts processes.
    ignores: ['src/git/runner.ts'],
    rules: restrict(forbidden),
  })),
);
