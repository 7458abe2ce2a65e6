import { checkRoutes } from './checks.js';
import { flowRoutes } from './flows.js';
import { guardRoutes } from './guard.js';
import { incidentRoutes } from './incidents.js';
import { jobRoutes } from './jobs.js';
import { letterRoutes } from './letters.js';
import { longWorkRoutes } from './long-work.js';
import { overviewRoutes } from './overview.js';
import { reconciliationRoutes } from './reconciliations.js';
import { twoFileRoutes } from './two-files.js';
import { upkeepRoutes } from './upkeep.js';
import { uploadRoutes } from './upload.js';

export const ROUTES = [
  ...[overviewRoutes, flowRoutes, jobRoutes, uploadRoutes, upkeepRoutes, checkRoutes, guardRoutes],
  ...[letterRoutes, longWorkRoutes, reconciliationRoutes, twoFileRoutes, incidentRoutes],
];
