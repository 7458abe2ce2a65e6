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

export function toMarkdown(title: string, blocks: Block[]): string {
  const row = (cells: (string | number)[]) => `| ${cells.map(markdownText).join(' | ')} |`;
  const parts = blocks.map((block) => {
    if ('heading' in block) return `## ${markdownText(block.heading)}`;
    if ('text' in block) return markdownText(block.text);
    return [row(block.head), row(block.head.map(() => '---')), ...block.rows.map(row)].join('\n');
  });
  return `${[`# ${markdownText(title)}`, ...parts].join('\n\n')}\n`;
}

const STYLE = `:root{color-scheme:light dark}div{overflow-x:auto}
body{font:15px/1.5 system-ui,sans-serif;max-width:56rem;margin:2rem auto;padding:0 1rem}
h2{margin-top:2rem;font-size:1.15rem}table{border-collapse:collapse;width:100%}
th,td{padding:.35rem .6rem;border-bottom:1px solid #8885;text-align:left;vertical-align:top;overflow-wrap:break-word}`;

/** One page that needs no other file and runs no script. */
export function toHtml(title: string, blocks: Block[], language: string): string {
  const row = (tag: string, cells: (string | number)[]) =>
    `<tr>${cells.map((cell) => `<${tag}>${htmlText(cell)}</${tag}>`).join('')}</tr>`;
  const parts = blocks.map((block) => {
    if ('heading' in block) return `<h2>${htmlText(block.heading)}</h2>`;
    if ('text' in block) return `<p>${htmlText(block.text)}</p>`;
    return `<div><table>\n${[row('th', block.head), ...block.rows.map((cells) => row('td', cells))].join('\n')}\n</table></div>`;
  });
  return `<!doctype html>
<html lang="${language}">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${htmlText(title)}</title>
<style>${STYLE}</style>
<h1>${htmlText(title)}</h1>
${parts.join('\n')}
</html>
`;
}
