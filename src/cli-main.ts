import { main } from './cli/main';
import { directOutput } from './cli/output';

const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => interrupt.abort());

const io = { env: process.env, stdout: directOutput(1), stderr: directOutput(2), signal: interrupt.signal };
void main(process.argv.slice(2), io).then((code) => {
  process.exitCode = code;
  // Direct output is written by now, so an orderly shutdown would only cost time.
  if (!io.stdout.isTTY && !io.stderr.isTTY) process.exit();
});
