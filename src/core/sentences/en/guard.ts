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

  'guard.seesNoBattery': 'The guard cannot read the battery',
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

  'guard.battery': 'Battery',
  'guard.under': ({ signal, value, unit, threshold }: Level & { threshold: number }) =>
    `${signal} is at ${value}${unit}, under ${threshold}${unit}.`,
  'guard.levelAbove': ({ signal, value, unit }: Level) => `${signal} above ${value}${unit}`,
  'guard.noBattery': 'This host has no battery.',
  'guard.upsAnswered': ({ name, words }: { name: string; words: string }) => `NUT answered for ${name}: ${words}`,
  'guard.upsHungUp': ({ name }: { name: string }) => `NUT hung up before it had answered for ${name}.`,
  'guard.upsHasNoCharge': ({ name }: { name: string }) => `${name} does not report battery.charge.`,
  'guard.noRelay': ({ channel }: { channel: number }) => `The reply describes no relay on channel ${channel}.`,

  'guard.takesLastStep': 'The guard takes its last step',
  'guard.lastStepFailed': 'The last step failed',
  'guard.commandEnded': ({ status, words }: { status: string; words: string }) =>
    `The command ended with ${status}${words ? `: ${words}` : '.'}`,
  'guard.tookLastStep': 'The guard has taken its last step.',
  'guard.lastStepDidNotWork': 'The last step failed.',
  'guard.noLastStep': 'The policy has a last step, and guard.lastStep names no command for it.',
  'guard.doLastStep': 'Take the last step by hand, such as shutting the host down.',

  'guard.helpless': 'The guard has nothing left to stop',
  'guard.wouldNotStop': ({ services }: { services: string[] }) =>
    `Nothing is left to stop but what would not stop: ${services.join(', ')}.`,
  'guard.stopByHand': ({ services }: { services: string[] }) => `Stop ${services.join(', ')} by hand.`,
  'guard.stopByHandAndCheck':
    'Stop by hand what the host can do without. Then `refloat guard check` says what the guard cannot reach.',
  'guard.relieveByHand': 'Find what is loading the host, with `top` or `du`, and stop or restart it by hand.',
  'guard.bringPowerBack': 'Bring the power back, or shut the host down by hand before the battery is empty.',
  'guard.nameServices': 'Say under guard.services where they run. `refloat guard check` shows which are found.',
  'guard.hasStopped': ({ services }: { services: string[] }) => `Stopped by the guard: ${services.join(', ')}.`,
  'guard.restoresAfterCalm': ({ ms }: { ms: number }) =>
    `Restoring begins after ${formatDuration(ms)} without pressure.`,
  'guard.restoresSoon': 'The host is calm, and they are started if it stays so.',
  'guard.restoresNow': 'They are being started, one step at a time.',
  'guard.restoreIsHeldUp': 'The guard cannot start them as things stand. Mend that, or start them by hand.',
  'guard.startsFailed': 'The guard could not start them. Start them by hand.',
  'guard.startItByHand': 'Start it by hand. The guard tries again every half hour.',
  'guard.batteryUnreadable': ({ reason }: { reason: string }) => `The battery cannot be read: ${reason}`,
  'guard.runCheck': 'Run `refloat guard check`, and mend what it names.',
  'guard.mendPolicy': 'Mend the policy. The guard reads it again in every round.',
  'guard.makeRoomForState': 'Make guard.state writable, or free some disk. A restart would forget what was stopped.',
  'guard.letStateBeRead': 'Let this user read that file. If it is damaged, the next round of the guard replaces it.',
  'guard.startIt': 'Start the guard with `refloat guard run` or `refloat serve`, or start what drives its rounds.',
  'guard.noStateAt': ({ path }: { path: string }) => `There is no ${path}.`,
  'guard.startOrShareState': 'Start the guard. If it runs elsewhere, point guard.state at the file that it writes.',

  'guard.unstoppable': ({ service, reason }: { service: string; reason: string }) =>
    `${service} would not be stopped: ${reason}.`,
  'guard.changePolicy': 'Change the policy.',
  'guard.ownDependency': ({ service, loss }: { service: string; loss: string }) =>
    `The chain stops ${service}, which seems to serve the guard's own ${loss}.`,
  'guard.itsMetrics': 'metrics',
  'guard.itsAlerts': 'alerts',
  'guard.itsPolicy': 'policy',
  'guard.anyOfItsOwn': 'metrics, alerts or policy',
  'guard.allOf': ({ texts }: { texts: string[] }) => texts.join(' and '),
  'guard.protectIt': 'Move it to never_degrade.',
  'guard.noSwitch': 'The guard has nowhere to look for these services, so it would stop none.',
  'guard.nameSwitch': 'Name proxmox, docker, systemd or flows under guard.services.',
  'guard.notFoundAt': ({ places, services }: { places: string[]; services: string[] }) =>
    `Not found at ${places.join(' or ')}: ${services.join(', ')}.`,
  'guard.checkSpelling': 'Check the spelling, and that the guard has the right to see them.',
  'guard.checkSetting': ({ setting }: { setting: string }) => `Check ${setting}.`,
  'guard.beyondWatchdog': ({ services }: { services: string[] }) =>
    `The watchdog could not stop: ${services.join(', ')}.`,
  'guard.guestsOnly': 'It acts on Proxmox guests only, and passes over the rest.',
  'guard.runsIn': ({ services }: { services: string[] }) =>
    `The guard runs in ${services.join(', ')}, and leaves stopping that to the watchdog.`,
  'guard.pointWatchdog': "Point the watchdog at the guard's /guard/health, or this step never happens.",
  'guard.signalUnreadable': ({ signal, reason }: { signal: string; reason: string }) =>
    `${signal} cannot be read: ${reason}`,
  'guard.neverPressure': ({ signal }: { signal: string }) =>
    `It never counts as pressure. To stop reading it, set "${signal}: off" under thresholds.`,
  'guard.findBattery': 'A power cut would go unseen. Name the UPS in guard.ups, or give battery a query that answers.',
  'guard.unseenByWatchdog': ({ signal }: { signal: string }) =>
    `The watchdog cannot see ${signal}, so nothing acts on it while the guard is down.`,
  'guard.watchdogSees':
    'It runs no query. It measures ram, cpu, temperature and disk, and a battery written as "battery: below 40".',
  'guard.watchdogRunsNoQuery': ({ signal }: { signal: string }) =>
    `The watchdog cannot run the query for ${signal}, and holds its own host's ${signal} against the same thresholds.`,
  'guard.tryWatchdog': 'Run `refloat-watchdog --dry-run` on that host to see what it reads.',
  'guard.setLastStep': 'Set guard.lastStep, or REFLOAT_LAST_STEP for the watchdog, which the guard then calls in.',
  'guard.idleLastStep': 'guard.lastStep would never run.',
  'guard.setLastStepThreshold': 'Add last_step_thresholds to the policy.',
  'guard.nobodyTold': 'Nobody would be told of a step.',
  'guard.addNotifier': 'Add ntfy or matrix under alerts.',
  'guard.checkDevice': 'Check its address and guard.shellyPassword.',
  'guard.staysOff': ({ name, powerOn }: { name: string; powerOn: string }) =>
    `${name} has the power-on default "${powerOn}", so it may stay off after a power cut.`,
  'guard.setPowerOn': "Set it to on in the device's own settings.",
  'guard.lastGoodStays': 'Until this is fixed, the last good policy stays in force.',

  'guard.howToWritePhase':
    'Write signals and how long they last, such as ram=94,cpu=40@5m, or disk=95..97@20m for a rise.',
  'guard.badDuration': 'The duration cannot be read.',
  'guard.notAReading': ({ text }: { text: string }) => `"${text}" is not a reading.`,
  'guard.noSuchSignal': ({ signal }: { signal: string }) => `The policy has no "${signal}".`,
  'guard.simulationTooLong': ({ ms }: { ms: number }) => `A simulation may cover up to ${formatDuration(ms)}.`,
  'guard.sampled': ({ signal, everyMs, lateMs }: { signal: string; everyMs: number; lateMs: number }) =>
    `${signal} is sampled every ${formatDuration(everyMs)}${lateMs ? `, and shows a change in full ${formatDuration(lateMs)} later` : ''}.`,
  'guard.samplingUnseen': ({ signal, everyMs }: { signal: string; everyMs: number }) =>
    `No samples of ${signal} were seen, so one every ${formatDuration(everyMs)} is assumed.`,
  'guard.ageAssumed': ({ signal, ms }: { signal: string; ms: number }) =>
    `The query for ${signal} is not plain PromQL, so the guard takes its samples to be ${formatDuration(ms)} old.`,
  'guard.wouldNeverBeRead': ({ signal }: { signal: string }) =>
    `The real guard would never read ${signal}: a query needs guard.metrics.prometheus.`,
  'guard.untimed': ({ services, ms }: { services: string[]; ms: number }) =>
    `The guard has never timed a stop of ${services.join(', ')}, so each is taken to ${ms ? `need ${formatDuration(ms)}` : 'stop at once'}.`,
  'guard.roundsEvery': ({ ms }: { ms: number }) =>
    `Rounds are ${formatDuration(ms)} apart, so the real guard may begin up to that much later.`,
  'guard.drivenEvery': ({ driver, ms }: { driver: string; ms: number }) =>
    `${driver} is taken to trigger a round every ${formatDuration(ms)}. Set guard.every to its real pace.`,

  'guard.settingDiffers': ({ file, name, value }: { file: string; name: string; value: string }) =>
    `${file} was kept, though by the config it should have ${name}='${value}'.`,
  'guard.listensOnLoopback': ({ address }: { address: string }) =>
    `The guard answers on ${address}, which only its own machine can reach. Unless the watchdog runs there, set guard.listen to an address such as 0.0.0.0:8472.`,
};
