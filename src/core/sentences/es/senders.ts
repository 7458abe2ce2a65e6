import type { SENDERS as ENGLISH } from '../en/senders.ts';

export const SENDERS: typeof ENGLISH = {
  'fetch.foreignAddress': ({ base }) =>
    `La notificación no indica una dirección dentro de ${base}, así que no se pidió nada.`,
  'fetch.noRecord': ({ address }) => `La respuesta de ${address} no trae ningún registro. Revisa \`items\`.`,
  'sender.slackDisables': 'Slack desactiva los eventos cuando casi todos los envíos fallan durante una hora.',
  'sender.stripeDisables': 'Stripe puede desactivar un endpoint que lleva días fallando, tras avisar por correo.',
  'sender.svixDisables': 'Svix desactiva un endpoint tras 5 días de fallos.',
  'sender.typeformDisables': 'Typeform desactiva un webhook al primer 404, como cuando se renombra el origen.',
  'sender.xeroDisables': 'Xero desactiva un webhook que lleva 24 horas fallando.',
};
