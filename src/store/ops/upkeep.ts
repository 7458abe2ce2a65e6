import { eraseJobs, jobsMentioning, jobsWithKeys, scrubRecords } from './erase.ts';

export const UPKEEP_WRITES = { eraseJobs, scrubRecords };
export const UPKEEP_SCANS = { jobsMentioning, jobsWithKeys };
