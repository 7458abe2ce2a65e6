import { number } from './grammar.ts';

/** What is wrong with an expression, or with the body that it reads. */
export const INTAKE = {
  'expression.invalid': ({ reason }: { reason: string }) => `This is not a valid expression: ${reason}.`,
  'expression.invalidHint': 'Expressions are JSONata, such as body.id or body.status = "paid".',
  'expression.failed': ({ reason }: { reason: string }) => `The expression failed: ${reason}`,
  'expression.problemAt': ({ problem, position }: { problem: string; position: number }) =>
    `${problem} (at character ${position})`,
  'expression.strayName': ({ name }: { name: string }) =>
    `Expressions see \`body\`, \`headers\` and \`query\`, so "${name}" would always be missing.`,
  'expression.meantBody': ({ path }: { path: string }) => `Did you mean body.${path}?`,
  'expression.quoteText': ({ name }: { name: string }) => `If "${name}" is text, put it in double quotes.`,
  'expression.headerName': 'A header name in this expression would never match.',
  'expression.headerNameHint': 'Write it in lower case between backticks, such as headers.`x-github-event`.',

  'json.tooManyDigits': ({ most }: { most: number }) => `It has a number of more than ${most} digits.`,
  'json.tooDeep': ({ most }: { most: number }) => `Its objects and lists are nested more than ${number(most)} deep.`,
  'json.tooManyContainers': ({ most }: { most: number }) => `It has more than ${number(most)} objects and lists.`,

  'body.unreadable': ({ why }: { why: string }) => `The body cannot be read: ${why}`,
  'query.unreadable': ({ why }: { why: string }) => `The query of the address cannot be read: ${why}`,
  'form.tooManyFields': ({ most }: { most: number }) => `It has more than ${number(most)} fields.`,
  'form.noBoundary': 'Its Content-Type says multipart, but names no boundary.',

  'edit.notAForm': ({ problem }: { problem: string }) =>
    `The original is a form, and this cannot be sent as one. ${problem}`,
  'edit.notFields': 'Write it on one line, such as id=7&name=Ana, or as JSON, such as {"id": 7, "name": "Ana"}.',
  'edit.nestedField': ({ name }: { name: string }) => `"${name}" holds an object, and a field of a form holds text.`,
  'edit.notInCharset': ({ text, charset }: { text: string; charset: string }) =>
    `Its charset, ${charset}, lacks "${text}".`,

  'body.notJson': ({ why }: { why: string }) => `The body is not JSON in UTF-8: ${why}`,

  'forged.unsigned': ({ header }: { header: string }) =>
    `The ${header} header is missing or empty. Is a secret set at the sender?`,
  'forged.mismatch': 'The signature does not match. The secret differs, or a proxy changed the body.',
  'forged.old': ({ by }: { by: string }) =>
    `The signature is right but ${by} old. It is a replay, or one of the two clocks is wrong.`,
  'forged.early': ({ by }: { by: string }) =>
    `The signature is right but ${by} in the future. It is a replay, or one of the two clocks is wrong.`,
  'forged.noPayload': 'The request should hold its event in one field, "payload", and does not.',
  'forged.prefix': ({ header, prefix }: { header: string; prefix: string }) =>
    `The ${header} header does not start with "${prefix}".`,
  'forged.noTime': ({ header }: { header: string }) => `The ${header} header is missing or is not a Unix time.`,
  'forged.token': 'The token does not match.',
  'forged.noParameter': ({ name }: { name: string }) => `The address has no "${name}" parameter.`,
  'forged.noHeader': ({ header }: { header: string }) => `The ${header} header is missing.`,
  'forged.verifyToken': 'The verify token does not match.',
  'forged.otherRecord': 'The signature is right, but the body names another record than the address does.',
  'forged.noPart': ({ header, label }: { header: string; label: string }) =>
    `The ${header} header lacks its ${label} part.`,
  'forged.noTimePart': ({ header, label }: { header: string; label: string }) =>
    `The ${header} header lacks its ${label} part, or that is not a Unix time.`,
  'forged.otherAddress': ({ address }: { address: string }) =>
    `The signature does not match. The secret differs, or the sender calls another address than ${address}: set publicUrl, or the webhook's url.`,
  'forged.noIdOrTime': ({ id, time }: { id: string; time: string }) =>
    `The ${id} or ${time} header is missing or unreadable.`,
  'forged.notV1': ({ header }: { header: string }) =>
    `The ${header} header has no v1 signature, the only kind supported.`,

  'intake.filtered': ({ filter }: { filter: string }) => `It does not pass the filter: ${filter}`,
  'intake.noItems': ({ split }: { split: string }) => `Nothing to split: ${split} has no items.`,
  'intake.tooManyItems': ({ most }: { most: number }) => `It splits into more than ${most} items.`,
  'intake.itemsTooLarge': ({ size }: { size: string }) =>
    `Its items, each with its headers, come to more than ${size}.`,
  'intake.noKeyGiven': 'No key was given.',
  'intake.lacks': ({ what, rule, fault }: { what: string; rule: string; fault: string }) =>
    `No ${what}: ${rule} ${fault}.`,
  'intake.key': 'key',
  'intake.order': 'order group',
  'intake.version': 'version (a number or an ISO time)',
  'intake.priority': 'priority (a whole number)',
  'intake.isMissing': 'is missing',
  'intake.isEmpty': 'is empty',
  'intake.isUnknownForm': 'is not in a known form',
  'intake.isInexact': 'is not an exact number',
  'intake.isUnusableList': 'is a list with an unusable part',
  'intake.isNotText': 'is not text or a number',
};
