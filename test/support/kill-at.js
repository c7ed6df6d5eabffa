// Loaded into the command, this kills it at a moment that a random kill would seldom hit.
const fs = require('node:fs');
const { gunzipSync } = require('node:zlib');

const { KILL_AT, KILL_IN } = process.env;
const isBase = (file) =>
  file.endsWith('.piece') && /^description\.json\t/m.test(gunzipSync(fs.readFileSync(file)).toString());
const [call, isTheMoment] = {
  'a new base': ['rename', (_, to) => to.startsWith(KILL_IN) && isBase(to)],
  pruning: ['rm', (file) => file.startsWith(KILL_IN) && file.endsWith('.copy')],
}[KILL_AT];

const real = fs.promises[call];
fs.promises[call] = async (...args) => {
  await real(...args);
  if (isTheMoment(...args)) process.kill(process.pid, 'SIGKILL');
};
