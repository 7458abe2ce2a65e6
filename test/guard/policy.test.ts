import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { RefloatError } from '../../src/core/errors.ts';
import { inWords } from '../../src/core/sentences/index.ts';
import { chainOf } from '../../src/guard/chain.ts';
import { parsePolicy } from '../../src/guard/policy-text.ts';
import { tierName } from '../../src/guard/wording.ts';
import { scratchDir } from '../support/scratch.ts';
import { CHAIN, canRunWatchdog, runWatchdog } from './host.ts';

const SEED = Number(process.env.FUZZ_SEED ?? 7);
const RUNS = Number(process.env.FUZZ_RUNS ?? 60);
const REFUSED = 'refused';

/** The guard's reading, in the words of `refloat-watchdog --check`. */
function guardReads(text: string): string {
  try {
    const policy = parsePolicy(text, 'policy.yml');
    const limits = ['ram', 'cpu', 'temperature', 'disk', 'battery'].flatMap((name) => {
      const { direction, threshold, emergency = 'nothing', lastStep, restore } = policy.limits.get(name) ?? {};
      if (threshold === undefined || (name === 'battery' && direction === 'above')) return [];
      const [bad, good] = direction === 'below' ? ['under', 'above'] : ['past', 'below'];
      const last = lastStep === undefined ? '' : `last step ${bad} ${lastStep}, `;
      return `${name}: stop ${bad} ${threshold}, emergency ${bad} ${emergency}, ${last}restore ${good} ${restore}`;
    });
    const waits = {
      sustain: policy.sustainMs,
      cpu_sustain: policy.cpuSustainMs,
      settle: policy.settleMs,
      calm: policy.calmMs,
    };
    const timing = Object.entries(waits).map(([name, ms]) => `${name}: ${ms / 1000}s`);
    const chain = chainOf(policy).map((step) => `${inWords(tierName(step))}: ${step.services.join(' ')}`);
    return [...limits, `restore: ${policy.restore}`, ...timing, ...chain].join('\n');
  } catch (error) {
    if (!(error instanceof RefloatError)) throw error;
    return REFUSED;
  }
}

