import type { Fate, Lifetime, StorageEvent } from '../../snapshot';
import type { MountKind } from '../mount-kinds';

/** The words for each event: a column's head, and a short clause that completes "when …" and "until …". */
export const EVENTS = {
  stop: { label: 'Stop', clause: 'it stops' },
  rebuild: { label: 'Rebuild', clause: 'it is rebuilt' },
  delete: { label: 'Delete', clause: 'it is deleted' },
  sessionEnd: { label: 'Session end', clause: 'the session ends' },
  newSession: { label: 'New session', clause: 'a session starts' },
  taskEnd: { label: 'Task end', clause: 'the task ends' },
  newTask: { label: 'New task', clause: 'a task starts' },
  jobEnd: { label: 'Job end', clause: 'the job ends' },
  nextJob: { label: 'Next job', clause: 'a new job starts' },
  runtimeEnd: { label: 'Runtime end', clause: 'the runtime ends' },
  newRuntime: { label: 'New runtime', clause: 'it is replaced' },
  newLaunch: { label: 'New launch', clause: 'it is relaunched' },
  newSandbox: { label: 'New sandbox', clause: 'it is replaced' },
  newContainer: { label: 'New container', clause: 'it is replaced' },
  newImage: { label: 'New image', clause: 'it is replaced' },
  newPod: { label: 'New pod', clause: 'it is replaced' },
  serverStop: { label: 'Server stop', clause: 'the server stops' },
  restart: { label: 'Restart', clause: 'it restarts' },
  shutdown: { label: 'Shutdown', clause: 'it shuts down' },
  timeout: { label: 'Timeout', clause: 'it times out' },
  hibernation: { label: 'Hibernation', clause: 'it hibernates' },
  update: { label: 'Update', clause: 'it is updated' },
  recreate: { label: 'Recreate', clause: 'it is recreated' },
  reset: { label: 'Reset', clause: 'it is reset' },
  terminate: { label: 'Terminate', clause: 'it is terminated' },
  destroy: { label: 'Destroy', clause: 'it is destroyed' },
  kill: { label: 'Kill', clause: 'it is killed' },
  cleanUp: { label: 'Clean-up', clause: 'it is cleaned up' },
  unregister: { label: 'Unregister', clause: 'it is removed' },
};

/** Every part that is given must hold. */
export interface Marker {
  /** On by the marker rule, or equal to `equals`. */
  variable?: string;
  equals?: string;
  /** A second variable that must be on. */
  with?: string;
  file?: string;
  /** A second file that must exist. */
  withFile?: string;
  remoteName?: string;
  appHost?: string;
  check?: 'ci-provider' | 'desktop-window' | 'pod-mount' | 'web-container';
  secondHand?: true;
}

/** The folder that a variable names. */
export interface VariableFolder {
  variable: string;
  /** The variable with the job's number. A folder whose path lacks that number is not the scheduler's. */
  namedAfter?: string;
}

/** What happens to a folder. For each event, the first rule that applies and names it decides. */
export interface Rule extends Partial<Record<StorageEvent, Fate>> {
  /** An absolute path, or the user's `home`, or the `workspace`. Everywhere when left out. */
  under?: string;
  underVariable?: VariableFolder;
  on?: MountKind[];
  /** Whole segments of the host's path that the mount is bound from. */
  boundFrom?: string;
  when?: Marker;
  why: string;
  secondHand?: true;
}

export interface Venue {
  id: string;
  name: string;
  /** For the status bar. A venue that is only a way to connect has none. */
  label?: string;
  /** Any one is enough. When the first variable is set to off, none counts. */
  markers: Marker[];
  /** Files, or ids of venues found before it, that show a look-alike. */
  unless?: string[];
  /** It throws its whole disk away, so its marker is a reason for ephemeral mode. */
  disposable?: true;
  lifetime?: Exclude<Lifetime, 'persistent'>;
  /** It behaves as a plain machine where no rule says otherwise. */
  plain?: true;
  /** It stays until its owner deletes it, even while it runs a CI job. */
  lastsUntilDeleted?: true;
  /** A restart gives a new container, so the container's own layer does not outlast it. */
  isPod?: true;
  events?: Partial<Record<StorageEvent, keyof typeof EVENTS>>;
  rules: Rule[];
  /** What ends it, in the few words that a row has room for. `defaults` has the figures. */
  ends?: string;
  defaults?: string;
  /** Where the facts come from: a URL, or `owner/repository: path` on GitHub. */
  sources: string[];
}

export const ALL_LOST = { stop: 'lost', rebuild: 'lost', delete: 'lost' } as const;
export const ALL_KEPT = { stop: 'kept', rebuild: 'kept', delete: 'kept' } as const;
export const ALL_UNKNOWN = { stop: 'unknown', rebuild: 'unknown', delete: 'unknown' } as const;

export const JOB_EVENTS = { stop: 'jobEnd', rebuild: 'nextJob' } as const;

export function sourceLink(source: string): string {
  return source.replace(/^([\w.-]+\/[\w.-]+): /, 'https://github.com/$1/blob/HEAD/');
}
