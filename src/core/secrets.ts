import { unescape } from 'node:querystring';
import { concealer } from './concealer.ts';
import { isRecord } from './json.ts';

export const SECRET_NAME =
  /secret|token(?!url)|passw|authorization|cookie|signature|api[-_]?key|access[-_]?key|^sign$/i;
/** Hiding anything shorter would garble ordinary text. */
export const SHORTEST_SECRET = 6;
/** A connector names the credentials of its config first. Later ones are tokens, each of which replaces an earlier one. */
const KEPT_FIRST = 16;
const KEPT_LATEST = 32;

/** The credentials in use, so that they can be taken out of whatever is logged or stored. */
export class Secrets {
  readonly #byOwner = new Map<string | undefined, string[]>();
  #conceal: ((text: string) => string) | undefined;

  /** With an `owner`, such as a destination, it is forgotten once that owner has added many newer ones. */
  add(secret: string, owner?: string): void {
    const bare = secret.trim().replace(/^(bearer|basic|token) /i, '');
    if (bare.length < SHORTEST_SECRET) return;
    const kept = this.#byOwner.getOrInsert(owner, []);
    const at = kept.indexOf(bare);
    if (at >= KEPT_FIRST) kept.push(...kept.splice(at, 1));
    if (at >= 0) return;
    kept.push(bare);
    if (owner !== undefined && kept.length > KEPT_FIRST + KEPT_LATEST) kept.splice(KEPT_FIRST, 1);
    this.#conceal = undefined;
  }

  /** Adds every option that is named like a credential, and those inside addresses. */
  addFrom(options: unknown, name = ''): void {
    if (Array.isArray(options)) {
      for (const item of options) this.addFrom(item, name);
    } else if (isRecord(options) && Object.getPrototypeOf(options) === Object.prototype) {
      for (const [inner, value] of Object.entries(options)) this.addFrom(value, inner);
    } else if (typeof options === 'string') {
      if (SECRET_NAME.test(name)) this.add(options);
      else if (URL.canParse(options)) this.#addFromUrl(new URL(options));
    }
  }

  get values(): readonly string[] {
    return [...new Set([...this.#byOwner.values()].flat())];
  }

  /** The text with `[secret]` for each credential, in whichever encoding it stands. */
  readonly redact = (text: string): string => (this.#conceal ??= concealer(this.values))(text);

  #addFromUrl(url: URL): void {
    this.add(unescape(url.password));
    for (const [name, value] of url.searchParams) if (SECRET_NAME.test(name)) this.add(value);
  }
}
