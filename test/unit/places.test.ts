// Places whose verdicts are easy to get wrong, each held against what its maker says.
import assert from 'node:assert/strict';
import path from 'node:path';
import fc from 'fast-check';
import { parseMountTable } from '../../src/place/mounts';
import { readLimit } from '../../src/place/resources';
import { readEmptiedAtBoot } from '../../src/place/tmpfiles';
import { scratch, write } from '../support/environment';
import { DISK, LAYER, grid, judge, letters, mount, placeOf, snapshotOf } from '../support/facts';

const on = (...names: string[]) => ({ env: Object.fromEntries(names.map((name) => [name, 'true'])) });
const remote = (remoteName?: string) => ({ editor: { appHost: 'desktop', remoteName } });
const bind = (point: string, root = '/home/alice/src') => mount(point, 'ext4', { root });
const volume = (point: string, name = 'data') => bind(point, `/var/lib/docker/volumes/${name}/_data`);
const emptyDir = (point: string) => bind(point, '/pods/1/volumes/kubernetes.io~empty-dir/w');
const overlay = (upper: string) =>
  mount('/', 'overlay', { superOptions: `rw,lowerdir=/l,upperdir=${upper}` });
const from = (source: string, line: string) => line.replace(' source ', ` ${source} `);

const ID = 'c9'.repeat(32);
const POD_HOSTS = bind('/etc/hosts', '/var/lib/kubelet/pods/1-2/etc-hosts');
const DOCKER = { files: ['/.dockerenv'] };
const CONTAINER = { ...DOCKER, mounts: [LAYER, bind('/w')], workspace: '/w' };
const LAPTOP = remote();
const RUN_IN_MEMORY = mount('/run', 'tmpfs');
const SHARED_HOME = [DISK, mount('/home', 'nfs4')];
const RUNPOD = { ...on('RUNPOD_POD_ID'), mounts: [LAYER, volume('/workspace')], workspace: '/workspace/w' };
const CHE = { ...on('DEVWORKSPACE_ID'), workspace: '/projects/w' };
const COLAB = { ...on('COLAB_RELEASE_TAG'), workspace: '/content/drive/MyDrive/w' };
const SAGEMAKER_METADATA = '/opt/ml/metadata/resource-metadata.json';
const AZURE = { files: ['/mnt/DATALOSS_WARNING_README.txt'], workspace: '/mnt/w' };
const BOOT_CLEANS_TMP = { emptiedAtBoot: ['/tmp'], workspace: '/tmp/w' };

const job = (env: Record<string, string>, temp: string) => ({
  env: { TMPDIR: temp, ...env },
  temp,
  mounts: [...SHARED_HOME, mount('/scratch', 'lustre')],
});
const wsl = (drive: string) => ({ ...remote('wsl'), workspace: '/mnt/c/w', mounts: [DISK, drive] });

/** The facts; the grid for workspace, home and temp; the venues, where they are in doubt. */
type Rows = Record<string, [facts: object, grid: string, venues?: string]>;

const CONTAINERS: Rows = {
  'a dev container that the editor made': [{ ...CONTAINER, ...remote('dev-container') }, 'kkk kll kll'],
  'an attached container': [
    { ...CONTAINER, ...on('REMOTE_CONTAINERS'), ...remote('attached-container') },
    'kuu ull ull',
  ],
  'an image with DEVCONTAINER': [{ ...CONTAINER, ...on('DEVCONTAINER') }, 'kuu ull ull'],
  "a dev container's marker in a pod": [
    { ...CONTAINER, ...remote('dev-container'), mounts: [...CONTAINER.mounts, POD_HOSTS] },
    'uuu lll lll',
    'kubernetes devcontainer docker',
  ],
  'a root on btrfs': [
    { ...DOCKER, mounts: [mount('/', 'btrfs', { root: `/@/var/lib/docker/btrfs/subvolumes/${ID}` })] },
    'ull ull ull',
  ],
  'a root on zfs': [{ ...DOCKER, mounts: [from(`tank/docker/${ID}`, mount('/', 'zfs'))] }, 'ull ull ull'],
  "a pod's root on zfs": [
    { mounts: [from('tank/containerd/41', mount('/', 'zfs')), POD_HOSTS] },
    'lll lll lll',
  ],
  "a host's root on zfs": [{ mounts: [from('rpool/ROOT/ubuntu', mount('/', 'zfs'))] }, 'kuu kuu uuu'],
  "an OSTree host's root": [
    { mounts: [mount('/', 'btrfs', { root: `/root/ostree/deploy/os/deploy/${ID}.0` })] },
    'kuu kuu uuu',
  ],
  "a container whose upper folder is under the host's /run": [
    { ...DOCKER, mounts: [overlay('/run/containers/storage/overlay/1/diff'), RUN_IN_MEMORY] },
    'ull ull ull',
  ],
};

