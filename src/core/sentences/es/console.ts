import type { CONSOLE as ENGLISH } from '../en/console.ts';
import { COMMON } from './console/common.ts';
import { FINDINGS } from './console/findings.ts';
import { FLOWS } from './console/flows.ts';
import { HOST } from './console/host.ts';
import { LETTERS } from './console/letters.ts';
import { NAMES } from './console/names.ts';
import { OVERVIEW } from './console/overview.ts';
import { RECONCILE } from './console/reconcile.ts';
import { RECOVER } from './console/recover.ts';
import { STORY } from './console/story.ts';
import { WORKBENCH } from './console/workbench.ts';

export const CONSOLE: typeof ENGLISH = {
  ...COMMON,
  ...FINDINGS,
  ...FLOWS,
  ...HOST,
  ...LETTERS,
  ...NAMES,
  ...OVERVIEW,
  ...RECONCILE,
  ...RECOVER,
  ...STORY,
  ...WORKBENCH,
};
