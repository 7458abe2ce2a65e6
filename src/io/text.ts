import { RefloatError } from '../core/errors.ts';

/** A settings file as text, without its byte order mark. */
export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new RefloatError('invalid_config', `${file} is not UTF-8 text.`, {
      hint: 'Save it again with the encoding UTF-8.',
    });
  }
}
