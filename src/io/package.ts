import { createRequire } from 'node:module';
import { dirname, extname } from 'node:path';

const require = createRequire(import.meta.url);

/** Where the installed package is, with its watchdog, examples and console. */
export const PACKAGE_DIR = dirname(require.resolve('refloat/package.json'));
export const VERSION = (require('refloat/package.json') as { version: string }).version;

/** A module to start as a thread or process. It ends in .ts in a checkout, and in .js once built. */
export const moduleBeside = (importer: ImportMeta, name: string) =>
  new URL(`./${name}${extname(importer.filename)}`, importer.url);
