import { SECRET_NAME, Secrets } from '../core/secrets.ts';
import { type Advice, warning } from '../library/check-advice.ts';
import { type CheckOptions, type CheckReport, inspectSetup } from '../library/check.ts';
import { useConfig } from './open.ts';
import { overriddenVariables } from './overrides.ts';
import { type Config, readConfig } from './read.ts';
import { mapTexts } from './environment.ts';

export interface ConfigReport extends CheckReport {
  config: string;
  /** `at` is the file and line. */
  warnings: (Advice & { at: string })[];
}

/** Settings that hold a credential under a name that does not say so. */
const OTHER_CREDENTIALS = /\.(auth\.bearer|auth\.header\.value|woocommerce\.key|slack\.url)$/;
/** Settings that only point at a credential, or whose names the user chooses. */
const NOT_CREDENTIALS = /\.(pages?|lookups|columns|body)\./;

function writtenSecrets({ written }: Config): Advice[] {
  const found: Advice[] = [];
  mapTexts(written, (text, path) => {
    const names = path.filter((step) => typeof step === 'string');
    const setting = names.join('.');
    const isNamed = SECRET_NAME.test(names.at(-1) ?? '') || OTHER_CREDENTIALS.test(setting);
    const inAddress = new Secrets();
    inAddress.addFrom(text.replace(/\$\{.*?\}/g, ''));
    const isSecret =
      isNamed && !NOT_CREDENTIALS.test(setting) ? !/\$\{[^:}]*(:-)?\}/.test(text) : inAddress.redact(text) !== text;
    if (isSecret && text !== '') {
      const advice = 'Move it to .env as NAME=…, and write ${NAME} here.';
      found.push(
        warning('secret-in-file', path, 'A secret is written in the file, which tends to get shared.', advice),
      );
    }
    return text;
  });
  return found;
}

/** `checkSetup` for a config file. A mistake is thrown, with its line. */
export async function checkConfig(path: string, wanted: CheckOptions = {}): Promise<ConfigReport> {
  const config = readConfig(path);
  const report = await useConfig(config, (options, host) => inspectSetup(options, host, wanted));
  const warnings = [...report.warnings, ...writtenSecrets(config), ...overriddenVariables(config)]
    .map((advice) => ({ ...advice, at: config.placeOf(advice.path) }))
    .sort((a, b) => a.at.localeCompare(b.at, 'en', { numeric: true }));
  return { config: config.path, ...report, warnings };
}
