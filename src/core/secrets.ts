import { isRecord } from './json.ts';

export const SECRET_NAME =
  /secret|token(?!url)|passw|authorization|cookie|signature|api[-_]?key|access[-_]?key|^sign$/i;
/** Hiding anything shorter would garble ordinary text. */
const SHORTEST_SECRET = 6;

export function withoutSecrets(text: string, secrets: readonly string[], standIn = '[secret]'): string {
  return secrets.reduce((clean, secret) => clean.replaceAll(secret, standIn), text);
}

/** The credentials in use, so that they can be taken out of whatever is logged or stored. */
export class Secrets {
  #values: string[] = [];

  add(secret: string): void {
    const bare = secret.replace(/^(bearer|basic|token) /i, '');
    const spellings = [bare, JSON.stringify(bare).slice(1, -1), new URLSearchParams({ v: bare }).toString().slice(2)];
    const fresh = spellings.filter((text) => text.length >= SHORTEST_SECRET);
    this.#values = [...new Set([...this.#values, ...fresh])].sort((a, b) => b.length - a.length);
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

  /** Longest first, so that none is hidden only in part. */
  get values(): readonly string[] {
    return this.#values;
  }

  readonly redact = (text: string): string => withoutSecrets(text, this.#values);

  #addFromUrl(url: URL): void {
    this.add(url.password);
    for (const [name, value] of url.searchParams) if (SECRET_NAME.test(name)) this.add(value);
  }
}
