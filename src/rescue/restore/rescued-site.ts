import type { Bytes } from '../../system/bytes';
import type { ManifestRepository } from '../manifest';
import type { UnpackedFile } from './unpack';

export interface NamedCommit {
  id: string;
  name: Bytes;
}

export interface BundleHeader {
  prerequisites: string[];
  tips: NamedCommit[];
}

/** One checkout or plain folder of a rescue. */
export interface RescuedSite {
  entry: ManifestRepository;
  /** By name, such as `commits.bundle`. */
  parts: Map<string, UnpackedFile>;
  /** The plain copies, by their path in the site. */
  files: Map<Bytes, UnpackedFile>;
  lfsObjects: UnpackedFile[];
  refs: NamedCommit[];
  bundle: BundleHeader;
}
