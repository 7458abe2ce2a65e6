import type { Headers } from '../../core/body.ts';
import { isTruthy } from '../../core/expression.ts';
import { isRecord } from '../../core/json.ts';
import { linkTarget } from '../../core/link-header.ts';

/** Something that a reply says, and where. */
interface Sign<Value> {
  value: Value;
  at: string;
}

/** What a reply says about the rest of its list. Fields are recognised by name, so a sign is a guess. */
export interface Signs {
  more?: Sign<boolean> | undefined;
  /** Records in the whole list. */
  total?: Sign<number> | undefined;
  pages?: Sign<number> | undefined;
}

/** How much has been read. */
export interface Progress {
  records: number;
  pages: number;
}

const MORE = /^(has)?(more|next)(pages?|records|results|items|data)?$|^(is)?truncated$|^incompleteresults$/;
const LAST = /^(is)?last(page)?$|^done$/;
const NEXT =
  /^(odata)?next(page|records)?(cursor|url|uri|link|token|offset|key|number)?$|^(continuation|page)token$|^(end)?cursor$|^lastevaluatedkey$/;
const TOTAL = /^(x|xwp)?total(count|items|records|results|elements|entries|rows|size|hits)?$|^(odatacount|nbhits)$/;
const PAGES = /^(x|xwp)?totalpages$|^(lastpage|nbpages)$/;
const DEEPEST = 4;

/** The fields around the records, which are in lists. */
function* fieldsOf(value: unknown, path: string[] = []): Generator<[at: string, name: string, value: unknown]> {
  if (!isRecord(value) || path.length >= DEEPEST) return;
  for (const [name, field] of Object.entries(value)) {
    const here = [...path, name];
    yield [here.join('.'), name.toLowerCase().replace(/[^a-z]/g, ''), field];
    if (/^_?links?$/.test(name) && Array.isArray(field)) {
      const link: unknown = field.find((item) => isRecord(item) && (item.rel ?? item.relation) === 'next');
      if (link) yield [here.join('.'), 'next', link];
    }
    yield* fieldsOf(field, here);
  }
}

export function wholeNumber(value: unknown): number | undefined {
  const number = typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  return typeof number === 'number' && Number.isSafeInteger(number) && number >= 0 ? number : undefined;
}

/** A Link header may also be about something else, such as the API's home page. */
function signOfLink(header: string | undefined): Sign<boolean> | undefined {
  const relation = ['next', 'prev', 'first', 'last'].find((each) => linkTarget(header, each) !== undefined);
  return relation === undefined ? undefined : { value: relation === 'next', at: 'the Link header' };
}

/** `cursor` is the one that was sent, which some replies echo. */
export function readSigns(reply: { json: unknown; headers: Headers; records: number; cursor?: unknown }): Signs {
  const signs: Signs = {};
  let next = signOfLink(reply.headers.link);
  for (const [at, name, value] of [...fieldsOf(reply.json), ...fieldsOf({ headers: reply.headers })]) {
    const number = wholeNumber(value);
    if (typeof value === 'boolean') {
      if (!signs.more?.value && (MORE.test(name) || LAST.test(name))) {
        signs.more = { value: value === MORE.test(name), at };
      }
    } else if (
      NEXT.test(name.replace(/^x/, '')) ||
      (name === 'offset' && typeof value === 'string' && number === undefined)
    ) {
      if (!next?.value) next = { value: isTruthy(value) && number !== 0 && value !== reply.cursor, at };
    } else if (number !== undefined) {
      // `count` is as often the size of the page.
      if (TOTAL.test(name) || (name === 'count' && number > reply.records)) signs.total ??= { value: number, at };
      else if (PAGES.test(name)) signs.pages ??= { value: number, at };
    }
  }
  const range = /\/(\d+)$/.exec(reply.headers['content-range'] ?? '');
  if (range) signs.total ??= { value: Number(range[1]), at: 'the Content-Range header' };
  signs.more ??= next;
  return signs;
}

/** Why the list cannot be over after so many records and pages, if a sign says so. */
export function signOfMore({ more, total, pages }: Signs, read: Progress): string | undefined {
  if (total && total.value > read.records)
    return `${total.at} says ${total.value} records, and ${read.records} were read`;
  if (pages && pages.value > read.pages && read.records > 0) return `${pages.at} says ${pages.value} pages`;
  return more?.value ? `${more.at} says that there is more` : undefined;
}
