import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';

/** The server of Network UPS Tools, after RFC 9271, with one UPS. Its variables can be changed. */
export async function fakeNut(name: string, variables: Record<string, string>) {
  function answer(line: string): string[] {
    if (line === 'STARTTLS') return ['ERR FEATURE-NOT-CONFIGURED'];
    if (line === 'LOGOUT') return ['OK Goodbye'];
    if (line !== `LIST VAR ${name}`) return ['ERR UNKNOWN-UPS'];
    const rows = Object.entries(variables).map(([variable, value]) => `VAR ${name} ${variable} "${value}"`);
    return [`BEGIN ${line}`, ...rows, `END ${line}`];
  }
  const server = createServer((socket) => {
    createInterface({ input: socket })
      .on('line', (line) => socket.write(`${answer(line).join('\n')}\n`))
      .on('error', () => {});
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  return { variables, port: server.address().port };
}
