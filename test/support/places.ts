// The made-up places that the UI tests and the screenshots share.
import fs from 'node:fs';
import path from 'node:path';
import { git } from './git';

export const TOKEN = 'NOT-A-REAL-TOKEN';

/** A clone with everything pushed. Its remote reads as a hosted one, and pushes go to a local bare one. */
export function project(machine, folder, files = {}) {
  const cloned = git.cloned({
    'README.md': '# Widget\n',
    'src/index.js': 'export const answer = 42;\n',
    '.gitignore': '.env\n',
    ...files,
  });
  const repo = machine.outside(folder);
  fs.mkdirSync(path.dirname(repo), { recursive: true });
  fs.cpSync(cloned.repo, repo, { recursive: true });
  git.run(
    repo,
    'remote',
    'set-url',
    'origin',
    `https://ci:${TOKEN}@git.example.com/acme/${path.basename(folder)}.git`,
  );
  git.run(repo, 'remote', 'set-url', '--push', 'origin', cloned.remote);
  return { repo, remote: cloned.remote, query: { folder: machine.inside(folder) } };
}

const inMinutes = (minutes) => String(Math.floor(Date.now() / 1000) + minutes * 60);

/** A second clone of the same project, on a machine that may be another. */
export function cloneAgain(machine, folder, { remote }) {
  const repo = machine.outside(folder);
  git.run(remote, 'clone', '-q', remote, repo);
  git.run(repo, 'remote', 'set-url', 'origin', 'https://git.example.com/acme/widget.git');
  git.run(repo, 'remote', 'set-url', '--push', 'origin', remote);
  return { repo, remote, query: { folder: machine.inside(folder) } };
}

export const PLACES = {
  laptop: () => ({ folder: '/home/dev/widget' }),
  codespace: () => ({
    folder: '/workspaces/widget',
    container: true,
    env: { CODESPACES: 'true' },
    files: { '.dockerenv': '' },
    bound: ['/workspaces', '/tmp'],
  }),
  devcontainer: () => ({
    folder: '/workspaces/widget',
    container: true,
    env: { REMOTE_CONTAINERS: 'true' },
    files: { '.dockerenv': '' },
  }),
  ci: () => ({
    folder: '/home/dev/widget',
    env: {
      CI: 'true',
      GITHUB_ACTIONS: 'true',
      RUNNER_ENVIRONMENT: 'github-hosted',
      GITHUB_REF: 'refs/pull/7/merge',
      GITHUB_HEAD_REF: 'topic',
    },
  }),
  sandbox: () => ({ folder: '/home/dev/widget', env: { CLAUDE_CODE_REMOTE: 'true' } }),
  slurm: () => ({ folder: '/home/dev/widget', env: { SLURM_JOB_ID: '7', SLURM_JOB_END_TIME: inMinutes(9) } }),
};