const MACHINES: Rows = {
  'a workspace under /tmp': [{ ...LAPTOP, workspace: '/tmp/w' }, 'uuu kuu uuu'],
  'a workspace under /tmp in WSL': [{ ...remote('wsl'), workspace: '/tmp/w' }, 'uul kul uul'],
  'a workspace under /tmp on macOS': [
    { platform: 'darwin', mounts: null, workspace: '/private/tmp/w', temp: '/private/var/folders/x/T' },
    'uuu kuu uuu',
  ],
  'a TMPDIR that is the home folder': [{ ...LAPTOP, temp: '/home/dev' }, 'kuu kuu kuu'],
  '/tmp emptied at boot': [{ ...LAPTOP, ...BOOT_CLEANS_TMP }, 'luu kuu luu'],
  '/tmp emptied at boot in WSL': [{ ...remote('wsl'), ...BOOT_CLEANS_TMP }, 'lul kul lul'],
  'a mount below an emptied /tmp': [{ ...BOOT_CLEANS_TMP, mounts: [DISK, bind('/tmp/w')] }, 'uuu kuu luu'],
  "Azure's temporary disk": [{ ...AZURE, mounts: [DISK, mount('/mnt', 'ext4')] }, 'lll kuu uuu'],
  "a copy of Azure's warning on the main disk": [AZURE, 'kuu kuu uuu'],
  "Azure's temporary drive on Windows": [
    {
      platform: 'win32',
      mounts: null,
      workspace: 'D:\\w',
      home: 'C:\\Users\\dev',
      files: ['D:\\DATALOSS_WARNING_README.txt'],
    },
    'lll kuu uuu',
  ],
  'a live system': [{ mounts: [overlay('/run/overlayfs'), RUN_IN_MEMORY] }, 'lll lll lll'],
  'a live system with a lasting overlay': [
    { mounts: [overlay('/run/overlayfs'), RUN_IN_MEMORY, mount('/run/initramfs/overlayfs', 'ext4')] },
    'uuu uuu uuu',
  ],
  'a home on NFS': [{ mounts: SHARED_HOME }, 'kuu kuu uuu'],
  '/mnt/c in WSL 1': [wsl(mount('/mnt/c', 'drvfs')), 'kuk kul uul'],
  '/mnt/c over virtiofs': [wsl(mount('/mnt/c', 'virtiofs')), 'kuk kul uul'],
  'a Windows drive over virtiofs, mounted elsewhere': [
    { ...wsl(from('drvfsC0', mount('/c', 'virtiofs'))), workspace: '/c/w' },
    'kuk kul uul',
  ],
};

