// What the machine itself shows. It can prove a path temporary, never safe.
import { isInside } from '../system/paths';
import { unescapePath } from './mounts';
import type { Question, Verdict } from './question';

/** Azure's agent writes this at the top of a virtual machine's temporary disk. */
const SCRATCH_DISK_MARKER = 'DATALOSS_WARNING_README.txt';

function lost(signal: string, sentence: string): Verdict {
  return { fate: 'lost', signal, confidence: 'observed', sentence };
}

function byMount({ layers, mount, event }: Question): Verdict | undefined {
  const lostIf = (holds: boolean, sentence: string) => (holds ? lost('mount', sentence) : undefined);
  const podDepth = layers.findIndex(({ venue }) => venue.isPod);
  // A service that runs people's work in pods stops it by deleting the pod.
  const stopDeletesPod = podDepth > 0;
  switch (mount?.kind) {
    case 'memory':
      return lost('mount', 'The folder is held in memory.');
    case 'job-private':
      return lost('mount', 'The folder is private to this job, and goes when the job ends.');
    case 'container-layer':
      return lostIf(
        event !== 'stop' || podDepth >= 0,
        'The folder is part of the container, and a new container starts without it.',
      );
    case 'empty-dir':
      return lostIf(
        event !== 'stop' || stopDeletesPod,
        'The folder is an emptyDir, which goes with the pod.',
      );
    case 'anonymous-volume':
      return lostIf(
        event !== 'stop',
        'The folder is an anonymous volume, which a new container does not get back.',
      );
    default:
      return undefined;
  }
}

/** The top folder of the disk that holds the path, ending in a separator. */
function topOfDisk({ facts, path, mount, line }: Question): string | undefined {
  if (facts.platform === 'win32') return /^[a-z]:\\/i.exec(path)?.[0];
  // A FUSE mount is no disk of the machine, and looking for a file on a dead one never returns.
  const isDataDisk = line && mount?.kind === 'disk' && line.point !== '/' && !/^fuse(\.|$)/.test(line.type);
  return isDataDisk ? `${unescapePath(line.point)}/` : undefined;
}

function byScratchDisk(question: Question): Verdict | undefined {
  const top = topOfDisk(question);
  return top && question.facts.exists(top + SCRATCH_DISK_MARKER)
    ? lost(SCRATCH_DISK_MARKER, "The folder is on the machine's temporary disk, which a stop can wipe.")
    : undefined;
}

function byBootCleanUp({ facts, path, line, event }: Question): Verdict | undefined {
  const point = unescapePath(line?.point ?? '/');
  // The clean-up does not enter a mount below the folder that it empties.
  const empties = (folder: string) => isInside(folder, path, 'linux') && isInside(point, folder, 'linux');
  return event === 'stop' && facts.emptiedAtBoot.some(empties)
    ? lost('tmpfiles.d', 'The system empties this folder each time it starts.')
    : undefined;
}

export function bySignOfLoss(question: Question): Verdict | undefined {
  return byMount(question) ?? byScratchDisk(question) ?? byBootCleanUp(question);
}
