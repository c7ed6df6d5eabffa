// The command as one file that needs no Node: a copy of this Node, with the script put into it.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { inject } from 'postject';
import { bundle } from './build';
import { PROJECT, run } from './tools';

/** Node looks for this text in itself to learn that it holds a script. */
const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

function scriptBlob() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'run-context-binary-'));
  try {
    bundle(['src/cli.ts'], folder, { minify: true });
    const config = { main: 'cli.js', output: 'cli.blob', disableExperimentalSEAWarning: true };
    fs.writeFileSync(path.join(folder, 'sea.json'), JSON.stringify(config));
    run(process.execPath, ['--experimental-sea-config', 'sea.json'], { cwd: folder });
    return fs.readFileSync(path.join(folder, config.output));
  } finally {
    fs.rmSync(folder, { recursive: true, force: true });
  }
}

/** Resolves to the file, which is named for the platform that it is built on. */
export async function packageBinary(folder = PROJECT) {
  const { platform, arch, execPath } = process;
  const file = path.join(folder, `run-context-${platform}-${arch}${path.extname(execPath)}`);
  fs.rmSync(file, { force: true });
  fs.copyFileSync(execPath, file);
  fs.chmodSync(file, 0o755);
  // macOS runs no program whose signature does not match it.
  if (platform === 'darwin') run('codesign', ['--remove-signature', file]);
  await inject(file, 'NODE_SEA_BLOB', scriptBlob(), { sentinelFuse: FUSE, machoSegmentName: 'NODE_SEA' });
  if (platform === 'darwin') run('codesign', ['--sign', '-', file]);
  return file;
}
