import { ALL_KEPT, ALL_LOST, ALL_UNKNOWN, type Venue } from './venue';

export const GPU_RENTALS: readonly Venue[] = [
  {
    id: 'runpod',
    name: 'RunPod',
    label: 'RunPod',
    // An SSH login lacks the variables, which the images' start script saves to this file.
    markers: [{ variable: 'RUNPOD_POD_ID' }, { file: '/etc/rp_environment', secondHand: true }],
    events: { rebuild: 'reset', delete: 'terminate' },
    rules: [
      // This comes first because a pod with no volume has /workspace in its own layer.
      { on: ['container-layer'], ...ALL_LOST, why: "The container's disk is wiped at every stop." },
      {
        under: '/workspace',
        when: { variable: 'RUNPOD_VOLUME_ID' },
        ...ALL_KEPT,
        why: '/workspace is a network volume, which outlives the pod.',
      },
      {
        under: '/workspace',
        stop: 'kept',
        rebuild: 'kept',
        delete: 'lost',
        why: '/workspace is kept until the pod is terminated.',
      },
      {
        on: ['named-volume', 'bind', 'network'],
        ...ALL_UNKNOWN,
        why: "This may be the pod's volume, mounted somewhere other than /workspace.",
      },
      { ...ALL_LOST, why: 'A stop keeps /workspace and nothing else.' },
    ],
    sources: ['runpod/docs: pods/storage/types.mdx', 'runpod/docs: pods/templates/environment-variables.mdx'],
  },
  {
    id: 'vast',
    name: 'Vast.ai',
    label: 'Vast.ai',
    markers: [{ variable: 'VAST_CONTAINERLABEL' }, { file: '/root/.vast_containerlabel', secondHand: true }],
    events: { delete: 'destroy' },
    rules: [
      {
        on: ['named-volume', 'bind', 'network'],
        delete: 'unknown',
        why: 'A rented volume outlives the instance, but nothing shows whether this is one.',
      },
      { stop: 'kept', delete: 'lost', why: 'A stop keeps the disk. Destroying the instance erases it.' },
    ],
    ends: 'until the rental ends',
    defaults: 'May be deleted 48 h after the rental ends.',
    sources: [
      'vast-ai/docs: guides/instances/manage-instances.mdx',
      'vast-ai/docs: guides/instances/storage/types.mdx',
    ],
  },
];
