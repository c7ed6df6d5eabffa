#!/usr/bin/env node
import { main } from './cli/main';

const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => interrupt.abort());
// A reader such as `head` may close the pipe early, which is no error of ours.
process.stdout.on('error', (error: NodeJS.ErrnoException) => process.exit(error.code === 'EPIPE' ? 0 : 1));

const { env, stdout, stderr } = process;
void main(process.argv.slice(2), { env, stdout, stderr, signal: interrupt.signal }).then((code) => {
  process.exitCode = code;
});
