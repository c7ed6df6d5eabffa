import {
  ENV_EPHEMERAL,
  losingEvent,
  type Capabilities,
  type Evidence,
  type Lifetime,
  type FolderFate,
  type StorageEvent,
} from '../snapshot';
import { isOverrideOff, isOverrideOn, word } from '../system/variables';
import { ciContext } from './ci';
import type { Facts } from './facts';
import { mountOf } from './mounts';
import { causeOf, isDeclared } from './reasons';
import { signalOf, type Layer } from './venues/detect';

/** The verdicts on a place that its capabilities follow from. */
interface JudgedPlace {
  facts: Facts;
  layers: readonly Layer[];
  reason: string;
  deadline: string | null;
  roots: string[];
  losesWork: boolean;
  fateOf(path: string): FolderFate;
  keptIn(folder: string, event: StorageEvent): string[];
  clause(event: StorageEvent, subject?: string): string;
}

export interface Verdict<T> {
  value: T;
  /** The reason in a few words, for a narrow row. */
  brief: string;
  evidence: Evidence;
  /** The value is the good one, but only for programs: a person would read it as a promise that does not hold. */
  isLimited?: true;
}

export type CapabilityVerdicts = { [Name in keyof Capabilities]: Verdict<Capabilities[Name]> };

const PROXY_VARIABLES = ['HTTPS_PROXY', 'https_proxy', 'HTTP_PROXY', 'http_proxy', 'ALL_PROXY', 'all_proxy'];
const URL_OPENERS = ['BROWSER', 'DISPLAY', 'WAYLAND_DISPLAY', 'WSL_DISTRO_NAME'];

const evidenceOf =
  (confidence: Evidence['confidence']) =>
  (signal: string, sentence: string): Evidence => ({ signal, confidence, sentence });
const declared = evidenceOf('declared');
const observed = evidenceOf('observed');
const documented = evidenceOf('documented');
const assumed = evidenceOf('assumed');

const verdict = <T>(value: T, brief: string, evidence: Evidence): Verdict<T> => ({ value, brief, evidence });
const limited = <T>(value: T, brief: string, evidence: Evidence): Verdict<T> => ({
  value,
  brief,
  evidence,
  isLimited: true,
});
const switchedOff = (variable: string, state: 'on' | 'off') =>
  verdict(false, `by ${variable}`, declared(variable, `${variable} is ${state}.`));

function fromReason({ reason, facts }: JudgedPlace, consequence: string): Evidence {
  const sentence = `${causeOf(reason, facts).replace(/^the/, 'The')}, so ${consequence}.`;
  return (isDeclared(reason) ? declared : documented)(reason, sentence);
}

/** Ox defines the value by the home folder. The words give its scope, so that they agree with the grid. */
function persistDisk(place: JudgedPlace, workspace: string): Verdict<boolean> {
  const { facts, reason } = place;
  const { home } = facts;
  const allLost =
    [home.path, workspace].every((path) => !path || place.fateOf(path).stop === 'lost') &&
    place.keptIn(workspace, 'stop').length === 0;

  if (reason && allLost)
    return verdict(
      false,
      'temporary place',
      fromReason(place, `files here are lost when ${place.clause('stop')}`),
    );
  if (reason)
    return verdict(
      false,
      'but some folders last',
      fromReason(place, 'only the folders that the grid shows as kept last'),
    );
  if (isOverrideOff(facts.variable('OX_PERSIST_DISK'))) return switchedOff('OX_PERSIST_DISK', 'off');
  if (!home.writable)
    return verdict(false, 'home is read-only', observed('home', 'The home folder cannot be written.'));
  if (facts.mounts && mountOf(facts.mounts, home.path)?.kind === 'memory')
    return verdict(false, 'home is in memory', observed('mount', 'The home folder is held in memory.'));

  const homeFate = place.fateOf(home.path);
  const event = losingEvent(homeFate);
  if (event) {
    const sentence = `The home folder can be written, and lasts until ${place.clause(event)}.`;
    return limited(true, `only until ${place.clause(event, 'it')}`, assumed('home', sentence));
  }
  if (homeFate.stop === 'unknown') {
    const sentence = `The home folder can be written. It may be lost when ${place.clause('stop')}.`;
    return limited(true, 'may not last', assumed('home', sentence));
  }
  const sentence = 'The home folder can be written, and nothing marks it as temporary.';
  const scope = place.roots.some((root) => losingEvent(place.fateOf(root)))
    ? 'home only'
    : 'not every folder';
  return place.losesWork
    ? limited(true, scope, assumed('home', sentence))
    : verdict(true, 'no sign of loss', assumed('home', sentence));
}

