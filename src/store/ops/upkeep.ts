import { eraseJobs, jobsMentioning, jobsWithKeys, scrubRecords } from './erase.ts';
import { countKept, dropKept, excerpts, keepEvent, keptEvents } from './inbox.ts';
import { latestJobIds, pastJobs } from './past-jobs.ts';

export const UPKEEP_WRITES = { eraseJobs, scrubRecords, keepEvent, dropKept };
export const UPKEEP_SCANS = { jobsMentioning, jobsWithKeys, countKept, keptEvents, excerpts, latestJobIds, pastJobs };
