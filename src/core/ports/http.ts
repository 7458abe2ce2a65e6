import type { Body, Headers } from '../body.ts';
import type { Call } from './runtime.ts';

export interface HttpRequest {
  url: string | URL;
  /** GET without a body, POST with one. */
  method?: string | undefined;
  headers?: Readonly<Headers> | undefined;
  body?: Body | undefined;
  /** For this request alone. The call has its own limit; without either it is 30 s. */
  timeoutMs?: number | undefined;
  /** The reply is cut here and marked `truncated`. 32 MB unless set. */
  maxReplyBytes?: number | undefined;
}

export interface HttpReply {
  status: number;
  statusText: string;
  headers: Headers;
  /** Unpacked, if it came compressed. */
  body: Buffer;
  truncated: boolean;
  /** In its charset, for a person to read. It never throws. */
  text(): string;
  /** Exact for large integers, and read past PHP's notices. Throws if the body is cut short or is not JSON. */
  json(): unknown;
}

export interface HttpClient {
  /**
   * Resolves for any status and follows no redirect. Without a reply it rejects with an OutcomeError:
   * `unavailable` if nothing was sent, `doubt` if something was. The time goes to `call` under the host.
   */
  request(request: HttpRequest, call?: Call): Promise<HttpReply>;
  close(): Promise<void>;
}
