import { expect, test } from 'vitest';
import { SPANISH } from './index.ts';

const valuesIn = (text: string) => [...new Set(text.match(/\{\w+\}/g))].sort();

test('each translation uses the same values as its English, and has a plural where that does', () => {
  for (const [english, spanish] of Object.entries(SPANISH)) {
    expect(valuesIn(spanish), english).toEqual(valuesIn(english));
    if (english.includes('|')) expect(spanish, english).toContain('|');
  }
});
