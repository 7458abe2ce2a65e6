import { type Document, type LineCounter, type Node, type YAMLError, isAlias, parseDocument, visit } from 'yaml';

/** `${NAME}` and placeholders such as `{key}`, whose braces YAML would take for a group of settings. */
const BRACED =
  /(?<=\$)\{[^{}\n]*\}|\{(?:keys?|from|to|flow|attempt|idempotencyKey|receipt|timestamp|body|headers)(?:\.[\w.-]+|:\w+)?\}/g;
const OPEN = '\ue000';
const CLOSE = '\ue001';
/** Where spaces are syntax. Text from a web page has no-break spaces there. */
const SPACING = /^[ \u00a0-]+|(?<=:)[ \u00a0]+|(?<![ \u00a0])[ \u00a0]+(?=#|$)/gm;

interface Problem {
  offset: number;
  cause: string;
  fix: string;
}

const QUOTE_IT = 'Put the value in single quotes if it starts with or holds one of { } [ ] , * ! ` " or ": ".';

const FIXES: [words: RegExp, fix: string][] = [
  [/end with a|closing/i, 'Close the bracket or quote that is open here or just above.'],
  [/same column|implicit|block mapping/i, 'Line it up with the settings beside it, and put a space after each colon.'],
];

const PLAIN_WORDS: Partial<Record<YAMLError['code'], Omit<Problem, 'offset'>>> = {
  TAB_AS_INDENT: { cause: 'This line is indented with a tab.', fix: 'Indent with spaces.' },
  DUPLICATE_KEY: { cause: 'This name is here twice.', fix: 'Remove one of the two, or check its indentation.' },
  MULTIPLE_DOCS: { cause: 'A second document starts here.', fix: 'Remove the --- line.' },
  MULTILINE_IMPLICIT_KEY: { cause: 'This line is not "name: value".', fix: 'Put a colon and a space after the name.' },
  BLOCK_AS_IMPLICIT_KEY: {
    cause: 'This setting has both a value and further settings.',
    fix: 'Check the indentation of this line and the next, and put a value that holds ": " in quotes.',
  },
};

/** The parser leaves these until the values are asked for, and then gives no place. */
function brokenAlias(document: Document): Problem | undefined {
  const anchors = new Map<string, Node>();
  let problem: Problem | undefined;
  visit(document, {
    Node(_, node, around) {
      if (!isAlias(node)) return void (node.anchor && anchors.set(node.anchor, node));
      const anchored = anchors.get(node.source);
      if (anchored && !around.includes(anchored)) return undefined;
      const cause = 'A value that starts with * refers to an anchor, and there is none of that name before it.';
      problem = { offset: node.range?.[0] ?? 0, cause, fix: QUOTE_IT };
      return visit.BREAK;
    },
  });
  return problem;
}

function syntaxProblem({ errors, warnings }: Document): Problem | undefined {
  // A tab throws the parser off before it is reached.
  const error = errors.find(({ code }) => code === 'TAB_AS_INDENT') ?? errors[0] ?? warnings[0];
  if (!error) return undefined;
  const words = error.message.split('\n')[0] ?? '';
  const fix = FIXES.find(([pattern]) => pattern.test(words))?.[1] ?? QUOTE_IT;
  return { offset: error.pos[0], cause: `This is not valid YAML: ${words}.`, fix, ...PLAIN_WORDS[error.code] };
}

function copiedFence(text: string): Problem | undefined {
  const offset = text.search(/^```/m);
  return offset < 0
    ? undefined
    : { offset, cause: 'This is not valid YAML.', fix: 'Remove any ``` line that was copied along.' };
}

/** Parses YAML as people write a config. Every offset stays that of `text`. */
export function parseSettings(text: string, lineCounter: LineCounter): { document: Document; problem?: Problem } {
  const masked = text
    .replace(BRACED, (braced) => OPEN + braced.slice(1, -1) + CLOSE)
    .replace(/\r(?!\n)/g, '\n')
    .replace(SPACING, (spaces) => spaces.replaceAll('\u00a0', ' '));
  const document = parseDocument(masked, { lineCounter, merge: true, prettyErrors: false, logLevel: 'error' });
  const problem = copiedFence(text) ?? syntaxProblem(document) ?? brokenAlias(document);
  if (problem) return { document, problem };
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'string') node.value = node.value.replaceAll(OPEN, '{').replaceAll(CLOSE, '}');
      // Such digits are an id or a password, and would change as a number.
      if (typeof node.value === 'number' && /^(0\d+|\d{16,})$/.test(node.source ?? '')) node.value = node.source;
    },
  });
  return { document };
}
