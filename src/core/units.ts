export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

const DURATION_UNITS = { d: DAY, h: HOUR, m: MINUTE, s: SECOND, ms: 1 };
const DURATION_PART = /(\d{1,12}(?:\.\d{1,6})?) ?(ms|s|m|h|d) ?/gy;
const LONGEST_MS = 36_500 * DAY;

/** `90s`, `1.5h` or `1h30m` in milliseconds. A bare number has no unit, so only `0` is read. */
export function parseDuration(text: string): number | undefined {
  const trimmed = text.trim();
  if (trimmed === '0') return 0;
  let total = 0;
  let read = 0;
  for (const [part, amount, unit] of trimmed.matchAll(DURATION_PART)) {
    total += Number(amount) * DURATION_UNITS[unit as keyof typeof DURATION_UNITS];
    read += part.length;
  }
  return read > 0 && read === trimmed.length && total <= LONGEST_MS ? Math.round(total) : undefined;
}

/** The two largest units, such as `1h 30m`. */
export function formatDuration(ms: number): string {
  if (ms < SECOND) return `${Math.round(ms)}ms`;
  if (ms < 10 * SECOND) return `${Number((ms / SECOND).toFixed(1))}s`;
  const parts: string[] = [];
  let rest = Math.round(ms / SECOND) * SECOND;
  for (const [unit, size] of Object.entries(DURATION_UNITS)) {
    if (rest >= size || parts.length > 0) parts.push(`${Math.floor(rest / size)}${unit}`);
    rest %= size;
  }
  return parts
    .slice(0, 2)
    .filter((part) => !part.startsWith('0'))
    .join(' ');
}

const SIZE_PREFIXES = ['', 'k', 'm', 'g', 't'];

/** `25MB` or `1.5GiB` in bytes. Both spellings count in 1024s. */
export function parseSize(text: string): number | undefined {
  const match = /^(\d{1,12}(?:\.\d{1,6})?) ?(?:([kmgt])i?)?b$/.exec(text.trim().toLowerCase());
  const bytes = match && Math.round(Number(match[1]) * 1024 ** SIZE_PREFIXES.indexOf(match[2] ?? ''));
  return Number.isSafeInteger(bytes) ? (bytes as number) : undefined;
}

export function formatSize(bytes: number): string {
  const power = Math.min(SIZE_PREFIXES.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${SIZE_PREFIXES[power]?.toUpperCase()}B`;
}

export interface Rate {
  count: number;
  perMs: number;
}

/** `2/s`, `100/m` or `500/15m`. */
export function parseRate(text: string): Rate | undefined {
  const match = /^(\d{1,9}) ?\/ ?(\d*)(ms|s|m|h|d)$/.exec(text.trim());
  if (!match) return undefined;
  const rate = { count: Number(match[1]), perMs: parseDuration(`${match[2] || 1}${match[3]}`) ?? 0 };
  return rate.count > 0 && rate.perMs > 0 ? rate : undefined;
}

/** `1 job`, `2,000 jobs`. */
export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${String(count).replace(/\B(?=(\d{3})+$)/g, ',')} ${count === 1 ? noun : many}`;
}

export const percent = (share: number) => `${Math.round(share * 100)}%`;
