/** What is wrong with a reply, or with a row for a table. */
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
  'reply.quoted': ({ words, excerpt }: { words: string; excerpt: string }) => `${words}: ${excerpt}`,
  'reply.refused': ({ status }: { status: number }) => `Refused with HTTP ${status}`,
  'reply.cannotBeJudged': ({ why }: { why: string }) => `The reply cannot be judged (${why})`,
  'reply.notTrue': ({ status, rule }: { status: number; rule: string }) => `HTTP ${status}, but ${rule} is not true`,
  'reply.but': ({ status, why }: { status: number; why: string }) => `HTTP ${status}, but ${why}`,
  'reply.lostStatus': 'PHP printed a warning before it could set the status, so this may be a refusal',
  'reply.crashed': 'PHP failed on the way',

  'sql.otherKey': ({ table }: { table: string }) =>
    `${table} takes this row for one with another key, which was left as it is. Either the key's collation ignores ` +
    'case or accents, so give the column a binary one, or both have the same value in another unique column.',
  'sql.keyWouldChange': ({ column, key, stored }: { column: string; key: string; stored: string }) =>
    `The column "${column}" would store the key "${key}" as "${stored}", which is another key. ` +
    'Make the column VARCHAR, or have the flow give the key in that form.',
  'sql.wouldRound': ({ column, amount, scale }: { column: string; amount: string; scale: number }) =>
    `The column "${column}" would round ${amount} to ${scale} decimals. Widen it, or use $round in the transform.`,
  'sql.wouldLoseDigits': ({ column, amount }: { column: string; amount: string }) =>
    `The column "${column}" keeps numbers in floating point, and would lose digits of ${amount}. Make it DECIMAL, or TEXT in SQLite.`,
  'sql.timeIsNumber': ({ column }: { column: string }) => `The column "${column}" holds numbers, not times.`,
  'sql.timeIsNumberHint': 'List with a query that names their format, as in {from:unix}.',
};
