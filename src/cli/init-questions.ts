import * as prompts from '@clack/prompts';
import { ANSWERS, type GivenAnswers, LOCAL_N8N } from '../config/starter/answers.ts';
import { SENDERS, SENDER_NAMES, type SenderKind } from '../config/starter/senders.ts';
import { RefloatError, messageOf } from '../core/errors.ts';
import { parseOptions } from '../core/schema.ts';

type Name = keyof GivenAnswers;

const IDEMPOTENCY = [
  { value: 'key', label: 'It honours the Idempotency-Key header' },
  { value: 'upsert', label: 'Writing twice leaves the same result' },
  { value: 'find', label: 'A record can be looked up there by its key' },
  { value: 'none', label: 'Nothing, or I do not know', hint: 'after a timeout, a person decides' },
];

async function answered(question: Promise<string | symbol>): Promise<string> {
  const answer = await question;
  if (typeof answer === 'symbol') throw new RefloatError('interrupted', 'Nothing was written.');
  return answer.trim();
}

function validator(name: Name, isRequired: boolean) {
  return (text = '') => {
    if (text.trim() === '') return isRequired ? 'This is needed.' : undefined;
    try {
      parseOptions(ANSWERS[name], text);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  };
}

/** Asks for whatever the flags have not said. */
export async function askAnswers(given: GivenAnswers): Promise<GivenAnswers> {
  const answers = { ...given };
  const choose = (message: string, options: { value: string; label: string }[]) =>
    answered(prompts.select({ message, options }));

  async function ask(name: Name, message: string, how: { example?: string; fallback?: string; isRequired?: boolean }) {
    const { example, fallback, isRequired = false } = how;
    const question = {
      message,
      placeholder: fallback ?? example,
      defaultValue: fallback,
      validate: validator(name, isRequired),
    };
    answers[name] ??= (await answered(prompts.text(question))) || fallback;
  }

  async function askAboutApi(): Promise<void> {
    await ask('http', 'Which address takes them?', { example: 'https://erp.example/invoices', isRequired: true });
    if (!answers.find) answers.idempotency ??= await choose('What makes it harmless to send one twice?', IDEMPOTENCY);
    if (!answers.find && answers.idempotency !== 'find') return;
    await ask('find', 'Which address looks a key up?', {
      example: 'https://erp.example/invoices?order={key}',
      isRequired: true,
    });
    await ask('items', 'Which field of its reply holds the records? Leave empty if the reply is the list.', {});
    await ask('recordKey', 'Which field of a record holds the key?', { example: 'order_id', isRequired: true });
  }

  prompts.intro('Refloat');
  const senders = SENDER_NAMES.map((value) => ({ value, label: SENDERS[value].label }));
  answers.provider ??= await choose('Who sends the webhooks?', senders);
  const sender: SenderKind = SENDERS[parseOptions(ANSWERS.provider, answers.provider, ['provider'])];
  if (sender.secret === 'theirs') {
    const message = 'What is its signing secret? Leave empty to put it in .env later.';
    answers.secret ??=
      (await answered(prompts.password({ message, validate: validator('secret', false) }))) || undefined;
  }
  if (sender.key)
    await ask('key', 'What makes two events the same? A field, or "hash" for the content.', { fallback: sender.key });

  const kinds = [
    { value: 'n8n', label: 'An n8n workflow' },
    { value: 'http', label: 'An HTTP API' },
  ];
  const kind = answers.http ? 'http' : answers.n8n ? 'n8n' : await choose('Where do they go?', kinds);
  await (kind === 'http' ? askAboutApi() : ask('n8n', "What is n8n's address?", { fallback: LOCAL_N8N }));
  await ask('publicUrl', 'At which public address will Refloat be? Leave empty if you do not know yet.', {
    example: 'https://hooks.example.com',
  });
  await ask('owner', 'Who looks after this? Alerts name this person.', { example: 'Your Name' });
  prompts.outro('That is all.');
  return answers;
}
