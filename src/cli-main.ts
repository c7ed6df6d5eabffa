import { main } from './cli/main';
import { directOutput } from './cli/output';

const interrupt = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, () => interrupt.abort());

const io = { env: process.env, stdout: directOutput(1), stderr: directOutput(2), signal: interrupt.signal };
// All output is written by now, so Node's orderly shutdown would only cost time.
void main(process.argv.slice(2), io).then((code) => process.exit(code));
