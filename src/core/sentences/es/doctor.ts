import { formatDuration, percent } from '../../units.ts';
import type { DOCTOR as ENGLISH } from '../en/doctor.ts';
import { number, plural } from './grammar.ts';

export const DOCTOR: typeof ENGLISH = {
  'doctor.quote': ({ text }) => `${text.replace(/\.$/, '')}.`,
  'doctor.noneWaiting': 'No hay trabajos en espera.',
  'doctor.waiting': ({ jobs }) => `Hay ${plural(jobs, 'trabajo')} en espera.`,
  'doctor.waitingFor': ({ jobs, ms }) =>
    `Hay ${plural(jobs, 'trabajo')} en espera, el más antiguo desde hace ${formatDuration(ms)}.`,
  'doctor.attemptsTake': ({ ms }) => `Los intentos tardan ${formatDuration(ms)}.`,
  'doctor.attemptsTakeIn': ({ ms, parts }) => `Los intentos tardan ${formatDuration(ms)}: ${parts.join(', ')}.`,
  'doctor.shareIn': ({ share, part }) => `${percent(share)} en ${part}`,
  'doctor.unmeasured': ({ share }) => `${percent(share)} en algo que no se mide`,
  'doctor.part.lookup': ({ name }) => `la consulta "${name}"`,
  'doctor.part.step': ({ name }) => `el paso "${name}"`,
  'doctor.part.server': ({ name }) => `"${name}", dentro del destino`,

  'doctor.paused': ({ flow, ms, who }) => `${flow} lleva ${formatDuration(ms)} en pausa, por ${who}.`,
  'doctor.pausedBecause': ({ flow, ms, who, reason }) =>
    `${flow} lleva ${formatDuration(ms)} en pausa, por ${who}: ${reason}`,
  'doctor.lift.guard': 'El guardián lo reanuda cuando el equipo tenga margen.',
  'doctor.lift.config': 'Recarga o reinicia todos los servidores con la nueva configuración, y se levanta sola.',
  'doctor.lift.person': ({ flow }) => `Reanúdalo con \`refloat resume ${flow}\`.`,
  'doctor.lift.incident': ({ flow }) => `Termina con \`refloat recover ${flow}\`, o abandónalo con su \`--abandon\`.`,
  'doctor.lift.other': ({ flow }) =>
    `Termina con \`refloat recover ${flow}\`, o reanúdalo con \`refloat resume ${flow}\`.`,
  'doctor.breakerHolds': ({ destination, ms, flow, reason }) =>
    `${destination} lleva ${formatDuration(ms)} fallando, así que ${flow} está retenido: ${reason}`,
  'doctor.breakerHolds.advice': ({ ms }) =>
    `Arregla lo que falla, y la entrega se reanudará sola. Los trabajos retenidos durante ${formatDuration(ms)} pasan a fallidos.`,
  'doctor.probingStopped': ({ flow }) =>
    `Un envío de prueba quedó en duda, así que no se harán más. Revisa el destino y reanuda el flujo (\`refloat resume ${flow}\`).`,
  'doctor.failing': ({ flow, failures, ms, reason }) =>
    `Los últimos ${number(failures)} intentos de ${flow} fallaron, durante ${formatDuration(ms)}: ${reason}`,
  'doctor.failing.advice': ({ flow, destination }) =>
    `Arregla lo que falla en ${destination}, y los trabajos se reintentan solos. Los que esperan en ${flow} muestran su motivo.`,
  'doctor.unproved': ({ ms }) => `Nada ha funcionado desde que se vio esto, hace ${formatDuration(ms)}:`,
  'doctor.timeouts': ({ timeouts, attempts, ms }) =>
    `${number(timeouts)} de ${plural(attempts, 'intento')} del último minuto agotaron el tiempo de ${formatDuration(ms)}.`,
  'doctor.timeouts.advice': 'Corrige lo que tarda. Sube `timeout` solo si es normal que tarde tanto.',
  'doctor.retryStorm': ({ share, attempts, failed, delivered }) =>
    `El ${percent(share)} de ${plural(attempts, 'intento')} del último minuto fueron reintentos: ${plural(failed, 'falló', 'fallaron')} y ${plural(delivered, 'se entregó', 'se entregaron')}.`,
  'doctor.waitingToRetry': ({ jobs }) => `${plural(jobs, 'trabajo espera', 'trabajos esperan')} un reintento.`,
  'doctor.retryStorm.advice': ({ flow }) =>
    `Mira por qué en los trabajos en espera de ${flow}. Con esperas más largas en \`retry.backoff\`, el destino tiene un respiro.`,

  'doctor.stalled': ({ cpu, attempts }) =>
    `La CPU está al ${percent(cpu)}, y no ha terminado ninguno de ${plural(attempts, 'intento')}.`,
  'doctor.slowDrain': ({ cpu, ms }) =>
    `La CPU está al ${percent(cpu)}, y vaciar la cola llevaría ${formatDuration(ms)}.`,
  'doctor.cure.notWorkers': 'Más procesos no lo arreglan: esperarían a lo mismo.',
  'doctor.cure.sql': 'Prueba la sentencia SQL con `refloat audit query`.',
  'doctor.cure.span': 'Si alguna parte es SQL, pruébala con `refloat audit query`.',
  'doctor.cure.lookup': 'Agrupa la consulta en lotes, guárdala en caché o precárgala.',
  'doctor.cure.http': 'Averigua por qué tarda ese servidor: si enviara la cabecera Server-Timing, se vería aquí.',
  'doctor.cure.useLookup':
    'Lo que leen todos los trabajos debería ser una consulta, que lo agrupa y lo guarda en caché.',
  'doctor.cure.addSpans':
    'Para medir el resto, envuelve en job.span(name, fn) cada cosa a la que espera el código, como una sentencia SQL.',
  'doctor.cpuBound': ({ cpu, ms, rate }) =>
    `Su proceso usa el ${percent(cpu)} de un núcleo, se bloquea hasta ${formatDuration(ms)} y termina ${plural(rate, 'intento')} por segundo.`,
  'doctor.cure.moreWorkers':
    'Arranca más procesos con `refloat serve --role worker`, o analiza el código con node --cpu-prof.',
  'doctor.cure.moreCpu': 'Dale más CPU si el equipo está saturado. Si no, busca una llamada síncrona en el código.',
  'doctor.ownRateLimit': ({ requests, perMs, destination, ms }) =>
    `Con el límite de ${plural(requests, 'petición', 'peticiones')} cada ${formatDuration(perMs)} de ${destination}, vaciar la cola lleva ${formatDuration(ms)}.`,
  'doctor.ownRateLimit.advice':
    'Sube `rateLimit` si el destino lo permite, o envía menos con lotes o con `mode: latest`.',
  'doctor.throttled': ({ destination, throttled, attempts }) =>
    `${destination} respondió 429 a ${number(throttled)} de ${plural(attempts, 'intento')} en el último minuto.`,
  'doctor.askedForPause': ({ destination, ms }) =>
    `${destination} ha pedido una pausa, de la que quedan ${formatDuration(ms)}.`,
  'doctor.throttled.advice':
    'Pon el `rateLimit` del destino justo por debajo de lo que permite. Más procesos no ayudarán.',

  'doctor.deadLetters': ({ flow, letters }) =>
    `${flow} tiene ${plural(letters, 'fallido pendiente', 'fallidos pendientes')}.`,
  'doctor.deadLetters.growing': ({ letters }) => `Van en aumento: ${number(letters)} más en los últimos 15 minutos.`,
  'doctor.deadLetters.missing': ({ letters }) =>
    `${plural(letters, 'es un registro que falta', 'son registros que faltan')} en el destino.`,
  'doctor.deadLetters.steady': 'No aumentan: ninguno en los últimos 15 minutos.',
  'doctor.deadLetters.commonest': ({ letters, reason }) => `La causa más común (${number(letters)}): ${reason}`,
  'doctor.deadLetters.advice': ({ flow }) =>
    `Mira las causas con \`refloat dead groups ${flow}\`, corrígelas y ejecuta \`refloat dead replay ${flow}\`.`,
  'doctor.blocked': ({ jobs, groups }) =>
    `${plural(jobs, 'trabajo')} de ${plural(groups, 'grupo ordenado', 'grupos ordenados')} a la espera de que se atienda un fallido.`,
  'doctor.blocked.atLeast': ({ blocked }) => `Al menos ${blocked}`,
  'doctor.blocked.first': ({ job, ms }) => `El primero es el trabajo ${job}, que falló hace ${formatDuration(ms)}.`,
  'doctor.blocked.advice': ({ job }) => `Revisa el trabajo ${job}, y relánzalo, resuélvelo o descártalo.`,
  'doctor.conflicts': ({ records, named }) =>
    `${plural(records, 'registro volvió', 'registros volvieron')} a llegar con un cambio que importa, y el cambio no se envió: ${named.join(', ')}.`,
  'doctor.conflicts.advice': ({ job }) =>
    `Mira el cambio en el trabajo ${job}, corrige el registro en el destino y da este aviso por visto. No lo envíes como un trabajo nuevo: crearía un segundo registro.`,
  'doctor.noItems': ({ flow, events, split }) =>
    `Los últimos ${events} eventos de ${flow} no dieron ningún elemento, y no se envió nada por ellos. Su \`split\` es: ${split}`,
  'doctor.noItems.advice': ({ flow }) =>
    `Si el \`split\` es correcto, da este aviso por visto. Si no, corrígelo y relanza los eventos filtrados de ${flow}.`,
  'doctor.bareStart': ({ job }) =>
    `n8n respondió al trabajo ${job} con "Workflow was started", antes de hacerlo. Una ejecución que falle después cuenta como hecha.`,
  'doctor.bareStart.advice':
    'En el nodo Webhook, pon Respond en "When Last Node Finishes", o usa el workflow protegido con `callback: true`.',

  'doctor.lookupDown': ({ name, ms, reason }) => `La consulta "${name}" lleva ${formatDuration(ms)} caída: ${reason}`,
  'doctor.lookupDown.requests': ({ failed, requests }) =>
    `En el último minuto fallaron ${number(failed)} de ${plural(requests, 'petición', 'peticiones')}.`,
  'doctor.lookupDown.fallback':
    'Arregla su origen. Mientras tanto los trabajos salen con el valor de reserva, y los del modo `latest` se sincronizan de nuevo después.',
  'doctor.lookupDown.noFallback':
    'Arregla su origen. Los trabajos que la necesitan no saldrán hasta entonces, salvo que tenga un `fallback`.',
  'doctor.preloadFailed': ({ name, reason }) => `No se pudo precargar la consulta "${name}": ${reason}`,
  'doctor.preloadFailed.snapshot': ({ records, ms }) =>
    `Su copia de ${plural(records, 'registro')} es de hace ${formatDuration(ms)}.`,
  'doctor.preloadFailed.empty': 'Aún no tiene registros.',
  'doctor.preloadFailed.advice': 'Arregla su origen o sus ajustes de `preload`. Se reintenta automáticamente.',
  'doctor.timeoutBudget': ({ ms, each, timeoutMs }) =>
    `Con sus reservas, sus consultas pueden tardar ${formatDuration(ms)} (${each.join(', ')}), y un intento dispone de ${formatDuration(timeoutMs)}.`,
  'doctor.timeoutBudget.advice':
    'Baja el `timeout` de las consultas, para que una lenta falle o use su reserva antes de que se corte el intento.',

  'doctor.forged': ({ source, refused, accepted }) =>
    `En la última hora ${source} rechazó ${plural(refused, 'petición', 'peticiones')} por firma incorrecta (401), y aceptó ${number(accepted)}.`,
  'doctor.forgedInARow': ({ source, refused }) =>
    `${source} rechazó ${plural(refused, 'petición', 'peticiones')} por firma incorrecta (401), y no ha aceptado ninguna desde entonces.`,
  'doctor.forged.advice':
    'Comprueba que su secreto es el que tiene el emisor, y que ningún proxy altera el contenido. Después, reconcilia para encontrar lo rechazado.',
  'doctor.silentPastLimit': ({ source, ms, limitMs }) =>
    `${source} lleva ${formatDuration(ms)} sin enviar nada, y su \`silence\` es de ${formatDuration(limitMs)}.`,
  'doctor.silentPastHabit': ({ source, ms, gapMs }) =>
    `${source} lleva ${formatDuration(ms)} sin enviar nada. Su mayor silencio hasta ahora fue de ${formatDuration(gapMs)}.`,
  'doctor.silent.advice':
    'Comprueba que el emisor sigue con el webhook activado y que llega a esta dirección. Reconcilia para encontrar lo que nunca llegó.',
};
