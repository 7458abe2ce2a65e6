import { type Document, type ErrorCode, LineCounter, isNode, isScalar, parseDocument, visit } from 'yaml';
import { type OptionPath, OptionsError, RefloatError } from '../core/errors.ts';
import { isRecord } from '../core/json.ts';
import { clip } from '../core/key.ts';
import { type Text, say } from '../core/sentences/index.ts';
import { formatSize } from '../core/units.ts';
import { type Policy, toPolicy } from './policy.ts';

export const MOST_POLICY_BYTES = 32 * 1024;
const MOST_MISTAKES = 10;

const NOT_A_SETTING = 'Write a setting as its name, a colon, a space and its value.';
const PLAINER: Partial<Record<ErrorCode, string>> = {
  MULTIPLE_DOCS: 'A policy is one document. Remove this "---".',
  MULTILINE_IMPLICIT_KEY: `This line is not a setting. ${NOT_A_SETTING}`,
};

const ONE_LINE_TIER = /^( *- +)(?:tier|label|services)[ \t]*:/;
/** A comma between two settings of such a line, after the things that may hold commas of their own. */
const SEPARATOR =
  /:[ \t]+(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*'|\[[^\]]*\]?)|[ \t]#.*|(,[ \t]*(?=(?:tier|label|services)[ \t]*:|$)|,(?=[ \t]+#))/g;

/** `- tier: 5, label: x, services: [a]` is not YAML, so it becomes one line per setting. */
function spreadTiers(text: string): { yaml: string; lineNumbers: number[] } {
  const lines = text.split(/\r\n?|\n/).flatMap((line, index) => {
    const indent = ONE_LINE_TIER.exec(line)?.[1]?.replace('-', ' ');
    const spread = indent ? line.replace(SEPARATOR, (kept, comma) => (comma ? `\n${indent}` : kept)) : line;
    return spread.split('\n').map((part) => ({ part, number: index + 1 }));
  });
  return { yaml: lines.map(({ part }) => part).join('\n'), lineNumbers: lines.map(({ number }) => number) };
}

/** The first piece of YAML that the watchdog could not read. The two must accept the same files. */
function beyondTheWatchdog(document: Document, yaml: string): { offset: number; what: string } | undefined {
  let found: ReturnType<typeof beyondTheWatchdog>;
  const queries: unknown = document.get('queries', true);
  visit(document, {
    Pair(_, { key }) {
      const [offset = 0, end] = (isNode(key) && key.range) || [];
      const before = yaml.slice(yaml.lastIndexOf('\n', offset) + 1, offset);
      if (/\?\s+$/.test(before) || !/^[ \t]*:/.test(yaml.slice(end))) {
        found = { offset, what: NOT_A_SETTING };
      }
      return found && visit.BREAK;
    },
    Node(_, node, ancestors) {
      const [offset = 0, end] = node.range ?? [];
      const isBlock = isScalar(node) && node.type?.startsWith('BLOCK');
      if (node.anchor || node.tag || yaml[offset] === '*') {
        found = { offset, what: 'Anchors, aliases and tags are not read here. Write the value out.' };
      } else if (isBlock ? ancestors.at(-2) !== queries : isScalar(node) && yaml.slice(offset, end).includes('\n')) {
        found = { offset, what: 'This value runs on to the next line. Is a comma, a colon or a dash missing?' };
      }
      return found && visit.BREAK;
    },
  });
  return found;
}

function offsetOf(document: Document, path: OptionPath): number {
  const node: unknown = document.getIn(path, true);
  if (isNode(node) && node.range) return node.range[0];
  return path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0;
}

/** Reads a policy file's text. Throws a RefloatError that names `source` and the line of each mistake. */
export function parsePolicy(text: string, source: string): Policy {
  const refusal = (message: Text) => new RefloatError('invalid_policy', message);
  const whole = (reason: Text) => refusal(say('guard.about', { subject: source, reason }));
  if (Buffer.byteLength(text) > MOST_POLICY_BYTES) {
    throw whole(say('guard.policyTooLarge', { size: formatSize(MOST_POLICY_BYTES) }));
  }
  // eslint-disable-next-line no-control-regex
  if (/[\0-\x08\v\f\x0e-\x1f]/.test(text)) throw whole(say('guard.policyNotText'));
  if (text.trimStart().startsWith('<')) throw whole(say('guard.policyIsPage'));
  if (/^```/m.test(text)) throw whole(say('guard.policyIsFenced'));

  // Text copied from a web page has no-break spaces.
  const { yaml, lineNumbers } = spreadTiers(text.replace(/^\ufeff/, '').replaceAll('\u00a0', ' '));
  const lineCounter = new LineCounter();
  const document = parseDocument(yaml, { schema: 'failsafe', prettyErrors: false, logLevel: 'error', lineCounter });
  const at = (offset: number) => `${source}:${lineNumbers[lineCounter.linePos(offset).line - 1] ?? 1}:`;

  const [error] = document.errors;
  if (error) throw refusal(`${at(error.pos[0])} ${PLAINER[error.code] ?? `${clip(error.message, 200)}.`}`);
  const beyond = beyondTheWatchdog(document, yaml);
  if (beyond) throw refusal(`${at(beyond.offset)} ${beyond.what}`);
  const content: unknown = document.toJS();
  if (!isRecord(content)) throw whole(say('guard.policyHasNoOrder'));

  try {
    return toPolicy(content);
  } catch (error) {
    if (!(error instanceof OptionsError)) throw error;
    const lines = error.mistakes.slice(0, MOST_MISTAKES).map(({ path, message, hint = '' }) => {
      const setting = path.findLast((part) => typeof part === 'string');
      return clip(`${at(offsetOf(document, path))} ${setting}: ${message} ${hint}`.trim(), 500);
    });
    throw refusal(lines.join('\n'));
  }
}
