// Builds dist/. With --debug the scripts stay readable and get source maps.
// The options are in scripts/lib/build.ts, which the tests and the packaging share.
import { require } from 'tsx/cjs/api';

const { build } = require('./scripts/lib/build.ts', import.meta.url);
await build({ debug: process.argv.includes('--debug') });
