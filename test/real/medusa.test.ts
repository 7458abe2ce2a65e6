import { afterAll, beforeAll, describe } from 'vitest';
import { postgresAvailable } from '../support/postgres.ts';
import { medusaCases } from './medusa-cases.ts';
import { startMedusa } from './medusa-server.ts';

describe.runIf(postgresAvailable)('real Medusa', () => {
  let medusa;
  beforeAll(async () => void (medusa = await startMedusa()));
  afterAll(() => medusa?.stop());
  medusaCases(() => medusa);
});
