import { formatDuration } from '../../units.ts';

type Turned = { tier: string; services: string[] };
type Level = { signal: string; value: number; unit: string };

/** The guard's status, history and alerts. These are stored, so a released code keeps its parameters. */
export const GUARD = {
  'guard.lines': ({ lines }: { lines: string[] }) => lines.join('\n'),
  'guard.about': ({ subject, reason }: { subject: string; reason: string }) => `${subject}: ${reason}`,

  'guard.ram': 'RAM',
  'guard.cpu': 'CPU',
  'guard.temperature': 'Temperature',
  'guard.disk': 'Disk',
  'guard.tier': ({ tier, label }: { tier: number; label: string }) => `tier ${tier}${label && ` (${label})`}`,

  'guard.stopped': ({ tier, services }: Turned) => `Stopped ${tier}: ${services.join(', ')}`,
  'guard.started': ({ tier, services }: Turned) => `Started ${tier}: ${services.join(', ')}`,
  'guard.couldNotStop': ({ tier, services }: Turned) => `Could not stop ${tier}: ${services.join(', ')}`,
  'guard.couldNotStart': ({ tier, services }: Turned) => `Could not start ${tier}: ${services.join(', ')}`,
  'guard.stopInterrupted': ({ tier, services }: Turned) =>
    `Interrupted while about to stop ${tier}: ${services.join(', ')}`,
  'guard.startInterrupted': ({ tier, services }: Turned) =>
    `Interrupted while about to start ${tier}: ${services.join(', ')}`,
  'guard.didNotStop': ({ service, reason }: { service: string; reason: string }) =>
    `${service} did not stop: ${reason}`,
  'guard.didNotStart': ({ service, reason }: { service: string; reason: string }) =>
    `${service} did not start: ${reason}`,
  'guard.past': ({ signal, value, unit, threshold }: Level & { threshold: number }) =>
    `${signal} is at ${value}${unit}, past ${threshold}${unit}.`,
  'guard.levelBelow': ({ signal, value, unit }: Level) => `${signal} below ${value}${unit}`,
  'guard.noRestore': 'The policy has no "restore: true", so start them by hand.',
  'guard.restoresAfter': ({ ms, levels }: { ms: number; levels: string[] }) =>
    `Restoring begins after ${formatDuration(ms)} with ${levels.join(' and ')}.`,
  'guard.calmFor': ({ ms }: { ms: number }) => `The host has been calm for ${formatDuration(ms)}.`,
  'guard.notFound': ({ services }: { services: string[] }) => `Not found: ${services.join(', ')}.`,
  'guard.nothingElse': 'Nothing else can be stopped.',
  'guard.nothingElseYet': 'Nothing else can be stopped short of an emergency.',
  'guard.hold': 'The host is short of resources.',

  'guard.stillRunning': 'it is still running',
  'guard.didNotStayUp': 'it did not stay up',
  'guard.gone': 'it no longer exists',
  'guard.unconfirmed': ({ reason }: { reason: string }) => `it could not be confirmed (${reason})`,
  'guard.ambiguous': ({ places }: { places: string[] }) =>
    `${places.length} services have this name (${places.join(', ')})`,
  'guard.wouldDrag': ({ service }: { service: string }) => `that would also stop ${service}, which is protected`,
  'guard.autoRemoved': 'it was started with --rm, so stopping would delete it',
  'guard.transient': 'it is transient, so stopping would delete it',

  'guard.noReadings': 'The guard has no readings',
  'guard.unreachable': 'The guard cannot reach some services',
  'guard.handsOver': 'The guard hands over to the watchdog',
  'guard.lostMemory': 'The guard lost its memory',
  'guard.cannotSave': 'The guard cannot save its state',
  'guard.keepsPolicy': 'The guard keeps its last good policy',
  'guard.hasNoPolicy': 'The guard has no policy',
  'guard.noValidPolicy': 'There is no valid policy.',
  'guard.findsNone': "The guard finds none of the policy's services under guard.services.",
  'guard.onlyItself': ({ services }: { services: string[] }) =>
    `Only ${services.join()} is left to stop, and the guard runs there.`,
  'guard.startByHand': 'Start by hand whatever it had stopped.',
  'guard.noRoundYet': 'No round has run yet.',
  'guard.noRoundFor': ({ ms }: { ms: number }) => `No round has run for ${formatDuration(ms)}.`,
  'guard.busy': ({ path }: { path: string }) => `Another guard is in the middle of a round on ${path}.`,
  'guard.damagedState': ({ path }: { path: string }) => `The guard's state in ${path} cannot be read: it is damaged.`,
  'guard.unreadableState': ({ path, reason }: { path: string; reason: string }) =>
    `The guard's state in ${path} cannot be read: ${reason}`,
  'guard.unreadablePolicy': ({ source, reason }: { source: string; reason: string }) =>
    `The policy ${source} cannot be read: ${reason}`,
  'guard.policyTooLarge': ({ size }: { size: string }) => `A policy may take up to ${size}.`,
  'guard.policyNotText': 'This is not plain text. Save it as UTF-8.',
  'guard.policyIsPage': 'This is a web page, such as a login, not a policy.',
  'guard.policyIsFenced': 'Remove the ``` lines around the policy.',
  'guard.policyHasNoOrder': 'This is not a policy: it has no degradation_order.',

  'guard.ramUnreadable': ({ reason }: { reason: string }) => `RAM cannot be read: ${reason}`,
  'guard.nothingReadable': ({ reason }: { reason: string }) => `Nothing can be read: ${reason}`,
  'guard.queryNeedsPrometheus': 'A query needs guard.metrics.prometheus.',
  'guard.notANumber': ({ value }: { value: string }) => `The value is ${value}.`,
  'guard.noSensor': 'This host has no temperature sensor.',
  'guard.noMeminfo': ({ proc }: { proc: string }) => `${proc}/meminfo lacks MemTotal or MemAvailable.`,
  'guard.countersStill': ({ proc }: { proc: string }) => `The counters in ${proc}/stat stand still.`,
  'guard.noInstantValue': 'The reply holds no instant value.',
  'guard.noSeries': 'No series matches.',
  'guard.manySeries': ({ count }: { count: number }) => `${count} series match. Pick one host by its labels.`,
  'guard.staleSample': ({ ms }: { ms: number }) => `The newest sample is ${formatDuration(ms)} old.`,

  'guard.proxmoxAnswered': ({ status, words }: { status: number; words: string }) =>
    `Proxmox answered ${status}: ${words}`,
  'guard.notProxmox': ({ path }: { path: string }) => `The reply to ${path} is not from Proxmox.`,
  'guard.whichNode': ({ nodes }: { nodes: string[] }) => `Set "node" to the host being guarded: ${nodes.join(' or ')}.`,
  'guard.noGuests': ({ node }: { node: string }) =>
    `Proxmox lists no guest${node && ` on ${node}`}. Has the token VM.Audit?`,
  'guard.noGuestNames': 'Proxmox lists guests without their names. Is pvestatd running?',
};
