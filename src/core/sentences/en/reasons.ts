import { plural } from '../../units.ts';

/** Why a job failed, waits or was closed. These are stored, so a released code keeps its parameters. */
export const REASONS = {
  'reason.gaveUp': ({ attempts, reason }: { attempts: number; reason: string }) =>
    `Gave up after ${plural(attempts, 'attempt')}: ${reason}`,
};
