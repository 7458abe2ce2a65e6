import { formatDuration } from '../../units.ts';
import type { APIS as ENGLISH } from '../en/apis.ts';

export const APIS: typeof ENGLISH = {
  'api.noTurn': ({ api, why }) => `No se envió: no hubo turno en el límite de peticiones de ${api}. ${why}`,
  'api.stoppedWaiting': ({ api }) => `No se envió: se detuvo mientras esperaba el límite de peticiones de ${api}.`,
  'api.paused': ({ api, ms }) => `${api} pidió una pausa, que termina en ${formatDuration(ms)}.`,
  'api.askedToWait': ({ destination, ms }) =>
    `${destination} pidió una pausa con Retry-After. La entrega sigue sola en ${formatDuration(ms)}.`,
  'api.notConnected': ({ api }) => `Refloat no puede iniciar sesión en ${api}.`,
  'api.flowsWait': ({ flows }) => `Los trabajos de ${flows.join(', ')} esperan hasta que pueda.`,
  'api.nothingToConnect': ({ api }) => `${api} no tiene ningún consentimiento que pedir.`,
  'api.nothingToConnect.hint': 'Esto es para una API cuyo `auth.oauth2` tiene `authorizeUrl` o `refreshToken`.',
  'oauth.noToken': ({ address, why }) => `${address} no dio un token OAuth2: ${why}`,
  'oauth.noAccessToken': 'la respuesta no contiene access_token.',
  'oauth.noRefreshToken': 'El emisor no dio un token de renovación, así que no se guardó nada.',
  'oauth.noRefreshToken.hint':
    'Añada offline_access a `scope`. Para Google y Zoho, termine `authorizeUrl` con ?access_type=offline&prompt=consent.',
  'oauth.neverConnected': 'Nadie ha dado su consentimiento todavía.',
  'oauth.cannotDecrypt': 'Los tokens guardados se cifraron con otro `clientSecret` o `storeSecret`.',
  'oauth.orOldSecret': 'O añada el secreto anterior a `storeSecret`.',
  'oauth.wasCutOff': 'La renovación anterior se interrumpió y su respuesta se perdió.',
  'oauth.connect': ({ api }) => `Ejecute \`refloat connect ${api}\`.`,
  'oauth.replaceToken': 'Ponga un `refreshToken` nuevo en la configuración.',
  'oauth.checkClient': 'Revise `tokenUrl`, `clientId`, `clientSecret` y `credentialsIn`.',
  'oauth.notTried':
    'Su token de renovación quizá sirva una sola vez, y aún no hay un almacén donde guardar el siguiente. Pruebe después de ejecutar `refloat serve`.',
  'oauth.wrongAnswer': 'Esta no es la respuesta al consentimiento que se acaba de pedir.',
  'oauth.wrongAnswer.hint': ({ redirectUrl }) =>
    `Pegue la dirección completa en la que terminó el navegador. Empieza por ${redirectUrl}`,
  'oauth.noConsent': ({ why }) => `No se dio el consentimiento: ${why}`,
  'query.needsQuotes': ({ label }) =>
    `${label} está sin comillas en una consulta, y es más que una palabra simple. Póngalo allí entre comillas.`,
  'query.needsEscape': ({ label }) =>
    `${label} contiene una comilla o una barra invertida, que podría cerrar sus comillas en la consulta. Indique cómo las escapa esta API, con \`escape: double\` o \`escape: backslash\`.`,
  'list.noKey': ({ key }) =>
    `Un registro de la lista no tiene clave en "${key}", así que la lista no puede mostrar qué falta.`,
  'form.needsFields': 'Un formulario se hace con un objeto que tiene un campo por valor, y este contenido no lo es.',
};
