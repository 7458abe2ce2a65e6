import { bodyBytes } from './body.ts';
import { charsetOf, decodeContent, unpack } from './content.ts';
import { RefloatError, codeOf, textOf } from './errors.ts';
import { parseJson } from './json.ts';
import { clip } from './key.ts';
import { crashIn, failedReadIn, splitOutput } from './php-output.ts';
import type { HttpReply } from './ports/http.ts';
import { type Text, say } from './sentences/index.ts';
import { formatSize } from './units.ts';

type Content = Pick<HttpReply, 'headers' | 'body' | 'truncated'>;

const QUOTED_LENGTH = 8192;

const unreadable = (why: Text, cause?: unknown) => new RefloatError('unreadable_reply', why, { cause });

/** The words of a page or a message, on one line. */
export function plainWords(text: string, length = 300): string {
  const words = text.replace(/<[^<>]{0,500}>/g, ' ').replace(/\s+/g, ' ');
  return clip(words.trim(), length);
}

/** Puts the unpacked body in place of the packed one. One that cannot be unpacked stays, for `answerIn` to refuse. */
export function unpackReply(reply: Content, maxBytes: number): void {
  if (!reply.headers['content-encoding'] || reply.truncated) return;
  try {
    if (reply.body.length > 0) reply.body = bodyBytes(unpack(reply.body, reply.headers, maxBytes));
    delete reply.headers['content-encoding'];
  } catch (error) {
    if (codeOf(error) !== 'ERR_BUFFER_TOO_LARGE') return;
    reply.truncated = true;
  }
}

/** All that a reply says, for a person to read. It never throws, so nothing that is sent on may come from it. */
export function textOfReply({ body, headers }: Content): string {
  try {
    return decodeContent(body, charsetOf(headers['content-type']));
  } catch {
    return new TextDecoder().decode(body);
  }
}

/** The start of a reply, to be stored with an attempt. */
export function quoteOf(reply: Content): string {
  return textOfReply(reply).slice(0, QUOTED_LENGTH);
}

export function tooLong({ body, headers }: Content): Text {
  return headers['content-encoding']
    ? say('reply.unpacksTooLong')
    : say('reply.tooLong', { size: formatSize(body.length) });
}

/** The exact text that the service meant to send. Throws where that cannot be known. */
export function answerIn(reply: Content): string {
  const { body, headers } = reply;
  if (reply.truncated) throw unreadable(tooLong(reply));
  const coding = headers['content-encoding'];
  if (coding) throw unreadable(say('reply.badlyPacked', { coding: clip(coding, 40) }));
  let output: string;
  try {
    output = decodeContent(body, charsetOf(headers['content-type']));
  } catch (cause) {
    throw unreadable(say('reply.unreadable', { why: textOf(cause) }), cause);
  }
  const { answer, clutter } = splitOutput(output);
  const trouble = crashIn(output) ?? failedReadIn(clutter);
  if (trouble) throw unreadable(say('reply.phpFailed', { words: plainWords(trouble) }));
  return answer;
}

/** A reply's JSON, exact for large numbers. */
export function jsonIn(reply: Content): unknown {
  const answer = answerIn(reply);
  try {
    return parseJson(answer);
  } catch (cause) {
    // The parser's message quotes the body, which may be a customer's record or half a credential.
    const type = clip(reply.headers['content-type'] ?? '', 80);
    const trouble = /^[[{]/.test(answer) ? undefined : failedReadIn(answer);
    throw unreadable(
      trouble ? say('reply.phpFailed', { words: plainWords(trouble) }) : say('reply.notJson', { type }),
      cause,
    );
  }
}
