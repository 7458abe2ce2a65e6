export const LETTERS = {
  'A discarded job is never sent. It stays on record, with your name and reason.':
    'Un trabajo descartado no se envía nunca. Queda registrado, con tu nombre y el motivo.',
  'A job that runs out of attempts, or whose data is refused, waits here with its payload until you replay or discard it.':
    'Un trabajo que agota sus intentos, o cuyos datos se rechazan, espera aquí con su contenido hasta que lo relances o lo descartes.',
  'All that match:': 'Todos los que coinciden:',
  'Already there': 'Ya estaban',
  'By cause': 'Por causa',
  Canary: 'Lote de prueba',
  'Checking…': 'Comprobando…',
  'Correct or explain each difference below, and deal with any dead letters. Then carry on.':
    'Corrige o justifica cada diferencia de abajo, y ocúpate de los fallidos. Luego continúa.',
  'Correct the payload, or discard it.': 'Corrige el contenido, o descártalo.',
  'Count at the destination yourself, and write down what you found.':
    'Cuenta tú en el destino, y anota lo que encuentres.',
  'Different at the destination': 'Distinto en el destino',
  Discard: 'Descartar',
  'Discard for good?': '¿Descartar para siempre?',
  'Discard {n} job|Discard {n} jobs': 'Descartar {n} trabajo|Descartar {n} trabajos',
  'Filing what is missing…': 'Pasando a fallidos lo que falta…',
  'Fix the address or the credential, then replay.': 'Corrige la dirección o la credencial, y relanza.',
  'Fix the handler, then replay.': 'Corrige el código, y relanza.',
  'If it does have them, its list needs mending. If it has really lost them, accept the risk and send them again.':
    'Si sí los tiene, hay que arreglar su listado. Si de verdad los ha perdido, acepta el riesgo y envíalos de nuevo.',
  'It stopped, and needs you': 'Se ha detenido, y te necesita',
  'Its own key belongs to another job.': 'Su clave ya es de otro trabajo.',
  'Jobs that need a person. Each keeps its whole payload.':
    'Trabajos que necesitan a una persona. Cada uno conserva todo su contenido.',
  'Look at the destination. Resolve what is there, and replay the rest.':
    'Mira en el destino. Resuelve los que estén, y relanza el resto.',
  'Look for them at the destination. If they are there, replay the rest.':
    'Búscalos en el destino. Si están, relanza el resto.',
  'Mark as done?': '¿Dar por hecho?',
  'Missing at the destination': 'Falta en el destino',
  'New key': 'Clave nueva',
  'No dead letters': 'No hay fallidos',
  'Not confirmed': 'Sin confirmar',
  'Nothing can be replayed until that hold is lifted.': 'No se puede relanzar nada hasta que se levante esa retención.',
  'Once the destination is back, replay them as they are.': 'Cuando vuelva el destino, relánzalos tal cual.',
  'One by one': 'Uno a uno',
  Open: 'Pendiente',
  'Ran out of attempts': 'Intentos agotados',
  'Reading the destination…': 'Leyendo el destino…',
  'Reading the source…': 'Leyendo el origen…',
  'Reconciling found these. Replay them.': 'Aparecieron al reconciliar. Relánzalos.',
  Replay: 'Relanzar',
  'Replay all {n}': 'Relanzar los {n}',
  'Replay of {n} job|Replay of {n} jobs': 'Relanzado de {n} trabajo|Relanzado de {n} trabajos',
  'Replay {n} job|Replay {n} jobs': 'Relanzar {n} trabajo|Relanzar {n} trabajos',
  Resolve: 'Resolver',
  'Resolve what the destination already has, or what you did by hand. It then counts as done.':
    'Resuelve lo que el destino ya tiene, o lo que hiciste a mano. Pasa a contar como hecho.',
  'Resolve {n} job|Resolve {n} jobs': 'Resolver {n} trabajo|Resolver {n} trabajos',
  'Seen at the destination': 'Visto en el destino',
  'Send again?': '¿Enviar de nuevo?',
  'Send those in doubt too. I accept that the destination may then have some of them twice.':
    'Enviar también los que están en duda. Acepto que alguno pueda quedar repetido en el destino.',
  'Show every cause': 'Ver todas las causas',
  'Somebody cancelled these before they ran.': 'Alguien los canceló antes de que se ejecutaran.',
  Stop: 'Detener',
  Stopped: 'Detenido',
  'The rest follow in batches, and a failure stops them.': 'El resto va por lotes, y un fallo los detiene.',
  'This carries on from the canary. Go ahead only if you saw it at the destination.':
    'Esto continúa tras el lote de prueba. Sigue solo si lo viste en el destino.',
  'To go': 'Quedan',
  '{n} failed for its data, and is tried once at the end.|{n} failed for their data, and are tried once at the end.':
    '{n} falló por sus datos, y se intenta una vez al final.|{n} fallaron por sus datos, y se intentan una vez al final.',
  '{n} goes first, and is checked at the destination.|{n} go first, and are checked at the destination.':
    'Primero va {n}, y se comprueba en el destino.|Primero van {n}, y se comprueban en el destino.',
  '{n} goes first. Then it stops for you to look at the destination.|{n} go first. Then it stops for you to look at the destination.':
    'Primero va {n}. Luego se detiene para que mires el destino.|Primero van {n}. Luego se detiene para que mires el destino.',
  '{n} is in doubt, and cannot be checked|{n} are in doubt, and cannot be checked':
    '{n} está en duda, y no se puede comprobar|{n} están en duda, y no se pueden comprobar',
  '{n} is looked up first, so that it is not done twice.|{n} are looked up first, so that none is done twice.':
    '{n} se busca antes, para no hacerlo dos veces.|{n} se buscan antes, para no hacer ninguno dos veces.',
  '{n} record|{n} records': '{n} registro|{n} registros',
};
