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

/** Limits a restore to some of a site's files. It never refuses: a file that it may not replace gets the old one beside it. */
export interface SitePart {
  /** The paths to look at, besides those that differ between the commits where HEAD moves. */
  paths: readonly Bytes[];
  /** Whether the file at one of those may be touched. The index follows HEAD in any case. */
  wants: (path: Bytes) => boolean;
  /** The files that hold later work, though a commit has them. */
  keeps: ReadonlySet<Bytes>;
  /** Whether a file that only the superseded copy has may go with no other in its place. */
  mayRemove: (path: Bytes) => boolean;
  /** Nothing is staged or unstaged. */
  keepsIndex: boolean;
  /** A merge that is under way goes on, and none is begun. */
  keepsMerge: boolean;
  movesHead: boolean;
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
  /** Unset for a restore of all of it. */
  part?: SitePart;
}
