import { PerformanceObserver } from 'node:perf_hooks';
import { getHeapSpaceStatistics, setFlagsFromString } from 'node:v8';

/** Both halves together. V8 doubles it, so this stops it at 32 MB. */
const YOUNG_HEAP_GROWS_BELOW_BYTES = 20 * 1024 * 1024;

const youngHeapBytes = () =>
  getHeapSpaceStatistics().find(({ space_name }) => space_name === 'new_space')?.space_size ?? 0;

/**
 * V8's defaults spend memory for very little speed. These settings hold for the whole process,
 * so only Refloat's own commands may call this.
 */
export function keepHeapSmall(): void {
  // Optimising the HTTP client's WebAssembly parser takes 40 MB for a moment.
  setFlagsFromString('--no-wasm-tier-up --no-wasm-dynamic-tiering');
  // By default, garbage may gather to several times the size of what is in use.
  setFlagsFromString('--heap-growing-percent=70');

  // `--max-semi-space-size` is read only as Node starts. The young heap shrinks at rest, and must then grow again.
  let isGrowing = true;
  new PerformanceObserver(() => {
    const mayGrow = youngHeapBytes() < YOUNG_HEAP_GROWS_BELOW_BYTES;
    if (mayGrow !== isGrowing) setFlagsFromString(`--semi-space-growth-factor=${mayGrow ? 2 : 1}`);
    isGrowing = mayGrow;
  }).observe({ type: 'gc' });
}
