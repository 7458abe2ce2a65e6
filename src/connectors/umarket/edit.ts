import { wrongSetUp } from '../../io/service-api.ts';
import { type Row, type Sheet, fileOf } from './folder.ts';

/** Changes to a folder's sheets, made on copies. */
export class Edit {
  readonly #headings: readonly string[];
  readonly #drafts = new Map<string, Sheet & { rows: Map<string, Row> }>();
  readonly #moves: { sku: string; from: string }[] = [];
  /** By file name in lower case: on many disks Audio.xlsx and audio.xlsx are one file. */
  readonly #sheets = new Map<string, Sheet | undefined>();

  constructor(sheets: Map<string, Sheet | undefined>, headings: readonly string[]) {
    this.#headings = headings;
    for (const [file, sheet] of sheets) this.#sheets.set(file.normalize().toLowerCase(), sheet);
  }

  /** The files that hold this SKU: one, or two after a move that was cut short. */
  homesOf(sku: string): string[] {
    return [...this.#sheets].filter(([, sheet]) => sheet?.rows.has(sku)).map(([name]) => name);
  }

  /** Without a category, a known product stays where it is. */
  put(sku: string, category: string | undefined, cells: Row): void {
    const homes = this.homesOf(sku);
    const file = category === undefined ? (homes[0] as string) : fileOf(category);
    const { rows } = this.#draftOf(file);
    const old = rows.get(sku) ?? this.#sheets.get(homes[0] ?? '')?.rows.get(sku);
    rows.set(sku, new Map([...(old ?? []), ...cells]));
    for (const from of homes) if (from !== file.toLowerCase()) this.#moves.push({ sku, from });
  }

  /** The sheets to write, in order. A product leaves its old file only once the new one has it. */
  *steps(): Iterable<Sheet> {
    yield* [...this.#drafts.values()].map((draft) => ({ ...draft, rows: new Map(draft.rows) }));
    for (const { sku, from } of this.#moves) this.#draftOf(from).rows.delete(sku);
    yield* new Set(this.#moves.map(({ from }) => this.#draftOf(from)));
  }

  #draftOf(file: string) {
    const name = file.toLowerCase();
    const sheet = this.#sheets.get(name);
    if (!sheet && this.#sheets.has(name))
      throw wrongSetUp(`${file} exists, and its first row lacks the SKU's heading. Mend it or move it away.`);
    let draft = this.#drafts.get(name);
    if (!draft) {
      const headings = [...new Set([...this.#headings, ...(sheet?.headings ?? [])])];
      draft = { file: sheet?.file ?? file, headings, rows: new Map(sheet?.rows) };
      this.#drafts.set(name, draft);
    }
    return draft;
  }
}
