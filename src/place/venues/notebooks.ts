import { ALL_KEPT, ALL_LOST, ALL_UNKNOWN, type Venue } from './venue';

const SAGEMAKER_METADATA = '/opt/ml/metadata/resource-metadata.json';
const SAGEMAKER_NOTEBOOK_VOLUME = '/home/ec2-user/SageMaker';

export const NOTEBOOKS: readonly Venue[] = [
  {
    id: 'binder',
    name: 'Binder',
    label: 'Binder session',
    markers: [
      { variable: 'BINDER_REPO_URL' },
      { variable: 'BINDER_LAUNCH_HOST' },
      { variable: 'BINDER_REF_URL' },
      { variable: 'BINDER_REQUEST' },
    ],
    disposable: true,
    lifetime: 'hours',
    events: { stop: 'sessionEnd', rebuild: 'newLaunch' },
    rules: [{ ...ALL_LOST, why: 'Binder keeps nothing once a session is over.' }],
    defaults: 'On mybinder.org: stops after 10 idle min; ends after 6 h.',
    sources: ['jupyterhub/mybinder.org-user-guide: docs/about/user-guidelines.md'],
  },
  {
    id: 'kaggle',
    name: 'Kaggle',
    label: 'Kaggle session',
    markers: [{ variable: 'KAGGLE_KERNEL_RUN_TYPE' }],
    disposable: true,
    lifetime: 'hours',
    events: { stop: 'sessionEnd', rebuild: 'newSession' },
    rules: [
      {
        under: '/kaggle/working',
        ...ALL_UNKNOWN,
        why: "The notebook's settings say whether /kaggle/working is kept.",
        secondHand: true,
      },
      { ...ALL_LOST, why: 'Nothing outside /kaggle/working outlasts a session.', secondHand: true },
    ],
    sources: ['https://github.com/Kaggle/kagglehub/pull/230', 'Kaggle/kagglehub: src/kagglehub/env.py'],
  },
  {
    id: 'colab',
    name: 'Google Colab',
    label: 'Colab runtime',
    markers: [{ variable: 'COLAB_RELEASE_TAG' }, { file: '/var/colab/hostname' }],
    // Kaggle builds its image on Colab's.
    unless: ['kaggle'],
    disposable: true,
    lifetime: 'hours',
    events: { stop: 'runtimeEnd', rebuild: 'newRuntime' },
    rules: [
      // Until Drive is mounted, a folder of this name is on the machine's own disk.
      {
        under: '/content/drive/MyDrive',
        on: ['network'],
        ...ALL_KEPT,
        why: 'Drive keeps this, though the newest writes reach it late.',
      },
      {
        on: ['network'],
        ...ALL_KEPT,
        why: 'This is stored elsewhere, though the newest writes may arrive late.',
      },
      { ...ALL_LOST, why: 'The machine is deleted; only what is in Drive stays.', secondHand: true },
    ],
    defaults: 'Users report that the free tier ends after 12 h. Colab Enterprise stops after 180 idle min.',
    sources: [
      'https://research.google.com/colaboratory/faq.html',
      'https://cloud.google.com/colab/docs/idle-shutdown',
      'googlecolab/colabtools: google/colab/drive.py',
    ],
  },
  {
    id: 'sagemaker-notebook',
    name: 'SageMaker notebook instance',
    label: 'SageMaker',
    markers: [{ file: SAGEMAKER_NOTEBOOK_VOLUME, withFile: SAGEMAKER_METADATA }],
    rules: [
      { on: ['network'], ...ALL_KEPT, why: 'Network storage is no part of the instance.' },
      {
        under: SAGEMAKER_NOTEBOOK_VOLUME,
        stop: 'kept',
        rebuild: 'unknown',
        delete: 'lost',
        why: 'The SageMaker folder outlasts a stop, and goes with the instance.',
      },
      { ...ALL_LOST, why: 'A stop keeps the SageMaker folder and nothing else.' },
    ],
    sources: [
      'awsdocs/amazon-sagemaker-developer-guide: doc_source/howitworks-create-ws.md',
      'awsdocs/amazon-sagemaker-developer-guide: doc_source/nbi-metadata.md',
    ],
  },
  {
    id: 'sagemaker',
    name: 'SageMaker Studio',
    label: 'SageMaker',
    markers: [{ variable: 'SAGEMAKER_APP_TYPE_LOWERCASE' }, { file: SAGEMAKER_METADATA }],
    unless: ['sagemaker-notebook'],
    rules: [{ under: '/home/sagemaker-user', stop: 'kept', why: "This folder is the space's own volume." }],
    sources: ['https://github.com/aws-samples/sagemaker-studio-apps-lifecycle-config-examples'],
  },
  {
    id: 'jupyterhub',
    name: 'JupyterHub',
    label: 'JupyterHub',
    markers: [{ variable: 'JUPYTERHUB_USER' }, { variable: 'JUPYTERHUB_SERVICE_PREFIX' }],
    events: { stop: 'serverStop', rebuild: 'newImage' },
    rules: [
      {
        stop: 'unknown',
        why: "This is up to the hub's owner. The usual Kubernetes set-up keeps /home/jovyan alone.",
      },
    ],
    ends: 'may stop when idle',
    defaults: 'The Helm chart stops a server after 1 idle h.',
    sources: ['jupyterhub/zero-to-jupyterhub-k8s: docs/source/jupyterhub/customizing/user-environment.md'],
  },
];