const JOBS: Rows = {
  PBS: [job({ PBS_JOBID: '71[2].head' }, '/var/tmp/pbs.71[2].head'), 'kku kku lll', 'pbs'],
  'PBS with a TMPDIR of its owner': [job({ PBS_JOBID: '71.head' }, '/scratch/dev'), 'kku kku uku'],
  'Grid Engine': [
    job({ SGE_JOB_SPOOL_DIR: '/spool', JOB_ID: '71' }, '/scratch/71.1.all.q'),
    'kku kku lll',
    'grid-engine',
  ],
  LSF: [job({ LSB_JOBID: '71' }, '/tmp/71.tmpdir'), 'kku kku uuu', 'lsf'],
  HTCondor: [
    { env: { _CONDOR_SCRATCH_DIR: '/execute/dir_9/' }, workspace: '/execute/dir_9' },
    'lll uuu uuu',
    'htcondor',
  ],
  'HTCondor with a relative folder': [{ env: { _CONDOR_SCRATCH_DIR: '.' } }, 'uuu uuu uuu'],
  ...Object.fromEntries(
    ['nfs', 'nfs4', 'lustre', 'gpfs', 'beegfs', 'ceph', 'fuse.gcsfuse'].map((type) => [
      `Slurm with a home on ${type}`,
      [{ ...on('SLURM_JOB_ID'), mounts: [DISK, mount('/home', type, { root: '/users' })] }, 'kku kku uuu'],
    ]),
  ),
  'Slurm with a home on mountpoint-s3': [
    { ...on('SLURM_JOB_ID'), mounts: [DISK, mount('/home', 'fuse').replace('source', 'mountpoint-s3')] },
    'kku kku uuu',
  ],
  'Slurm with BeeGFS on demand': [
    { ...on('SLURM_JOB_ID'), mounts: [DISK, from('beegfs_ondemand', mount('/home', 'beegfs'))] },
    'uuu uuu uuu',
  ],
  'Slurm with a private /tmp': [
    { ...on('SLURM_JOB_ID'), mounts: [...SHARED_HOME, bind('/tmp', '/slurm/71/.71')] },
    'kku kku lll',
  ],
  'Slurm with a private folder on shared storage': [
    { ...on('SLURM_JOB_ID'), workspace: '/w', mounts: [DISK, mount('/w', 'lustre', { root: '/71/.71/_w' })] },
    'lll uuu uuu',
  ],
  CircleCI: [on('CIRCLECI'), 'uuu uuu uuu', 'other-ci'],
  Jenkins: [on('JENKINS_URL', 'BUILD_ID'), 'uuu uuu uuu', 'other-ci'],
  'GitLab, which also sets CI': [on('GITLAB_CI', 'CI'), 'uuu uuu uuu', 'gitlab-ci'],
};

const SERVICES: Rows = {
  RunPod: [RUNPOD, 'kkl lll lll', 'runpod'],
  'RunPod over SSH': [{ ...RUNPOD, env: {}, files: ['/etc/rp_environment'] }, 'kkl lll lll', 'runpod'],
  'RunPod with a network volume': [{ ...RUNPOD, ...on('RUNPOD_POD_ID', 'RUNPOD_VOLUME_ID') }, 'kkk lll lll'],
  'RunPod with no volume': [{ ...RUNPOD, mounts: [LAYER] }, 'lll lll lll'],
  'RunPod with its volume elsewhere': [
    { ...RUNPOD, mounts: [LAYER, volume('/w')], workspace: '/w' },
    'uuu lll lll',
  ],
  'Vast.ai': [{ ...on('VAST_CONTAINERLABEL'), mounts: [LAYER] }, 'kll kll kll', 'vast'],
  'Vast.ai with a volume': [
    { ...on('VAST_CONTAINERLABEL'), mounts: [LAYER, volume('/w')], workspace: '/w' },
    'kuu kll kll',
  ],
  'a SageMaker notebook instance': [
    {
      files: [SAGEMAKER_METADATA, '/home/ec2-user/SageMaker'],
      home: '/home/ec2-user',
      workspace: '/home/ec2-user/SageMaker/w',
    },
    'kul lll lll',
    'sagemaker-notebook',
  ],
  'SageMaker Studio': [{ files: [SAGEMAKER_METADATA] }, 'uuu uuu uuu', 'sagemaker'],
  'a folder named SageMaker on another machine': [{ files: ['/home/ec2-user/SageMaker'] }, 'kuu kuu uuu', ''],
  "Coder's Docker template": [{ ...on('CODER'), mounts: [LAYER, volume('/home/dev')] }, 'kkl kkl lll'],
  'Che on a claim': [{ ...CHE, mounts: [LAYER, POD_HOSTS, bind('/projects')] }, 'kuu lll lll'],
  'Che on an emptyDir': [{ ...CHE, mounts: [LAYER, emptyDir('/projects')] }, 'lll ull ull'],
  "Colab's Drive": [{ ...COLAB, mounts: [LAYER, mount('/content/drive', 'fuse.drive')] }, 'kkk lll lll'],
  "Colab's Drive, mounted elsewhere": [
    { ...COLAB, mounts: [LAYER, mount('/gdrive', 'fuse.drive')], workspace: '/gdrive/w' },
    'kkk lll lll',
  ],
  "Colab's Drive folder, with no Drive mounted": [{ ...COLAB, mounts: [LAYER] }, 'lll lll lll'],
  Kaggle: [
    {
      ...on('KAGGLE_KERNEL_RUN_TYPE', 'COLAB_RELEASE_TAG'),
      mounts: [LAYER, mount('/kaggle/working', 'ext4')],
      workspace: '/kaggle/working',
    },
    'uuu lll lll',
    'kaggle',
  ],
  'a Modal Volume': [{ ...on('MODAL_IS_REMOTE'), workspace: '/__modal/volumes/vo-1/w' }, 'kkk lll lll'],
  "a codespace's repository bound elsewhere": [
    {
      ...on('CODESPACES'),
      mounts: [LAYER, bind('/app', '/codespacemount/workspace/widget')],
      workspace: '/app',
    },
    'kkl kll lll',
  ],
  "Copilot's sandbox": [on('COPILOT_AGENT_PROMPT'), 'lll lll lll', 'copilot-agent'],
};

