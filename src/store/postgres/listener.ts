import pg from 'pg';
import { SECOND } from '../../core/units.ts';
import { isBehindPooler } from './pooler.ts';

const CHECK_EVERY_MS = 5 * SECOND;

/** Keeps one connection listening on `channel`, replacing it when it drops or goes silent. Returns a function that stops it. */
export function listen(
  config: pg.ClientConfig,
  channel: string,
  onNews: (sender: string | undefined) => void,
): () => void {
  let client: pg.Client | undefined;
  let isChecking = false;

  function drop(): void {
    client?.connection.stream.destroy();
    client = undefined;
  }

  function stop(): void {
    clearInterval(timer);
    drop();
  }

  async function check(): Promise<void> {
    if (isChecking) return;
    isChecking = true;
    try {
      if (!client) {
        client = new pg.Client({ ...config, query_timeout: CHECK_EVERY_MS });
        client.on('error', () => {}).on('notification', ({ payload }) => onNews(payload));
        await client.connect();
        // The news would go to whoever has that session next. Polling finds the work.
        if (await isBehindPooler(client)) return stop();
      }
      await client?.query(`listen ${channel}`);
    } catch {
      // Polling finds the work meanwhile.
      drop();
    }
    isChecking = false;
  }

  const timer = setInterval(() => void check(), CHECK_EVERY_MS);
  void check();
  return stop;
}