/** With an empty PATH, so that nothing but bash itself can be at work. */
async function watchdogReads(texts: string[]): Promise<string[]> {
  const dir = scratchDir();
  const files = texts.map((text, at) => (writeFileSync(join(dir, `${at}`), text), join(dir, `${at}`)));
  const { stdout, stderr } = await runWatchdog({ PATH: '' }, ['--check', ...files]);
  expect(stderr).toBe('');
  const [, ...readings] = stdout.split(/^# .*\n/m);
  return readings.map((reading) => (reading.startsWith(REFUSED) ? REFUSED : reading.trimEnd()));
}

const order = (services: string, tier: unknown = 5) =>
  `degradation_order:\n  - tier: ${tier}, services: [${services}]\n`;
const SAME_AS_CHAIN = [
  CHAIN.replace(/- (.*)/g, '- { $1 }'),
  CHAIN.replace(/, (label|services)/g, '\n    $1'),
  CHAIN.replace(/, services/g, ',\n    services'),
  CHAIN.replaceAll(', sonarr,', ', # TV\n        sonarr,\n       '),
  CHAIN.replaceAll('"', '').replaceAll('tier: 4', 'tier: D').replaceAll('tier: 2', 'tier: b'),
  CHAIN.replaceAll('"', "'").replaceAll('  - ', '- ').replaceAll(', ', ','),
  `\ufeff---\r\n# política\r\n${CHAIN.replaceAll('\n', '  # "ojo": [x]\r\n\r\n')}`,
  CHAIN.replaceAll(' ', '\u00a0'),
  CHAIN.replaceAll('\n', '\r').trimEnd(),
  `${CHAIN}thresholds:\n  ram: 90%\n  temperature: "85 °C"\nnever_degrade:\ntiming: {}\n...\n`,
  `queries:\n  stall: |\n    100 * rate(x{a="b: c"}[1m])\n\n    # - [\n  io: sum(y{a="b",c='d'})\nthresholds: {stall: 0.5, io: 7}\n${CHAIN}`,
  `queries: { battery: 100 - charge, volts: v }\nthresholds: { battery: 60, volts: below 11.8 }\n${CHAIN}`,
  `devices:\n  - { name: Bomba pozo, shelly: "http://192.0.2.1" }\n${CHAIN}`,
];
const BROKEN = [
  ['', /no degradation_order/],
  ['<!DOCTYPE html><html><body>Sign in</body></html>', /web page/],
  ['{"message":"token is required"}', /degradation_order: This setting is required/],
  [`\`\`\`yaml\n${CHAIN}\`\`\``, /Remove the ``` lines/],
  ['degradation_order: []', /lists no service/],
  [CHAIN.slice(0, -8), /policy.yml:5: /],
  [CHAIN.replace('  - tier: 4', '\t- tier: 4'), /policy.yml:3: /],
  [CHAIN.replace('  - tier: 3', '   - tier: 3'), /policy.yml:4: /],
  [CHAIN.replace('label: "Imp', '# label: "Imp'), /:5: services: This setting is required/],
  [CHAIN.replace('tier: 4, ', ''), /:3: tier: /],
  [CHAIN.replace('sonarr, ', 'sonarr '), /:2: services: "sonarr radarr" cannot be read/],
  [CHAIN.replace('pinry', 'Sonarr'), /:4: services: "Sonarr" is listed twice/],
  [`${CHAIN}never_degarde: [caddy]`, /:6: never_degarde: .*Did you mean "never_degrade"/],
  [`${CHAIN}restore: true\nrestore: false`, /:7: .*unique/],
  [`${CHAIN}thresholds: { memory: 90 }`, /no such signal/],
  [`${CHAIN}thresholds: { ram: 0.9 }`, /looks like a fraction/],
  [`${CHAIN}thresholds:\n  ram: 90,5`, /:7: ram: "90,5" cannot be read/],
  [`${CHAIN}emergency_thresholds: { ram: 80 }`, /below the threshold, 90/],
  [`${CHAIN}restore_thresholds: { ram: 90 }`, /must be below/],
  [`${CHAIN}queries: { stall: up }`, /no threshold/],
  [`${CHAIN}timing: { calm: 10 }`, /one unit/],
  [`${CHAIN}? restore\n: true`, /:6: Write a setting as/],
  [`${CHAIN}%restore: true`, /:6: /],
  [`never_degrade: &keep [caddy]\n${CHAIN}`, /:1: Anchors/],
  [`${CHAIN}#${'x'.repeat(33_000)}`, /up to 32 KB/],
  [`never_degrade: ${'['.repeat(20_000)}`, /policy.yml/],
  [`${CHAIN}thresholds: { ram: below 40 }`, /can only be "above 40"/],
  [`${CHAIN}thresholds: { battery: above 40 }`, /can only be "below 40"/],
  [`${CHAIN}thresholds: { battery: 0.4 }`, /looks like a fraction/],
  [`${CHAIN}thresholds: { battery: 100 }`, /under 100/],
  [`${CHAIN}last_step_thresholds: { battery: 10 }`, /no threshold/],
  [`${CHAIN}thresholds: { battery: 40 }\nlast_step_thresholds: { battery: 50 }`, /above the threshold, 40/],
  [`${CHAIN}thresholds: { battery: 40 }\nrestore_thresholds: { battery: 30 }`, /must be above/],
  [`${CHAIN}queries: { v: volts }\nthresholds: { v: 12 }\nemergency_thresholds: { v: below 13 }`, /can only be/],
  ...[
    CHAIN.replace(' sonarr,', '\nsonarr,'),
    CHAIN.replace('radarr]', 'radarr\n]'),
    CHAIN.replace('radarr]', 'radarr]#x'),
    `${CHAIN} \t- { tier: 9, services: [x] }`,
    CHAIN.replace('", services', '",, services'),
    CHAIN.replace(' radarr]', '\n  \t    radarr]'),
    CHAIN.replace('Degradables', 'D\\gradables'),
    CHAIN.replace('Degradables', '\x07'),
    CHAIN.replace('sonarr', 's'.repeat(101)),
    `${CHAIN}---\nrestore: true`,
    `${CHAIN}...\nrestore: true`,
    `${CHAIN}"restore":true`,
    `${CHAIN}restore: []`,
    `${CHAIN}thresholds: { x: 1 }\nqueries:\n  x: ||\n    up`,
    `${CHAIN}restor: {}`,
    `${CHAIN}  - {}`,
    `${CHAIN}  - { tier: 3, services: { a: b } }`,
    `${CHAIN}  - tier: 3\n    services: []\n    label: |\n      x`,
    `${CHAIN}never_degrade: { caddy: yes }`,
    `${CHAIN}never_degrade:\n  -\ncaddy`,
    `${CHAIN}stop_last: ['']`,
    `${CHAIN}thresholds: { ram: , cpu: 90 }`,
    `${CHAIN}thresholds: { x: 1 }\nqueries: { x: '' }`,
    `${CHAIN}devices: [{ name: Pump }]`,
    `${CHAIN}devices: [{ name: Pump, shelly: 192.0.2.1 }]`,
    `${CHAIN}devices: [{ name: Pump, shelly: "http://192.0.2.1", chanel: 1 }]`,
    `${CHAIN}devices: [{ name: Pump, shelly: "http://192.0.2.1", channel: 256 }]`,
  ].map((slip) => [slip, /policy.yml/]),
  [order('caddy', 1), /Tier 1 is never stopped/],
  [order('caddy', 'A'), /Tier 1 is never stopped/],
  [`never_degrade: [Pi-hole]\n${order('docker:pihole')}`, /under never_degrade/],
  [`${order('caddy.service')}never_degrade: netbird, caddy`, /under never_degrade/],
  ...['ssh', 'systemd:sshd.service', 'SSH-emergencia'].map((name) => [order(name), /SSH is the way back in/]),
  ...['watchdog', 'refloat-watchdog.timer'].map((name) => [order(name), /it is the watchdog/]),
  ...['"$(id)"', '"a;b"', '--all', '"*"', '"../x"'].map((name) => [order(name), /cannot be read/]),
];

describe('the guard', () => {
  test('reads the chain as operators write it', () => {
    expect(
      parsePolicy(CHAIN, 'policy.yml').tiers.map(({ tier, label, services }) => [tier, label, ...services]),
    ).toEqual([
      [5, 'Efímeros', 'qbittorrent', 'sonarr', 'radarr'],
      [4, 'Degradables', 'jellyfin', 'kavita', 'audiobookshelf'],
      [3, 'Productivos', 'searxng', 'pinry', 'freshrss'],
      [2, 'Importantes', 'immich', 'nextcloud', 'n8n'],
    ]);
  });

  test.for(SAME_AS_CHAIN)('reads spelling %# of it alike', (text) => expect(guardReads(text)).toBe(guardReads(CHAIN)));

  test.for(BROKEN)('says what is wrong with broken policy %#', ([text, words]) => {
    expect(() => parsePolicy(text, 'policy.yml')).toThrow(words);
  });
});

const name = fc.stringMatching(/^(docker:)?[a-z0-9ñ][a-z0-9_.-]{2,6}$/).map(String);
const label = fc.constantFrom(
  'Efímeros',
  'a, b',
  "Bob's",
  'say "no"',
  '$(id) `id`',
  '#1',
  'x: y',
  '[z]',
  '日本',
  '*',
  '',
);
const percent = (min, max) => fc.integer({ min: min * 10, max: max * 10 }).map((tenths) => tenths / 10);
const policies = fc.record(
  {
    thresholds: fc.record(
      {
        ram: percent(30, 96),
        cpu: fc.oneof(percent(1, 99), fc.constant('off')),
        battery: percent(20, 99).chain((level) => fc.constantFrom(level, `below ${level}%`)),
      },
      { requiredKeys: [] },
    ),
    emergency_thresholds: fc.record({ ram: percent(96, 99), temperature: percent(85, 99) }, { requiredKeys: [] }),
    last_step_thresholds: fc.record({ temperature: percent(85, 99) }),
    restore_thresholds: fc.record({ disk: percent(1, 94) }),
    restore: fc.boolean(),
    timing: fc.record({ calm: fc.constantFrom('0', '90s', '2h'), settle: fc.constant('08m') }, { requiredKeys: [] }),
    never_degrade: fc.subarray(['Pi-hole', 'Shelly (bomba pozo)', 'caddy']),
    stop_last: fc.subarray(['ntfy']),
    degradation_order: fc.array(
      fc.record({
        tier: fc.constantFrom(2, 3, 4, 5, 12, 'B', 'd'),
        label,
        services: fc.array(fc.oneof({ arbitrary: name, weight: 9 }, fc.constantFrom('n8n', 'ntfy')), {
          minLength: 1,
          maxLength: 3,
        }),
      }),
      { minLength: 1, maxLength: 3 },
    ),
  },
  { requiredKeys: ['degradation_order'] },
);
const inline = (value) => JSON.stringify(value).replace(/"(tier|label|services)":/g, ' $1: ');
const SPELLINGS = [
  (policy) => JSON.stringify(policy),
  (policy) => JSON.stringify(policy, null, '\t'),
  (policy) => stringify(policy, { lineWidth: 0 }),
  (policy) => stringify(policy, { lineWidth: 0, indent: 4, indentSeq: false, defaultStringType: 'QUOTE_SINGLE' }),
  (policy) => stringify(policy, { collectionStyle: 'flow' }).replaceAll('\n', ' # note\r\n'),
  ({ degradation_order, ...rest }) =>
    `degradation_order:\n${degradation_order.map((tier) => `  -${inline(tier).slice(1, -1)}\n`).join('')}${Object.keys(rest).length ? stringify(rest) : ''}`,
];
const spelled = fc
  .tuple(policies, fc.constantFrom(...SPELLINGS))
  .map(([policy, spell]) => ({ policy, text: spell(policy) }));
const SLIPS = [...' \n\t,:-#[]{}"\'|>&*!?%\\$;í', ': ', '- ', ' #', '\n  ', '---\n', 'tier: ', '$(x)', 'a[$(x)]', ''];
const damaged = fc
  .tuple(
    fc.oneof(
      spelled.map(({ text }) => text),
      fc.constantFrom(CHAIN, ...SAME_AS_CHAIN),
    ),
    fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom(...SLIPS)), { minLength: 1, maxLength: 2 }),
  )
  .map(([whole, slips]) =>
    slips.reduce(
      (text, [at, cut, slip]) => text.slice(0, at % text.length) + slip + text.slice((at % text.length) + cut),
      whole,
    ),
  );
