import { readFileSync } from 'node:fs';
import ts from 'typescript';

/** Stands for any value. */
const VALUE = '7';

/** These write for the command line only. */
const NOT_SHOWN = ['runbook', 'advice', 'missingCommit', 'describeDifference'];

const isJoined = (node) =>
  ts.isBinaryExpression(node) && ts.isStringLiteral(node.left) && node.operatorToken.getText() === '+';
const isText = (node) => ts.isStringLiteralLike(node) || ts.isTemplateExpression(node) || isJoined(node);
const calls = (node, name) => ts.isCallExpression(node) && node.expression.getText() === name;

function declarationOf(name: ts.Identifier) {
  for (let scope: ts.Node = name; scope; scope = scope.parent) {
    const declared = (scope.statements ?? [])
      .flatMap((statement) => statement.declarationList?.declarations ?? [])
      .find((each) => each.name.getText() === name.text);
    if (declared) return declared.initializer;
  }
}

/** Each text that an expression can give. `used` collects the literals that went into them. */
function textsOf(node, used: Set<ts.Node>): string[] {
  if (!node) return [VALUE];
  const inner = (part) => textsOf(part, used);
  if (isText(node)) used.add(node);
  if (ts.isStringLiteralLike(node)) return [node.text];
  if (isJoined(node)) return [inner(node.left)[0] + inner(node.right)[0]];
  if (ts.isParenthesizedExpression(node)) return inner(node.expression);
  if (ts.isConditionalExpression(node)) return [...inner(node.whenTrue), ...inner(node.whenFalse)];
  if (ts.isIdentifier(node)) return inner(declarationOf(node));
  if (calls(node, 'plural')) {
    const [one, many = `${one}s`] = node.arguments.slice(1).flatMap(inner);
    return [`1 ${one}`, `2 ${many}`];
  }
  if (!ts.isTemplateExpression(node)) return [VALUE];
  return node.templateSpans.reduce(
    (starts, { expression, literal }) =>
      starts.flatMap((start) => inner(expression).map((text) => start + text + literal.text)),
    [node.head.text],
  );
}

/** An example of each sentence or phrase that a source file can write, in the statements that match `only`. */
export function sentencesIn(path: string, only = /./): string[] {
  const file = ts.createSourceFile(path, readFileSync(path, 'utf8'), ts.ScriptTarget.Latest, true);
  const literals = [];
  (function visit(node) {
    const isLogged = ts.isCallExpression(node) && /\blog[.[]/.test(node.expression.getText());
    if (isLogged || (ts.isFunctionDeclaration(node) && NOT_SHOWN.includes(node.name.text))) return;
    if (isText(node) && only.test(ts.findAncestor(node, ts.isStatement).getText())) literals.push(node);
    node.forEachChild(visit);
  })(file);
  const parts = new Set<ts.Node>();
  const texts = literals.map((literal) => {
    const used = new Set<ts.Node>();
    const found = textsOf(literal, used);
    for (const part of used) if (part !== literal) parts.add(part);
    return found;
  });
  const sentences = texts
    .flatMap((found, at) => (parts.has(literals[at]) ? [] : found))
    // A value beside a sentence is another sentence.
    .flatMap((text) =>
      text
        .trim()
        .replace(/^7 (?=[A-Z][a-z])|(?<=\.)7+$/g, '')
        .split(/(?<=\.) /),
    );
  return [...new Set(sentences)].filter((sentence) => /[a-z]{2}/.test(sentence) && /^[A-Z][a-z]|\s/.test(sentence));
}
