import { snappyCompress } from 'hysnappy';
import { field } from '../../test/support/telemetry.ts';
import { times } from './figures.mjs';

const REQUESTS_A_SCRAPE = 20;
const SCRAPE_MS = 15_000;
/** A value's tag and 8 bytes, and a time's tag and 6. */
const SAMPLE_BYTES = 16;

/** Like a node exporter's, with room at the end for one sample. */
function seriesOf(number) {
  const labels = {
    __name__: `node_metric_${number % 97}_seconds_total`,
    cpu: String(number % 16),
    device: `sd${number % 7}`,
    instance: `host-${Math.floor(number / 800)}:9100`,
    job: 'node',
    site: 'farm',
  };
  const encoded = Object.entries(labels).map(([name, value]) => field(1, field(1, name), field(2, value)));
  return field(1, ...encoded, field(2, Buffer.alloc(SAMPLE_BYTES)));
}

/** `count` remote writes of `samples` each. Every twenty are one scrape, with new values at a later time. */
export function remoteWrites(samples, count) {
  const parts = times(REQUESTS_A_SCRAPE, (part) => times(samples, (at) => seriesOf(part * samples + at)));
  const start = Date.now() - (count / REQUESTS_A_SCRAPE) * SCRAPE_MS;
  return times(count, (at) => {
    const time = field(2, Math.floor(start) + Math.floor(at / REQUESTS_A_SCRAPE) * SCRAPE_MS);
    const all = parts[at % REQUESTS_A_SCRAPE];
    for (const series of all) {
      const sampleAt = series.length - SAMPLE_BYTES;
      series[sampleAt] = 0x09;
      series.writeDoubleLE(Math.round(Math.random() * 1e8) / 100, sampleAt + 1);
      series.set(time, sampleAt + 9);
    }
    return Buffer.from(snappyCompress(Buffer.concat(all)));
  });
}
