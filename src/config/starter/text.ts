import { stringify } from 'yaml';
import type { Answers } from './answers.ts';
import { SENDERS, type SenderKind } from './senders.ts';

export const WORKFLOW_FILE = 'protected-webhook.json';
export const N8N_TOKEN = 'N8N_TOKEN';

const IDEMPOTENCY = {
  key: 'it honours the Idempotency-Key header',
  upsert: 'writing twice leaves the same result',
  find: 'after a timeout, the key is looked up before it is sent again',
  none: 'after a timeout, a job waits for a person; key, upsert and find need nobody',
};

export const secretVariable = ({ names }: SenderKind) => `${names[0].toUpperCase()}_SECRET`;

const value = (text: string) => stringify(text, { lineWidth: 0 }).trimEnd();

type Line = string | false | undefined;

function n8nLines(url: string, { publicUrl }: Answers): Line[] {
  return [
    '    n8n:',
    `      url: ${value(url)} # the Webhook node's Production URL`,
    `      token: \${${N8N_TOKEN}}`,
    `      table: true # the workflow is ${WORKFLOW_FILE}, which records the keys that it has finished`,
    publicUrl
      ? '    callback: true # n8n reports to publicUrl when a run ends'
      : '    # callback: true # quicker, once n8n can reach publicUrl',
  ];
}

function httpLines(url: string, { idempotency = 'none', find, items, recordKey }: Answers): Line[] {
  return [
    '    http:',
    `      url: ${value(url)}`,
    "      # auth: { bearer: '${API_TOKEN}' }",
    `    idempotency: ${idempotency} # ${IDEMPOTENCY[idempotency]}`,
    recordKey && `    key: ${value(recordKey)} # the flow's key, as a record there holds it`,
    find && `    find:\n      http:\n        url: ${value(find)}`,
    items && `        items: ${value(items)} # where the reply holds its records`,
  ];
}

/** The text of a first refloat.yml. `schema` is the path of the JSON Schema, for editors. */
export function starterText(answers: Answers, schema: string): string {
  const sender: SenderKind = SENDERS[answers.provider];
  const [source, flow] = sender.names;
  const { owner, publicUrl, n8n = '', http, key = sender.key } = answers;
  const destination = http ? 'api' : 'n8n';
  const lines: Line[] = [
    `# yaml-language-server: $schema=${schema}`,
    '# After a change, run `refloat check`. Variables come from the environment, or from .env beside this file.',
    `${owner ? `owner: ${value(owner)}` : '# owner: Your Name'} # the person whom alerts name`,
    'store: refloat.db # or postgres://…',
    'listen: 127.0.0.1:8470 # webhooks: put HTTPS in front of this port',
    'admin: 127.0.0.1:8471 # the console: keep it private',
    `${publicUrl ? `publicUrl: ${value(publicUrl)}` : '# publicUrl: https://hooks.example.com'} # where senders reach \`listen\``,
    '',
    'sources:',
    `  ${source}: # POST /hooks/${source}`,
    '    webhook:',
    `      provider: ${sender.provider}`,
    sender.secret !== 'none' && `      secret: \${${secretVariable(sender)}}`,
    '',
    'destinations:',
    `  ${destination}:`,
    ...(http ? httpLines(http, answers) : n8nLines(n8n, answers)),
    '',
    'flows:',
    `  ${flow}:`,
    `    from: ${source}`,
    `    to: ${destination}`,
    key
      ? `    key: ${value(key)} # events with the same key are delivered once`
      : '    # Events with the same id from the sender are delivered once. `key` chooses another field.',
    `    # filter: body.status = "${answers.provider === 'woocommerce' ? 'processing' : 'paid'}"`,
    (!http || answers.find) &&
      '    reconcile:\n      repair: true # sends what the destination lacks, where that is safe',
  ];
  return `${lines.filter((line) => typeof line === 'string').join('\n')}\n`;
}
