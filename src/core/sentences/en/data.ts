/** What is wrong with a reply, a file or a table. */
export const DATA = {
  'content.unknownCharset': ({ charset }: { charset: string }) => `Its charset, ${charset}, is not a known one.`,
  'content.notInCharset': ({ charset }: { charset: string }) =>
    `It holds bytes that are not ${charset} text. Its Content-Type must name the right charset.`,

  'reply.tooLong': ({ size }: { size: string }) => `The reply is longer than ${size}.`,
  'reply.unpacksTooLong': 'The reply is longer than allowed once it is unpacked.',
  'reply.badlyPacked': ({ coding }: { coding: string }) =>
    `The reply says that it is compressed with ${coding}, but cannot be unpacked.`,
  'reply.unreadable': ({ why }: { why: string }) => `The reply cannot be read. ${why}`,
  'reply.phpFailed': ({ words }: { words: string }) => `The reply shows that PHP failed: ${words}`,
  'reply.notJson': ({ type }: { type: string }) => `The reply is not JSON (${type || 'no content type'}).`,
  'reply.from': ({ address, status, why }: { address: string; status: number; why: string }) =>
    `${address} answered HTTP ${status}. ${why}`,
  'reply.lostStatus': 'PHP printed a warning before it could set the status, so this may be a refusal',
  'reply.crashed': 'PHP failed on the way',
};
