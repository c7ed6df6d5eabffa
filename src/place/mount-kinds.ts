// Tells from a line of the mount table what kind of storage it is.

export interface MountLine {
  id: string;
  parent: string;
  /** The path inside the source, still escaped. */
  root: string;
  point: string;
  options: string;
  type: string;
  source: string;
  superOptions: string;
}

export const MOUNT_NAMES = {
  memory: 'memory',
  'container-layer': "the container's own layer",
  'empty-dir': 'a Kubernetes emptyDir',
  'job-private': "the job's private folder",
  'anonymous-volume': 'an anonymous volume',
  'named-volume': 'a named volume',
  bind: 'a bind mount',
  'windows-drive': 'a Windows drive',
  network: 'network storage',
  disk: 'a disk',
  other: 'a file system that says nothing of what it keeps',
};

export type MountKind = keyof typeof MOUNT_NAMES;

const NETWORK_TYPE =
  /^(nfs4?|cifs|smb3|lustre|gpfs|beegfs|ceph|fuse\.(ceph|ceph-fuse|glusterfs|sshfs|drive|gcsfuse|s3fs))$/;

/** Slurm binds a job's private folders from `<job id>/.<job id>`, or from a folder in it. */
const JOB_PRIVATE_ROOT = /\/(\d+)\/\.\1(\/|$)/;

/** Storage drivers other than overlay name a container's root after its id. */
const CONTAINER_ID_AT_END = /[/-][0-9a-f]{64}$/;

export function isMemory({ type }: MountLine): boolean {
  return type === 'tmpfs' || type === 'ramfs';
}

/** The folder that takes an overlay's writes, still escaped. */
export function upperFolderOf({ type, superOptions }: MountLine): string | undefined {
  return type === 'overlay' ? /(?:^|,)upperdir=([^,]*)/.exec(superOptions)?.[1] : undefined;
}

function isWindowsDrive({ type, point, source, superOptions }: MountLine): boolean {
  if (type === 'virtiofs') return source.startsWith('drvfs') || /^\/mnt\/[a-z]$/.test(point);
  return type === 'drvfs' || (type === '9p' && superOptions.includes('aname=drvfs'));
}

function isContainerRoot({ point, root, source, type }: MountLine, inPod: () => boolean): boolean {
  if (point !== '/') return false;
  // containerd numbers its snapshots, so only the pod around it tells such a root from a host's.
  return (
    [root, source].some((name) => CONTAINER_ID_AT_END.test(name)) ||
    (['btrfs', 'zfs'].includes(type) && inPod())
  );
}

export function kindOf(line: MountLine, inPod: () => boolean): MountKind {
  const { root, point, type, source, superOptions } = line;
  if (isMemory(line)) return 'memory';
  // A composefs host has an overlay too, but with no upper folder.
  if (type === 'overlay') return upperFolderOf(line) === undefined ? 'other' : 'container-layer';
  if (type === 'fuse.fuse-overlayfs' || isContainerRoot(line, inPod)) return 'container-layer';
  if (root.includes('kubernetes.io~empty-dir')) return 'empty-dir';
  if (JOB_PRIVATE_ROOT.test(root)) return 'job-private';
  const volume = /\/volumes\/([^/]+)\/_data(\/|$)/.exec(root)?.[1];
  if (volume) return /^[0-9a-f]{64}$/.test(volume) ? 'anonymous-volume' : 'named-volume';
  if (isWindowsDrive(line)) return 'windows-drive';
  // A BeeGFS that is made on demand may last no longer than the job that asked for it.
  if (type === '9p' || source === 'beegfs_ondemand') return 'other';
  // Mountpoint for S3 gives no subtype, and names itself as the source.
  if (NETWORK_TYPE.test(type) || source === 'mountpoint-s3') return 'network';
  if (type === 'fakeowner' || type === 'fuse.grpcfuse' || type === 'virtiofs') return 'bind';
  // A btrfs subvolume has a root of its own without being a bind, and so can a container's own root.
  const subvolume = /(?:^|,)subvol=([^,]*)/.exec(superOptions)?.[1];
  return root === '/' || root === subvolume || point === '/' ? 'disk' : 'bind';
}