const sample = (arbitrary, numRuns) => fc.sample(fc.noBias(arbitrary), { seed: SEED, numRuns });

describe.skipIf(!canRunWatchdog)('the watchdog', () => {
  test('reads every spelling as the guard does', async () => {
    expect(await watchdogReads([CHAIN, ...SAME_AS_CHAIN])).toEqual(
      [CHAIN, ...SAME_AS_CHAIN].map(() => guardReads(CHAIN)),
    );
  });

  test('refuses what the guard refuses', async () => {
    const readings = await watchdogReads(BROKEN.map(([text]) => text));
    expect(BROKEN.filter((_, at) => readings[at] !== REFUSED)).toEqual([]);
  });

  test('agrees with the guard on generated policies in every spelling', async () => {
    const cases = await sample(spelled, RUNS);
    const expected = cases.map(({ policy }) => guardReads(JSON.stringify(policy)));
    expect(expected.filter((reading) => reading !== REFUSED).length).toBeGreaterThan(RUNS / 2);
    expect(cases.map(({ text }) => guardReads(text))).toEqual(expected);
    expect(await watchdogReads(cases.map(({ text }) => text))).toEqual(expected);
  });

  test('reads or refuses a damaged policy as the guard does', async () => {
    const texts = await sample(damaged, 3 * RUNS);
    const readings = await watchdogReads(texts);
    // A label is only shown, and its escapes may differ.
    const unlabelled = (reading) => reading.replace(/^(tier \d+) \([^]*?\): /gm, '$1: ');
    const both = texts.map((text, at) => ({
      text,
      guard: unlabelled(guardReads(text)),
      watchdog: unlabelled(readings[at]),
    }));
    expect(both.filter(({ guard }) => guard !== REFUSED).length).toBeGreaterThan(RUNS / 10);
    // The watchdog never calls a device, and checks only how its address begins.
    const isDeviceAddress = (text) =>
      guardReads(text.replace(/"http:[^"]*"/, '"http://192.0.2.1"')) !== guardReads(text);
    expect(both.filter(({ text, guard, watchdog }) => guard !== watchdog && !isDeviceAddress(text))).toEqual([]);
  });
});
