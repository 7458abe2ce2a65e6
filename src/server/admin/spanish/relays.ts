import type { Entries } from './catalogue.ts';

/** The relays' findings. */
export const RELAYS: Entries = {
  'It holds {used} of {size}, with {letters} of dead letters': 'Ocupa {used} de {size}, con {letters} de fallidos',
  'It holds {used} of {size}': 'Ocupa {used} de {size}',
  'The disk has room for only {size} more': 'En el disco solo caben {size} más',
  'Another {span} fits at the current rate': 'Al ritmo actual aguanta {span} más',
  'Bring the back end back, raise `maxSize`, or free some of the disk':
    'Recupera el destino, sube `maxSize` o libera espacio en el disco',
  'Replay or discard its dead letters: refloat dead groups {flow}': 'Relanza o descarta los fallidos de {flow}',
  'It was full, and pushed back {n} request[s] in the last {span}':
    'Estaba lleno, y devolvió {n} [petición|peticiones] en los últimos {span}',
  'Senders keep that data only as long as their own buffers last':
    'Los emisores solo conservan esos datos mientras les quepan',
  'It was full, and dropped its oldest {list} ({size}) in the last {span}':
    'Estaba lleno, y desechó lo más antiguo en los últimos {span}: {list} ({size})',
  'The back end has taken nothing for {span} ({reason})': 'El destino lleva {span} sin aceptar nada ({reason})',
  'Check the link, the back end, and `to` and `auth`': 'Revisa la conexión, el destino, y los ajustes `to` y `auth`',
  'The backlog is sent by itself once the back end answers': 'La cola se enviará sola cuando el destino responda',
  'Its backlog is {span} old and not shrinking: {n} batches a second arrive, and {m} leave':
    'Su cola lleva {span} de retraso y no baja: entran {n} lotes por segundo, y salen {m}',
  'Batches go one at a time': 'Los lotes salen de uno en uno',
  'Raise `rateLimit`, set `merge`, have senders make larger batches, or give each a relay':
    'Sube `rateLimit`, activa `merge`, haz que los emisores envíen lotes mayores, o dale un relé a cada uno',
  'The back end refused {list} for good': 'El destino rechazó {list} definitivamente',
  'See why, then replay or discard them: refloat dead groups {flow}':
    'Mira por qué en los fallidos de {flow}, y relánzalos o descártalos',
  'It refused requests in the last {span}: {list}': 'Rechazó peticiones en los últimos {span}: {list}',
  'Most senders drop a batch that is answered 4xx': 'Casi todos los emisores desechan un lote si reciben un 4xx',
  "Their logs and Refloat's give the reason": 'El motivo está en sus logs y en los de Refloat',
  'It is no longer in the config, and {list} ({size}) were never sent':
    'Ya no está en la configuración, y quedó sin enviar: {list} ({size})',
  'Put a relay named {name} back until its backlog has gone out':
    'Vuelve a poner un relé llamado {name} hasta que se vacíe su cola',
};
