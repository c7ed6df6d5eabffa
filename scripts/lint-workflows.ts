import { PINS, condaProgram, run, script } from './lib/tools';

const WORKFLOWS = ['checks', 'release'].map((name) => `.github/workflows/${name}.yml`);

script(() => run(condaProgram('actionlint', PINS.actionlint), WORKFLOWS));
