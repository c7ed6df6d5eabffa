import type { CopyFiles } from '../views/copy-files';
import type { Documents } from '../views/documents';
import type { WindowState } from '../window/window-state';
import type { Delivery } from './delivery';

/** What the actions work with. */
export interface Tools {
  state: WindowState;
  documents: Documents;
  delivery: Delivery;
  copyFiles: CopyFiles;
}
