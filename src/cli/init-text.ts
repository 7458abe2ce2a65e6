import { join, relative } from 'node:path';
import { SENDERS } from '../config/starter/senders.ts';
import type { Credential, Starter } from '../config/starter/write.ts';
import { PACKAGE_DIR } from '../io/package.ts';
import { bold, plain } from './text.ts';

const near = (path: string) => relative('', path);

function shown({ variable, origin, value }: Credential): string {
  if (origin === 'missing') return `copy it from there into .env, after ${variable}=`;
  return (
    value ?? (origin === 'given' ? `yours is saved in .env as ${variable}` : `the value that ${variable} already has`)
  );
}

function n8nStep({ workflow, url, token }: NonNullable<Starter['n8n']>): string[] {
  const path = /\/webhook\/(.+)/.exec(url)?.[1] ?? 'refloat';
  return [
    `In n8n, import ${near(workflow)}. In both Webhook nodes, choose a Header Auth credential:`,
    '  Name   Refloat-Token',
    `  Value  ${bold(shown(token))}`,
    ...(path === 'refloat' ? [] : [`Set the path of both to ${plain(path)}.`]),
    'Add your nodes after "Your work starts here", and publish.',
  ];
}

function senderStep({ provider, url, isPublic, secret }: Starter['webhook']): string[] {
  return [
    `${SENDERS[provider].where}:`,
    `  Address  ${bold(url)}`,
    ...(secret ? [`  Secret   ${bold(shown(secret))}`] : []),
    isPublic
      ? 'Your proxy or tunnel passes that host on to 127.0.0.1:8470.'
      : 'That address works on this machine only. For others, put HTTPS in front of it and set publicUrl.',
    `For Caddy or a tunnel, see ${join(PACKAGE_DIR, 'docs/n8n.md')}`,
  ];
}

export function initText({ config, files, webhook, n8n }: Starter): string {
  const flag = near(config) === 'refloat.yml' ? '' : ` --config ${near(config).replace(/.*[^\w./-].*/, "'$&'")}`;
  const start = ['Try the connections, and start:', `  refloat check --connect${flag}`, `  refloat serve${flag}`];
  // A sender tries its new address at once, so it comes last unless its secret is still needed.
  const last = webhook.secret?.origin === 'missing' ? [senderStep(webhook), start] : [start, senderStep(webhook)];
  const look = [
    'Open Inbox in the console that `serve` names. Pick an event there to map it, and to see what would be sent.',
  ];
  const steps = [...(n8n ? [n8nStep(n8n)] : []), ...last, look];
  return [
    `Wrote ${files.map(near).join(', ')}.`,
    ...steps.map((lines, at) => `${at + 1}. ${lines.join('\n   ')}`),
  ].join('\n\n');
}