for (const [group, rows] of Object.entries({
  containers: CONTAINERS,
  machines: MACHINES,
  jobs: JOBS,
  services: SERVICES,
})) {
  describe(`verdicts on ${group}`, () => {
    for (const [name, [row, fates, venues]] of Object.entries(rows)) {
      it(name, () => {
        const verdict = judge(row);
        assert.equal(grid(verdict), fates);
        if (venues !== undefined) assert.equal(verdict.venues.join(' '), venues);
        assert.doesNotMatch(JSON.stringify(snapshotOf(row)), /alice\/|tank\/|codespacemount|\/spool|c9c9/);
      });
    }
  });
}

describe('a place', () => {
  it('raises no alarm for an emptied temp folder alone', () => {
    assert.equal(placeOf({ emptiedAtBoot: ['/tmp'] }).worstLoss('/home/dev/widget'), null);
  });

  it('is known by markers that its maker confirms', () => {
    const remotes = ['dev-container', 'attached-container', 'codespaces', 'tunnel', 'ssh-remote', 'wsl'];
    const variables = ['CLAUDE_CODE_REMOTE', 'COPILOT_AGENT_PROMPT', 'GITHUB_ACTIONS', 'GITLAB_CI'];
    for (const row of [...remotes.map(remote), ...variables.map((name) => on(name))])
      assert.equal(judge(row).place.layers[0]?.secondHand, false, JSON.stringify(row));
  });

  it("is never safer with a dev container's marker than the pod around it says", () => {
    const points = ['/w', '/home', '/tmp', '/projects', '/workspaces'];
    const kinds = [bind, volume, emptyDir, (point: string) => volume(point, ID)].concat(
      ['ext4', 'nfs', 'tmpfs', 'drvfs', '9p'].map((type) => (point: string) => mount(point, type)),
    );
    const pods = fc.record({
      sign: fc.constantFrom(
        { variables: ['KUBERNETES_SERVICE_HOST'], files: [], lines: [] },
        { variables: [], files: ['/var/run/secrets/kubernetes.io/serviceaccount'], lines: [] },
        { variables: [], files: [], lines: [POD_HOSTS] },
      ),
      services: fc.subarray(['CODER', 'DEVWORKSPACE_ID', 'DEVPOD', 'JUPYTERHUB_USER', 'CI'], {
        maxLength: 1,
      }),
      root: fc.constantFrom(LAYER, DISK, mount('/', 'zfs')),
      lines: fc.array(
        fc.tuple(fc.constantFrom(...kinds), fc.constantFrom(...points)).map(([kind, point]) => kind(point)),
      ),
    });
    const markers = fc.record({
      variables: fc.subarray(['REMOTE_CONTAINERS', 'DEVCONTAINER']),
      remoteName: fc.constantFrom('dev-container', 'attached-container', 'ssh-remote'),
    });
    const property = fc.property(pods, markers, fc.constantFrom('/srv', ...points), (pod, marker, folder) => {
      const { sign, services, root, lines } = pod;
      const safety = (variables: string[], remoteName: string) => {
        const row = { ...on(...sign.variables, ...services, ...variables), ...remote(remoteName) };
        const place = placeOf({ ...row, files: sign.files, mounts: [root, ...sign.lines, ...lines] });
        return Array.from(letters(place.fateOf(`${folder}/a`)), (letter: string) => 'luk'.indexOf(letter));
      };
      const [alone, marked] = [safety([], 'ssh-remote'), safety(marker.variables, marker.remoteName)];
      return marked.every((rank, event) => rank <= Number(alone[event]));
    });
    fc.assert(property, { numRuns: 2000 });
  });
});

