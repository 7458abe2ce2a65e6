import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { RefloatError, codeOf, messageOf } from '../core/errors.ts';
import { decodeText } from '../io/text.ts';

export type Environment = Record<string, string | undefined>;

const ASSIGNMENT = /^[^\S\n]*(?:export\s+)?([\w.-]+)[^\S\n]*=(?:[^\S\n]*(?:"([^"]*)"|'([^']*)')(?=\s|$))?(.*)/gm;

/**
 * The variables in the text of a `.env` file. Node's own parser ends a bare value at any #, which would cut a secret
 * short. Here, as in a shell, only " #" starts a comment.
 */
export function parseEnvFile(text: string): Environment {
  const assignments = [...text.replace(/\r\n?/g, '\n').matchAll(ASSIGNMENT)];
  return Object.fromEntries(
    assignments.map(([, name = '', double, single, bare = '']) => [
      name,
      double?.replaceAll('\\n', '\n') ?? single ?? bare.replace(/\s#.*/, '').trim(),
    ]),
  );
}

/** Empty where there is no such file. A folder counts as none, since Python keeps one named `.env`. */
export function readOptionalFile(file: string): string {
  try {
    const text = decodeText(readFileSync(file), file);
    if (!text.includes('\0')) return text;
    throw new RefloatError('invalid_config', `Part of ${file} is in UTF-16, as PowerShell's >> writes it.`, {
      hint: 'Type those lines again in an editor, and save the file with the encoding UTF-8.',
    });
  } catch (cause) {
    if (cause instanceof RefloatError) throw cause;
    if (codeOf(cause) === 'ENOENT' || codeOf(cause) === 'EISDIR') return '';
    throw new RefloatError('invalid_config', `${file} cannot be read: ${messageOf(cause)}`, {
      hint: 'Run Refloat as the user that owns it.',
    });
  }
}

/** The process's environment over the `.env` file in `baseDir`. */
export function readEnvironment(baseDir: string): Environment {
  return { ...parseEnvFile(readOptionalFile(join(baseDir, '.env'))), ...process.env };
}
