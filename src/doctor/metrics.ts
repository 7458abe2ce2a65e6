import { Counter, Gauge, Registry } from '@prometheus-io/client';
import { JOB_STATES } from '../core/job.ts';
import { SECOND } from '../core/units.ts';
import { lookupsOf } from '../engine/lookups/index.ts';
import type { Engine } from '../engine/model.ts';
import { RELAY_PREFIX, liveWorkers, outlineOf, statusOf } from '../engine/status.ts';
import type { Snapshot } from '../store/ops/snapshot.ts';
import type { Examination } from './examine.ts';
import { SPAN_PREFIX } from './time-use.ts';

type Labels = Record<string, string>;
type Sample = [labels: Labels, value: number];
/** A name that ends in `_total` is a counter. */
type Metric = [name: string, help: string, samples: Sample[]];

/** A destination chooses its own Server-Timing names, so it could make any number of series. */
const MOST_DEPENDENCIES = 50;

const FLOW_COUNTERS: [name: string, count: string, help: string][] = [
  ['accepted', 'accepted', 'Events and jobs taken in, duplicates included.'],
  ['duplicates', 'duplicates', 'Events whose key was already known.'],
  ['delivered', 'delivered', 'Jobs that the destination took.'],
  ['died', 'died', 'Jobs that became dead letters.'],
  ['attempts', 'attempts', 'Attempts.'],
  ['attempts_failed', 'failed', 'Attempts that failed.'],
  ['retries', 'retries', 'Attempts after the first.'],
  ['timeouts', 'timeouts', 'Attempts that ran into the timeout.'],
  ['throttled', 'throttled', 'Attempts that were answered 429.'],
  ['fallbacks', 'fallbacks', 'Attempts that used the fallback of a look-up.'],
];

function storeMetrics(engine: Engine, snapshot: Snapshot): Metric[] {
  const status = statusOf(snapshot, outlineOf(engine));
  const relays = Object.entries(status.relays).map(([name, each]) => [RELAY_PREFIX + name, each] as const);
  const flows = [...Object.entries(status.flows), ...relays];
  const total = (scope: string, name: string) => snapshot.totals[scope]?.[name] ?? 0;
  const perFlow = (read: (status: (typeof flows)[number][1], flow: string) => number) =>
    flows.map(([flow, each]): Sample => [{ flow }, read(each, flow)]);
  const perLookup = (name: string, unit = 1) =>
    [...lookupsOf(engine).keys()].map((lookup): Sample => [{ lookup }, total(`lookup:${lookup}`, name) / unit]);
  const workers = liveWorkers(snapshot).map((each) => ({ ...each, worker: `${each.host}:${each.pid}` }));

  const jobs = flows.flatMap(([flow, each]) => JOB_STATES.map((state): Sample => [{ flow, state }, each[state]]));
  const holds = flows.flatMap(([flow, each]) => each.holds.map(({ name }): Sample => [{ flow, hold: name }, 1]));
  const dependencies = flows.flatMap(([flow]) =>
    Object.entries(snapshot.totals[flow] ?? {})
      .filter(([name]) => name.startsWith(SPAN_PREFIX))
      .sort((a, b) => b[1] - a[1])
      .slice(0, MOST_DEPENDENCIES)
      .map(([name, ms]): Sample => [{ flow, dependency: name.slice(SPAN_PREFIX.length) }, ms / SECOND]),
  );
  const requests = Object.entries(status.sources).flatMap(([source, { received, forged, tooLarge, unstored }]) =>
    Object.entries({ received, forged, too_large: tooLarge, unstored }).map(([outcome, count]): Sample => [
      { source, outcome },
      count,
    ]),
  );
  const builds = workers.map(({ worker, version, commit = '', configHash: config = '' }): Sample => [
    { worker, version, commit, config },
    1,
  ]);
  return [
    ['jobs', 'Jobs in each state.', jobs],
    ['dead_letters_open', 'Dead letters that need a person.', perFlow(({ openLetters }) => openLetters)],
    [
      'oldest_waiting_seconds',
      'The wait of the oldest job.',
      perFlow(({ oldestAgeMs }) => (oldestAgeMs ?? 0) / SECOND),
    ],
    ['flow_workers', 'Processes that deliver the flow.', perFlow((each) => each.workers)],
    ['held', 'Present while a hold is on the flow.', holds],
    ...FLOW_COUNTERS.map(([name, count, help]): Metric => [
      `${name}_total`,
      help,
      perFlow((_, flow) => total(flow, count)),
    ]),
    ['attempt_seconds_total', 'Time spent in attempts.', perFlow((_, flow) => total(flow, 'ms') / SECOND)],
    ['dependency_seconds_total', 'Time that attempts spent in a host, query, look-up or step.', dependencies],
    ['source_requests_total', 'Webhook requests by outcome.', requests],
    ['lookup_requests_total', 'Requests to the source of a look-up.', perLookup('requests')],
    ['lookup_failures_total', 'Look-up requests that failed.', perLookup('failed')],
    ['lookup_keys_total', 'Keys asked for in look-up requests.', perLookup('keys')],
    ['lookup_seconds_total', 'Time spent in look-up requests.', perLookup('ms', SECOND)],
    ['worker_info', 'The code and config that each process runs.', builds],
    ['worker_cpu_ratio', 'The share of one core in use.', workers.map(({ worker, cpu = 0 }) => [{ worker }, cpu])],
    [
      'worker_loop_delay_seconds',
      'The longest recent stall of the event loop.',
      workers.map(({ worker, loopDelayMs = 0 }) => [{ worker }, loopDelayMs / SECOND]),
    ],
  ];
}

/** Counts come from the store, so every process gives the same ones and a restart resets none. */
export function renderMetrics(engine: Engine, { snapshot, verdict }: Examination): Promise<string> {
  const found = verdict.findings.map(({ code, severity, flow, subject = '' }): Sample => [
    { code, severity, flow: flow ?? '', subject },
    1,
  ]);
  const metrics: Metric[] = [
    ['store_up', 'Whether the store answers.', [[{}, snapshot ? 1 : 0]]],
    ['finding', 'Present while the doctor has this finding.', found],
    ...(snapshot ? storeMetrics(engine, snapshot) : []),
  ];
  const registry = new Registry();
  for (const [name, help, samples] of metrics) {
    const [first] = samples;
    if (!first) continue;
    const options = { name: `refloat_${name}`, help, labelNames: Object.keys(first[0]), registers: [registry] };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of samples) {
      if (metric instanceof Gauge) metric.set(labels, value);
      else metric.inc(labels, value);
    }
  }
  return registry.metrics();
}
