import type { Entries } from './catalogue.ts';

/** The doctor's findings. */
export const DOCTOR: Entries = {
  'The guard lifts it once the host has room': 'El guardián lo reanuda cuando el equipo tenga margen',
  'Lift it with `refloat resume {flow}`': 'Reanúdalo con `refloat resume {flow}`',
  'Finish with `refloat recover {flow}`, or give up with its `--abandon`':
    'Termina con `refloat recover {flow}`, o abandónalo con su `--abandon`',
  'Finish with `refloat recover {flow}`, or lift it with `refloat resume {name}`':
    'Termina con `refloat recover {flow}`, o reanúdalo con `refloat resume {name}`',
  '{flow} has been paused for {span} by {who}: {reason}': '{flow} lleva {span} en pausa, por {who}: {reason}',
  '{flow} has been paused for {span} by {who}': '{flow} lleva {span} en pausa, por {who}',
  '{name} has been failing for {span}, so the breaker holds {flow}: {reason}':
    '{name} lleva {span} fallando, así que {flow} está retenido: {reason}',
  'A probe ended in doubt, so probing has stopped': 'Un envío de prueba quedó en duda, así que no se harán más',
  'Check the destination, then run `refloat resume {flow}`':
    'Revisa el destino y reanuda el flujo (`refloat resume {flow}`)',
  'Mend what is failing, and delivery resumes by itself': 'Arregla lo que falla, y la entrega se reanudará sola',
  'Jobs held for {span} become dead letters': 'Los trabajos retenidos durante {span} pasan a fallidos',
  '{m} of {n} attempt[s] in the last minute ran into the timeout of {span}':
    '{m} de {n} intento[s] del último minuto agotaron el tiempo de {span}',
  'Cure what takes the time': 'Corrige lo que tarda',
  'Raise `timeout` only if the work is meant to take that long': 'Sube `timeout` solo si es normal que tarde tanto',
  '{share} of {n} attempt[s] in the last minute were retries: {m} failed and {k} were delivered':
    'El {share} de {n} intento[s] del último minuto fueron reintentos: {m} [falló|fallaron] y {k} se [entregó|entregaron]',
  '{n} [job waits|jobs wait] to retry': '{n} [trabajo espera|trabajos esperan] un reintento',
  'See why with `refloat jobs list {flow} --state waiting`': 'Mira por qué en los trabajos en espera de {flow}',
  'Longer waits in `retry.backoff` give the destination room':
    'Con esperas más largas en `retry.backoff`, el destino tiene un respiro',
  '{flow} has {n} open dead letter[s]': '{flow} tiene {n} [fallido pendiente|fallidos pendientes]',
  'They are growing: {n} more in the last 15m': 'Van en aumento: {n} más en los últimos 15 minutos',
  'They are not growing: none in the last 15m': 'No aumentan: ninguno en los últimos 15 minutos',
  'The commonest cause ({n}): {reason}': 'La causa más común ({n}): {reason}',
  'See the causes with `refloat dead groups {flow}`, mend them, then run `refloat dead replay {name}`':
    'Mira las causas con `refloat dead groups {flow}`, corrígelas y ejecuta `refloat dead replay {name}`',
  '{n} job[s] in {m} ordered group[s] cannot run until a dead letter is dealt with':
    '{n} trabajo[s] de {m} [grupo ordenado|grupos ordenados] a la espera de que se atienda un fallido',
  'At least {n} job[s] in {m} ordered group[s] cannot run until a dead letter is dealt with':
    'Al menos {n} trabajo[s] de {m} [grupo ordenado|grupos ordenados] a la espera de que se atienda un fallido',
  'The first is job {id}, dead for {span}': 'El primero es el trabajo {id}, que falló hace {span}',
  'Look at it with `refloat jobs show {id}`, then replay, resolve or discard it':
    'Revisa el trabajo {id}, y relánzalo, resuélvelo o descártalo',
  '{n} event[s] had a known key and other content, and went unsent':
    '{n} [evento traía|eventos traían] una clave conocida con otro contenido, y no se [envió|enviaron]',
  'The latest came {span} ago': 'El último llegó hace {span}',
  'Compare them with `refloat jobs list {flow} --state conflict`': 'Compáralos en los conflictos de {flow}',
  'If they are separate work, widen `key`; if they are updates, use `mode: latest`':
    'Si son trabajos distintos, amplía `key`; si son actualizaciones, usa `mode: latest`',
  'n8n answered job {id} with "Workflow was started", before doing the work':
    'n8n respondió al trabajo {id} con "Workflow was started", antes de hacerlo',
  'A run that fails after that counts as done': 'Una ejecución que falle después cuenta como hecha',
  'In the Webhook node, set Respond to "When Last Node Finishes", or use the protected workflow with `callback: true`':
    'En el nodo Webhook, pon Respond en "When Last Node Finishes", o usa el workflow protegido con `callback: true`',
  'The look-up "{lookup}" has been down for {span}: {reason}': 'La consulta "{lookup}" lleva {span} caída: {reason}',
  '{m} of {n} request[s] failed in the last minute': 'En el último minuto fallaron {m} de {n} [petición|peticiones]',
  'Mend its source': 'Arregla su origen',
  'Until then jobs go out with the fallback, and those in `latest` mode are synced again afterwards':
    'Mientras tanto los trabajos salen con el valor de reserva, y los del modo `latest` se sincronizan de nuevo después',
  'Jobs that need it cannot go out until then, unless it is given a `fallback`':
    'Los trabajos que la necesitan no saldrán hasta entonces, salvo que tenga un `fallback`',
  'The look-up "{lookup}" could not be preloaded: {reason}': 'No se pudo precargar la consulta "{lookup}": {reason}',
  'Its snapshot of {n} record[s] is {span} old': 'Su copia de {n} registro[s] es de hace {span}',
  'It has 0 records so far': 'Aún no tiene registros',
  'Mend its source or its `preload` settings': 'Arregla su origen o sus ajustes de `preload`',
  'It is tried again by itself': 'Se reintenta automáticamente',
  'With their fallbacks, its look-ups may take {span} ({parts}), and an attempt has {limit}':
    'Con sus reservas, sus consultas pueden tardar {span} ({parts}), y un intento dispone de {limit}',
  'Lower `timeout` on the look-ups, so that a slow one fails or falls back before the attempt is cut off':
    'Baja el `timeout` de las consultas, para que una lenta falle o use su reserva antes de que se corte el intento',
  'Test the query with `refloat audit query`': 'Prueba la sentencia SQL con `refloat audit query`',
  'If a part is a query, test it with `refloat audit query`':
    'Si alguna parte es SQL, pruébala con `refloat audit query`',
  'Batch, cache or preload the look-up': 'Agrupa la consulta en lotes, guárdala en caché o precárgala',
  'Find out why that host is slow: a Server-Timing header from it would show here':
    'Averigua por qué tarda ese servidor: si enviara la cabecera Server-Timing, se vería aquí',
  'The CPU is at {share}, and none of {n} attempts has ended':
    'La CPU está al {share}, y no ha terminado ninguno de {n} intento[s]',
  'The CPU is at {share}, and draining would take {span}': 'La CPU está al {share}, y vaciar la cola llevaría {span}',
  'More workers will not cure this: they would wait on the same thing':
    'Más procesos no lo arreglan: esperarían a lo mismo',
  'What every job reads belongs in a look-up, which batches and caches it':
    'Lo que leen todos los trabajos debería ser una consulta, que lo agrupa y lo guarda en caché',
  'Wrap what the handler waits for in job.span(name, fn) to see which it is':
    'Envuelve en job.span(name, fn) aquello a lo que espera el código, para ver qué es',
  'Its worker uses {share} of a core, stalls for up to {span}, and ends {n} attempts a second':
    'Su proceso usa el {share} de un núcleo, se bloquea hasta {span} y termina {n} intento[s] por segundo',
  'Run more processes with `refloat serve --role worker`, or profile the handler with node --cpu-prof':
    'Arranca más procesos con `refloat serve --role worker`, o analiza el código con node --cpu-prof',
  'Give it more CPU if the host is overloaded': 'Dale más CPU si el equipo está saturado',
  'If not, look for a synchronous call in the handler': 'Si no, busca una llamada síncrona en el código',
  'At the limit of {n} request[s] in {period} set on {name}, draining takes {span}':
    'Con el límite de {n} [petición|peticiones] cada {period} de {name}, vaciar la cola lleva {span}',
  'Raise `rateLimit` if the destination allows it, or send less with batches or `mode: latest`':
    'Sube `rateLimit` si el destino lo permite, o envía menos con lotes o con `mode: latest`',
  '{name} answered 429 to {m} of {n} attempts in the last minute':
    '{name} respondió 429 a {m} de {n} intento[s] en el último minuto',
  '{name} has asked for a pause that lasts {span} more': '{name} ha pedido una pausa, de la que quedan {span}',
  'Set `rateLimit` on the destination just under what it allows':
    'Pon el `rateLimit` del destino justo por debajo de lo que permite',
  'More workers will not help': 'Más procesos no ayudarán',
  'In the last hour {name} refused {n} request[s] for a bad signature (401), and accepted {m}':
    'En la última hora {name} rechazó {n} [petición|peticiones] por firma incorrecta (401), y aceptó {m}',
  'Check that its secret is the one that the sender has, and that no proxy alters the body':
    'Comprueba que su secreto es el que tiene el emisor, y que ningún proxy altera el contenido',
  'Then `refloat reconcile` finds what was refused': 'Después, reconcilia para encontrar lo rechazado',
  'In the last hour {name} refused {n} request[s] over {size} (413)':
    'En la última hora {name} rechazó {n} [petición|peticiones] de más de {size} (413)',
  'In the last hour {n} event[s] for {name} could not be stored (503)':
    'En la última hora no se [pudo|pudieron] guardar {n} evento[s] de {name} (503)',
  'Raise `maxBody` if they were real': 'Sube `maxBody` si eran legítimas',
  'The sender may not retry: `refloat reconcile` finds what is missing':
    'Puede que el emisor no reintente: reconcilia para encontrar lo que falta',
  '{name} has sent nothing for {span}, and its `silence` is {limit}':
    '{name} lleva {span} sin enviar nada, y su `silence` es de {limit}',
  '{name} has sent nothing for {span}': '{name} lleva {span} sin enviar nada',
  'Its longest gap before was {span}': 'Su mayor silencio hasta ahora fue de {span}',
  'Check that the sender still has its webhook switched on and can reach this address':
    'Comprueba que el emisor sigue con el webhook activado y que llega a esta dirección',
  '`refloat reconcile` finds what never came': 'Reconcilia para encontrar lo que nunca llegó',
  'The store cannot be used, so senders get 503 and nothing is delivered':
    'No se puede usar la base de datos, así que los emisores reciben 503 y no se entrega nada',
  'The store can be read, and refuses to write, so senders get 503 and nothing is delivered':
    'La base de datos se puede leer pero no escribir, así que los emisores reciben 503 y no se entrega nada',
  'Check its disk space and permissions, or the database server':
    'Revisa su espacio en disco y sus permisos, o el servidor de la base de datos',
  'Afterwards, `refloat losses` shows what senders may have dropped':
    'Después, mira en «¿Se perdió algo?» qué han podido desechar los emisores',
  'The disk that holds {path} has {free} free, {share} of {size}':
    'Al disco de {path} le quedan {free} libres, el {share} de {size}',
  'Free some space, or shorten `retention.payloads`': 'Libera espacio, o acorta `retention.payloads`',
  'On a full disk senders get 503, and many never retry':
    'Con el disco lleno los emisores reciben 503, y muchos no reintentan',
  'No job is waiting': 'No hay trabajos en espera',
  '{n} [job is|jobs are] waiting, the oldest for {span}':
    'Hay {n} trabajo[s] en espera, el más antiguo desde hace {span}',
  '{n} [job is|jobs are] waiting': 'Hay {n} trabajo[s] en espera',
  'Attempts take {span}: {list}': 'Los intentos tardan {span}: {list}',
  'Attempts take {span}': 'Los intentos tardan {span}',
  'No process delivers {flow} ({n} running)': 'Ningún proceso entrega {flow} (hay {n} en marcha)',
  '{list} did, and has been silent for {span}': 'Lo hacía {list}, que lleva {span} sin dar señales',
  'Start it with `refloat serve`, or with app.start() in your own program':
    'Arráncalo con `refloat serve`, o con app.start() en tu programa',
  'If it is running, it is frozen: restart it': 'Si ya está en marcha, se ha colgado: reinícialo',
  'Start a process that delivers it, with `refloat serve --role worker`':
    'Arranca un proceso que lo entregue, con `refloat serve --role worker`',
  'If the flow is new, reload the running ones': 'Si el flujo es nuevo, recarga los que están en marcha',
  'In {list}, {n} run[s] of {flow} ignored the abort signal and went on':
    'En {list}, {n} [ejecución|ejecuciones] de {flow} [ignoró|ignoraron] la orden de parar',
  'Pass job.signal to whatever the handler waits for': 'Pasa job.signal a todo aquello a lo que espera el código',
  'Restart that process before you replay those jobs': 'Reinicia ese proceso antes de relanzar esos trabajos',
  '{path} can no longer be read, so a restart would fail': 'Ya no se puede leer {path}, así que un reinicio fallaría',
  'Config {name} is running': 'Está en marcha la configuración {name}',
  '`refloat check` says what is wrong with it': '`refloat check` dice qué le pasa',
  '{path} is {name}, and {m} of {n} process[es] loaded another: {list}':
    '{path} es {name}, y {m} de {n} proceso[s] cargaron otra: {list}',
  'Run `refloat check`, then send each a SIGHUP or restart it':
    'Ejecuta `refloat check`, y luego envía SIGHUP a cada uno o reinícialo',
  '{n} builds are running: {list}': 'Hay {n} versiones en marcha: {list}',
  'Finish the deploy: restart the processes that run the older one':
    'Termina el despliegue: reinicia los procesos que usan la antigua',
  '{flow} is no longer in the config, and has {n} unfinished job[s] and {m} open dead letter[s]':
    '{flow} ya no está en la configuración, y tiene {n} trabajo[s] sin terminar y {m} [fallido pendiente|fallidos pendientes]',
  'Put it back under that name until they are dealt with': 'Vuelve a ponerlo con ese nombre hasta que se atiendan',
  'They are kept until then': 'Se conservan hasta entonces',
  'Check {m} of {n} could not be made: {said}': 'No se pudo hacer la comprobación {m} de {n}: {said}',
  'If it lasts, check the load on the store': 'Si persiste, revisa la carga de la base de datos',
  'Audit "{audit}": {reason}': 'Auditoría "{audit}": {reason}',
  'The rewrite differs from the original: {list}': 'La versión reescrita difiere de la original: {list}',
  'For example: {said}': 'Por ejemplo: {said}',
  'Bring the rewrite in line with the view': 'Ajusta la versión reescrita a la vista',
  '"refloat audit equivalence" shows each difference': '`refloat audit equivalence` muestra cada diferencia',
  'Check its settings': 'Revisa sus ajustes',
  'Audit "{audit}" could not run: {said}': 'La auditoría "{audit}" no pudo ejecutarse: {said}',
};