function envLifetime(place: JudgedPlace): Verdict<Lifetime> {
  const { facts, layers, reason } = place;
  const untilStop = `until ${place.clause('stop', 'it')}`;
  const byVenue = ({ venue, marker }: Layer, sentence: string) =>
    documented(signalOf(marker), venue.defaults ? `${sentence} By default: ${venue.defaults}` : sentence);
  const shortLived = layers.find(({ venue }) => venue.lifetime);
  if (shortLived?.venue.lifetime) {
    const { name, lifetime, ends = untilStop } = shortLived.venue;
    return verdict(lifetime, ends, byVenue(shortLived, `${name} usually lasts ${lifetime}, ${untilStop}.`));
  }
  if (reason === ENV_EPHEMERAL)
    return verdict('minutes', `by ${reason}`, fromReason(place, 'this place may end at any time'));
  const lasting = layers.find(({ venue }) => venue.lastsUntilDeleted);
  const { provider } = ciContext(facts.variable);
  if (provider && !lasting)
    return verdict(
      'minutes',
      'until the job ends',
      documented('CI', `A CI job (${provider}) ends when its steps do.`),
    );
  if (reason) return verdict('hours', 'marked temporary', fromReason(place, 'this place will not last'));
  const ending = lasting ?? layers.find(({ venue }) => venue.ends);
  if (!ending?.venue.ends)
    return verdict('persistent', 'no limit seen', assumed('none', 'Nothing suggests a time limit.'));
  const evidence = byVenue(ending, `${ending.venue.name} does not run for ever.`);
  // Only a venue that is known to last until it is deleted vouches for the value.
  return limited('persistent', ending.venue.ends, lasting ? evidence : assumed('none', evidence.sentence));
}

function daemonViable(
  place: JudgedPlace,
  disk: Verdict<boolean>,
  lifetime: Verdict<Lifetime>,
): Verdict<boolean> {
  if (isOverrideOn(place.facts.variable('OX_NO_DAEMON'))) return switchedOff('OX_NO_DAEMON', 'on');
  if (!disk.value) {
    const sentence = 'A background job has no persistent disk to keep its state on.';
    return verdict(false, 'need a lasting disk', { ...disk.evidence, sentence });
  }
  if (lifetime.value === 'minutes')
    return verdict(false, 'too little time', {
      ...lifetime.evidence,
      sentence: 'This place lasts only minutes.',
    });
  const isUnlimited = lifetime.value === 'persistent' && !lifetime.isLimited && !place.deadline;
  const evidence = assumed('none', `A background job can run until ${place.clause('stop')}.`);
  return isUnlimited
    ? verdict(true, 'can keep running', evidence)
    : limited(true, `until ${place.clause('stop', 'it')}`, evidence);
}

function tmpdirWritable({ temp: { writable } }: Facts): Verdict<boolean> {
  const sentence = `This user ${writable ? 'has' : 'has no'} write access to the temp folder.`;
  return verdict(writable, writable ? 'writable' : 'not writable', observed('temp', sentence));
}

function browser(place: JudgedPlace): Verdict<boolean> {
  const { facts, reason } = place;
  if (isOverrideOff(facts.variable('OX_BROWSER'))) return switchedOff('OX_BROWSER', 'off');
  if (reason)
    return verdict(
      false,
      'temporary place',
      fromReason(place, 'tools here should not expect a sign-in through a browser to finish'),
    );
  const { provider } = ciContext(facts.variable);
  if (provider)
    return verdict(
      false,
      'nobody is there',
      documented('CI', `Nobody is there to sign in during a CI job (${provider}).`),
    );
  if (facts.editor)
    return verdict(
      true,
      'on your computer',
      documented('editor', 'The editor opens links on your own computer.'),
    );
  if (!facts.hasTerminal)
    return verdict(false, 'no terminal', observed('terminal', 'There is no editor and no terminal.'));
  const canOpen =
    ['darwin', 'win32'].includes(facts.platform) || URL_OPENERS.some((name) => word(facts.variable(name)));
  return canOpen
    ? verdict(true, 'can open links', assumed('terminal', 'There is a terminal, and a way to open a URL.'))
    : verdict(false, 'no display', observed('DISPLAY', 'There is no display or BROWSER to open a URL with.'));
}

function network({ variable }: Facts): Verdict<boolean> {
  if (isOverrideOn(variable('OX_OFFLINE'))) return switchedOff('OX_OFFLINE', 'on');
  if (isOverrideOff(variable('OX_NETWORK')) || word(variable('OX_NETWORK')) === 'offline')
    return switchedOff('OX_NETWORK', 'off');
  // A proxy is shown by its variable's name alone, since its URL can hold a password.
  const proxies = PROXY_VARIABLES.filter((name) => word(variable(name)));
  const through = proxies.length > 0 ? `, through the proxy in ${proxies.join(', ')}` : '';
  const sentence = `No connection is tried; it is expected to work${through}.`;
  return verdict(true, through ? 'through a proxy' : 'not tested', assumed(proxies[0] ?? 'none', sentence));
}

export function judgeCapabilities(place: JudgedPlace, workspace: string): CapabilityVerdicts {
  const disk = persistDisk(place, workspace);
  const lifetime = envLifetime(place);
  return {
    persistDisk: disk,
    daemonViable: daemonViable(place, disk, lifetime),
    tmpdirWritable: tmpdirWritable(place.facts),
    browser: browser(place),
    network: network(place.facts),
    envLifetime: lifetime,
  };
}
