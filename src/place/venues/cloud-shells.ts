import { ALL_LOST, type Venue } from './venue';

export const CLOUD_SHELLS: readonly Venue[] = [
  {
    id: 'google-cloud-shell',
    name: 'Google Cloud Shell',
    label: 'Cloud Shell',
    markers: [{ variable: 'CLOUD_SHELL' }, { variable: 'EDITOR_IN_CLOUD_SHELL' }],
    lifetime: 'hours',
    events: { stop: 'sessionEnd' },
    rules: [
      {
        under: 'home',
        stop: 'unknown',
        rebuild: 'unknown',
        why: 'Home is kept, except in ephemeral mode, and no marker shows the mode.',
      },
      { ...ALL_LOST, why: 'Nothing outside the home folder outlasts a session.' },
    ],
    defaults: 'Stops after 40 idle min, or 12 h in all; home is deleted after 120 unused days.',
    sources: ['https://cloud.google.com/shell/docs/limitations'],
  },
  {
    id: 'aws-cloudshell',
    name: 'AWS CloudShell',
    label: 'CloudShell',
    markers: [{ variable: 'AWS_EXECUTION_ENV', equals: 'CloudShell', secondHand: true }],
    events: { stop: 'sessionEnd' },
    rules: [
      {
        under: 'home',
        stop: 'unknown',
        rebuild: 'unknown',
        why: 'Home is kept, except in a VPC environment, and no marker shows which this is.',
      },
      { ...ALL_LOST, why: 'Nothing outside the home folder outlasts a session.' },
    ],
    ends: 'stops when idle',
    defaults: 'Stops after 20 to 30 idle min; home is deleted after 120 unused days.',
    sources: ['https://docs.aws.amazon.com/cloudshell/latest/userguide/limits.html'],
  },
];