describe('the folders that tmpfiles.d empties', () => {
  const SYSTEMD = { 'run/systemd/system/unit': '' };
  const DEBIAN = { 'usr/lib/tmpfiles.d/tmp.conf': '# D /a\nD /tmp 1777 root root -\nq /var/tmp 1777\n' };
  const ROWS: Record<string, [Record<string, string>, string[]]> = {
    'are those with a D line': [
      { ...SYSTEMD, ...DEBIAN, 'etc/tmpfiles.d/x.conf': 'D! /cache/' },
      ['/tmp', '/cache'],
    ],
    'are none where systemd does not run': [DEBIAN, []],
    'follow a file in /etc that hides the default': [
      { ...SYSTEMD, ...DEBIAN, 'etc/tmpfiles.d/tmp.conf': '' },
      [],
    ],
    'follow the first line for a folder': [
      { ...SYSTEMD, ...DEBIAN, 'run/tmpfiles.d/a.conf': 'd /tmp 1777' },
      [],
    ],
    'pass over what is no config file': [
      { ...SYSTEMD, ...DEBIAN, 'etc/tmpfiles.d/a.conf/x': '', 'etc/tmpfiles.d/a.bak': 'D /old' },
      ['/tmp'],
    ],
  };
  for (const [name, [files, folders]] of Object.entries(ROWS))
    it(name, () => assert.deepEqual(readEmptiedAtBoot(write(scratch(), files)), folders));
});

describe("the memory limit, with the host's root mounted", () => {
  const ROWS: Record<string, [group: string, ownRoot: string, neighboursRoot: string, limit: number | null]> =
    {
      'is ours beside a neighbour': ['/docker/ours', '/docker/ours', '/docker/theirs', 512],
      'is ours in a cgroup namespace': ['/', '/', '/../theirs', 512],
      'is ours when another mount has the same root': ['/', '/', '/', 512],
      'is none when no mount holds our group': ['/docker/ours', '/docker/other', '/docker/theirs', null],
    };
  for (const [name, [group, ownRoot, neighboursRoot, limit]] of Object.entries(ROWS)) {
    it(name, () => {
      const files = { 'own/memory.max': '512', 'host/neighbour/memory.max': '8192' };
      const folder = write(scratch(), files).replaceAll(path.sep, '/');
      const table = parseMountTable(
        [
          mount('/own', 'cgroup2', { root: ownRoot }),
          mount('/host/neighbour', 'cgroup2', { root: neighboursRoot }),
        ].join('\n'),
      );
      for (const line of table.lines) line.point = folder + line.point;
      assert.equal(readLimit('memory', `0::${group}\n`, table, []), limit);
    });
  }
});
