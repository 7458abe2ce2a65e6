import { checkRoutes } from './checks.ts';
import { flowRoutes } from './flows.ts';
import { guardRoutes } from './guard.ts';
import { inboxRoutes } from './inbox.ts';
import { incidentRoutes } from './incidents.ts';
import { jobRoutes } from './jobs.ts';
import { letterRoutes } from './letters.ts';
import { longWorkRoutes } from './long-work.ts';
import { overviewRoutes } from './overview.ts';
import { reconciliationRoutes } from './reconciliations.ts';
import { trialRoutes } from './trials.ts';
import { storyRoutes } from './story.ts';
import { twoFileRoutes } from './two-files.ts';
import { upkeepRoutes } from './upkeep.ts';
import { uploadRoutes } from './upload.ts';

export const ROUTES = [
  overviewRoutes,
  flowRoutes,
  jobRoutes,
  storyRoutes,
  uploadRoutes,
  trialRoutes,
  inboxRoutes,
  upkeepRoutes,
  checkRoutes,
  guardRoutes,
  letterRoutes,
  longWorkRoutes,
  reconciliationRoutes,
  twoFileRoutes,
  incidentRoutes,
];
