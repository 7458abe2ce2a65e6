// With `display_errors` on, PHP prints its complaints into the reply, before or after the answer, and still says 200.

const PLACE = String.raw` in (?:<b>)?[^\n]{1,500}? on line (?:<b>)?\d+(?:</b>)?`;
const complaint = (levels: string) => String.raw`(?:<b>|PHP )?(?:${levels})(?:</b>)?: `;
const NOTICE_START = complaint('Notice|Warning|Deprecated|Strict Standards');
const NOTICE = String.raw`${NOTICE_START}[^]{0,2000}?${PLACE}`;
/** Page caches sign their work with a comment. */
const CLUTTER = new RegExp(String.raw`\s*(?:<br ?/?>|${NOTICE}|<!--[^]{0,2000}?-->)`, 'y');
/** PHP starts each on a new line, and JSON holds no line break inside a text. */
const FIRST_AFTER = new RegExp(String.raw`(?:<br ?/?>)?\r?\n${NOTICE_START}|(?<=[\]}])\s{0,20}<!--`, 'g');
const CRASH = new RegExp(
  String.raw`(?:^|\n)${complaint('Fatal error|Parse error|Recoverable fatal error')}[^\n]{0,300}`,
);
/** After one of these a script usually carries on, and answers that it has no records. */
const FAILED_READ =
  /(?:mysqli?_|mysqli::|pg_|PDO|oci_|sqlsrv_|odbc_|SQLite3::)\w*(?:::\w+)?\(\)[^\n]{0,200}|failed to open stream[^\n]{0,200}|WordPress database error[^\n]{0,200}/i;
const MOST_TRIES = 20;

function endOfClutter(text: string, start: number): number {
  let end = start;
  for (CLUTTER.lastIndex = start; CLUTTER.test(text);) end = CLUTTER.lastIndex;
  return end;
}

/** The answer, without the blank lines, notices and comments around it. */
export function splitOutput(output: string): { answer: string; clutter: string } {
  const text = output.trim();
  const start = endOfClutter(text, 0);
  const rest = text.slice(start);
  const mayEndInClutter = /[\d>]/.test(rest.slice(-1));
  const tails = mayEndInClutter ? rest.matchAll(FIRST_AFTER).take(MOST_TRIES) : undefined;
  const end = tails?.find(({ index }) => endOfClutter(rest, index) === rest.length)?.index ?? rest.length;
  return { answer: rest.slice(0, end).trim(), clutter: text.slice(0, start) + rest.slice(end) };
}

/** PHP's words, if the script died on the way. */
export function crashIn(output: string): string | undefined {
  return CRASH.exec(output)?.[0];
}

/** PHP's words, if the clutter says that the script could not reach its data. */
export function failedReadIn(clutter: string): string | undefined {
  return FAILED_READ.exec(clutter.replace(/(?:Deprecated|Strict Standards)\b[^\n]*/g, ''))?.[0];
}

/** Once a notice has gone out, the script cannot set a status any more, so a refusal also says 200. */
export function lostItsStatus(output: string): boolean {
  return /(?:^|\n)(?:<b>|PHP )?Warning(?:<\/b>)?: +(?:Cannot modify header information|http_response_code\(\))/.test(
    output,
  );
}
