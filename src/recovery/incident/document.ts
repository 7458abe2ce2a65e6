import type { Text } from '../../core/sentences/index.ts';
export type Block<Words = string> =
  { heading: Words } | { text: Words } | { head: Words[]; rows: (Words | number)[][] };

/** Puts every text into words before it is escaped. */
export function mapTexts(blocks: Block<Text>[], words: (text: Text) => string): Block[] {
  const cell = (value: Text | number) => (typeof value === 'number' ? value : words(value));
  return blocks.map((block) => {
    if ('heading' in block) return { heading: words(block.heading) };
    if ('text' in block) return { text: words(block.text) };
    return { head: block.head.map(words), rows: block.rows.map((row) => row.map(cell)) };
  });
}

const markdownText = (text: string | number) =>
  String(text)
    .replace(/[\\`*_[\]<>|&~]/g, '\\$&')
    .replace(/\p{Cc}+/gu, ' ');
const htmlText = (text: string | number) => String(text).replace(/[&<>"']/g, (char) => `&#${char.charCodeAt(0)};`);

/** Undoes the escapes of either format. */
export const asRead = (written: string) =>
  written.replace(
    /\\([\\`*_[\]<>|&~])|&#(\d+);/g,
    (_, char?: string, code?: string) => char ?? String.fromCharCode(Number(code)),
  );

export function toMarkdown(title: string, blocks: Block[]): string {
  const row = (cells: (string | number)[]) => `| ${cells.map(markdownText).join(' | ')} |`;
  const parts = blocks.map((block) => {
    if ('heading' in block) return `## ${markdownText(block.heading)}`;
    if ('text' in block) return markdownText(block.text);
    return [row(block.head), row(block.head.map(() => '---')), ...block.rows.map(row)].join('\n');
  });
  return `${[`# ${markdownText(title)}`, ...parts].join('\n\n')}\n`;
}

/** On a phone, a row of a wide table stands as a list, with its column's name above each value. */
const STYLE = `
body { font: 15px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h2 { margin-top: 2rem; font-size: 1.15rem }
table { border-collapse: collapse; width: 100% }
tr { border-bottom: 1px solid #8885 }
th, td { padding: .35rem .6rem; min-width: 4.5rem; text-align: left; vertical-align: top }
@media screen and (max-width: 44rem) {
  .wide tr:first-child, .wide td:empty { display: none }
  .wide :is(tr, td) { display: block; padding: .3rem 0 }
  .wide td::before { content: attr(data-column); display: block; font-size: .8rem; opacity: .7 }
}
@media print { :root { color-scheme: light } }
`;
const MOST_COLUMNS_ON_A_PHONE = 3;

function htmlTable(head: string[], rows: (string | number)[][]): string {
  const cell = (value: string | number, at: number) =>
    `<td data-column="${htmlText(head[at] ?? '')}">${htmlText(value)}</td>`;
  return [
    head.length > MOST_COLUMNS_ON_A_PHONE ? '<table class="wide">' : '<table>',
    `<tr>${head.map((name) => `<th>${htmlText(name)}</th>`).join('')}</tr>`,
    ...rows.map((cells) => `<tr>${cells.map(cell).join('')}</tr>`),
    '</table>',
  ].join('\n');
}

/** One page that needs no other file and runs no script. */
export function toHtml(title: string, blocks: Block[], language: string, theme = 'light dark'): string {
  const parts = blocks.map((block) => {
    if ('heading' in block) return `<h2>${htmlText(block.heading)}</h2>`;
    if ('text' in block) return `<p>${htmlText(block.text)}</p>`;
    return htmlTable(block.head, block.rows);
  });
  return `<!doctype html>
<html lang="${language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="${htmlText(theme)}">
<title>${htmlText(title)}</title>
<style>${STYLE}</style>
<h1>${htmlText(title)}</h1>
${parts.join('\n')}
</html>
`;
}
