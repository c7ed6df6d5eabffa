import fs from 'node:fs';
import { withRescue } from '../../src/rescue/restore/open';
import { restoreRescue } from '../../src/rescue/restore/restore';
import { scratch } from './environment';
import { optionsFor } from './rescue';

export const opened = (file, use) =>
  withRescue({ read: () => fs.createReadStream(file), near: scratch() }, use);
export const restoreInto = (into, file, request = {}) =>
  opened(file, (rescue) => restoreRescue(rescue, { into: [into], options: optionsFor(into), ...request }));
