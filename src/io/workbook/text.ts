/** Joins the runs of a formatted text, without the reading aids that Japanese text carries. */
export class TextRuns {
  #text = '';
  #isPhonetic = false;

  open(name: string): void {
    if (name === 'rPh') this.#isPhonetic = true;
  }

  close(name: string, text: string): void {
    if (name === 'rPh') this.#isPhonetic = false;
    else if (name === 't' && !this.#isPhonetic) this.#text += text;
  }

  take(): string {
    const text = unescapeText(this.#text);
    this.#text = '';
    return text;
  }
}

/** A character that XML cannot hold is stored as `_x000D_`. */
export const unescapeText = (text: string): string =>
  text.replace(/_x([0-9a-f]{4})_/gi, (_, code: string) => String.fromCharCode(parseInt(code, 16)));
