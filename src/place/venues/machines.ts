import { ALL_KEPT, type Rule, type Venue } from './venue';

const DOCKER_VOLUMES = 'https://docs.docker.com/engine/storage/volumes/';
const REMOTE_EXTENSIONS = 'https://code.visualstudio.com/api/advanced-topics/remote-extensions';

/** Toolbx, Distrobox and Flatpak are containers too, but they share the user's real home. */
const DESKTOP_CONTAINERS = ['/run/.toolbxenv', '/run/.toolboxenv', '/.flatpak-info'];

/** The variables are also set in an attached container, and in an image that something else runs. */
const MADE_BY_THE_EDITOR = { remoteName: 'dev-container' };

const PLAIN_CONTAINER: Rule[] = [
  { on: ['named-volume'], ...ALL_KEPT, why: 'A named volume outlives its container.' },
  {
    on: ['container-layer', 'anonymous-volume'],
    stop: 'unknown',
    why: 'A stopped container keeps its files, unless it was started with --rm, which does not show from inside.',
  },
  {
    on: ['bind'],
    rebuild: 'unknown',
    delete: 'unknown',
    why: "This folder is the host's, and nothing shows what the host keeps.",
  },
];

export const MACHINES: readonly Venue[] = [
  {
    id: 'devpod',
    name: 'DevPod',
    label: 'DevPod',
    markers: [
      { variable: 'DEVPOD' },
      { variable: 'DEVPOD_WORKSPACE_ID' },
      { variable: 'DEVPOD_WORKSPACE_UID' },
    ],
    events: { rebuild: 'recreate', delete: 'reset' },
    rules: [
      {
        stop: 'kept',
        delete: 'lost',
        why: 'A stop keeps the state of a workspace, and a reset keeps nothing.',
      },
      { under: 'workspace', rebuild: 'kept', why: 'Recreating keeps the project folder.' },
      { on: ['bind', 'named-volume', 'network'], rebuild: 'kept', why: 'Recreating keeps mounts.' },
      { rebuild: 'lost', why: 'Recreating keeps only the project folder and mounts.' },
    ],
    ends: 'stops when idle',
    defaults: 'Stops after 5 to 10 idle min.',
    sources: ['loft-sh/devpod: docs/pages/developing-in-workspaces/create-a-workspace.mdx'],
  },
  {
    id: 'kubernetes',
    isPod: true,
    name: 'Kubernetes pod',
    label: 'Pod',
    markers: [
      { variable: 'KUBERNETES_SERVICE_HOST' },
      { file: '/var/run/secrets/kubernetes.io/serviceaccount' },
      { check: 'pod-mount' },
    ],
    events: { stop: 'restart', rebuild: 'newPod' },
    rules: [
      { on: ['empty-dir'], stop: 'kept', why: 'An emptyDir outlasts a restart of the container.' },
      {
        stop: 'unknown',
        rebuild: 'unknown',
        delete: 'unknown',
        why: 'From inside a pod, a lasting claim looks like one that goes with the pod.',
      },
    ],
    sources: ['https://kubernetes.io/docs/concepts/storage/ephemeral-volumes/'],
  },
  // A dev container comes after the pod, since its marker says nothing of what runs the image.
  {
    id: 'devcontainer',
    name: 'Dev container',
    label: 'Dev container',
    markers: [
      { variable: 'REMOTE_CONTAINERS', secondHand: true },
      { variable: 'DEVCONTAINER', secondHand: true },
      MADE_BY_THE_EDITOR,
      { remoteName: 'attached-container' },
    ],
    unless: DESKTOP_CONTAINERS,
    plain: true,
    rules: [
      {
        on: ['bind', 'windows-drive', 'network'],
        when: MADE_BY_THE_EDITOR,
        ...ALL_KEPT,
        why: 'This folder is mounted from outside, so it outlives the container.',
      },
      { when: MADE_BY_THE_EDITOR, stop: 'kept', why: 'A stopped container keeps its files.' },
      ...PLAIN_CONTAINER,
    ],
    sources: [DOCKER_VOLUMES, 'https://github.com/microsoft/vscode-remote-release/issues/2254'],
  },
  {
    id: 'podman',
    name: 'Podman container',
    label: 'Container',
    markers: [{ file: '/run/.containerenv' }],
    // CRI-O puts the same file in a pod.
    unless: [...DESKTOP_CONTAINERS, 'kubernetes'],
    plain: true,
    rules: PLAIN_CONTAINER,
    sources: [DOCKER_VOLUMES, 'https://docs.podman.io/en/v5.3.0/_sources/markdown/podman-run.1.md.txt'],
  },
  {
    id: 'docker',
    name: 'Docker container',
    label: 'Container',
    markers: [{ file: '/.dockerenv', secondHand: true }],
    unless: [...DESKTOP_CONTAINERS, 'podman'],
    plain: true,
    rules: PLAIN_CONTAINER,
    sources: [DOCKER_VOLUMES],
  },
  {
    id: 'wsl',
    name: 'WSL',
    label: 'WSL',
    markers: [{ variable: 'WSL_DISTRO_NAME' }, { variable: 'WSL_INTEROP' }, { remoteName: 'wsl' }],
    events: { stop: 'shutdown', delete: 'unregister' },
    rules: [
      { on: ['windows-drive', 'network'], delete: 'kept', why: 'This drive is no part of the distribution.' },
      { under: '/tmp', stop: 'unknown', why: 'Many distributions clear /tmp when they start.' },
      {
        stop: 'kept',
        delete: 'lost',
        why: "A shutdown keeps the distribution's files; unregistering erases them.",
      },
    ],
    ends: 'shuts down when idle',
    defaults: 'An idle distribution shuts down after 15 s, which ends its processes.',
    sources: ['MicrosoftDocs/WSL: WSL/basic-commands.md'],
  },
  {
    id: 'remote-ssh',
    name: 'Remote-SSH or tunnel',
    markers: [{ remoteName: 'ssh-remote' }, { remoteName: 'tunnel' }],
    plain: true,
    rules: [],
    sources: [REMOTE_EXTENSIONS],
  },
  {
    id: 'local',
    name: 'Laptop or desktop',
    markers: [{ check: 'desktop-window' }],
    plain: true,
    rules: [],
    sources: [REMOTE_EXTENSIONS],
  },
];
