import { packageBinary } from './lib/binary';
import { script } from './lib/tools';

script(async () => console.log(`Packaged: ${await packageBinary()}`));
