import { formatDuration } from '../../units.ts';
import type { GUARD as ENGLISH } from '../en/guard.ts';
import { number } from './grammar.ts';

export const GUARD: typeof ENGLISH = {
  'guard.lines': ({ lines }) => lines.join('\n'),
  'guard.about': ({ subject, reason }) => `${subject}: ${reason}`,

  'guard.ram': 'RAM',
  'guard.cpu': 'CPU',
  'guard.temperature': 'Temperatura',
  'guard.disk': 'Disco',
  'guard.tier': ({ tier, label }) => `nivel ${tier}${label && ` (${label})`}`,

  'guard.stopped': ({ tier, services }) => `Detenido el ${tier}: ${services.join(', ')}`,
  'guard.started': ({ tier, services }) => `Arrancado el ${tier}: ${services.join(', ')}`,
  'guard.couldNotStop': ({ tier, services }) => `No se pudo detener el ${tier}: ${services.join(', ')}`,
  'guard.couldNotStart': ({ tier, services }) => `No se pudo arrancar el ${tier}: ${services.join(', ')}`,
  'guard.stopInterrupted': ({ tier, services }) =>
    `Interrumpido cuando iba a detener el ${tier}: ${services.join(', ')}`,
  'guard.startInterrupted': ({ tier, services }) =>
    `Interrumpido cuando iba a arrancar el ${tier}: ${services.join(', ')}`,
  'guard.didNotStop': ({ service, reason }) => `${service} no se detuvo: ${reason}`,
  'guard.didNotStart': ({ service, reason }) => `${service} no arrancó: ${reason}`,
  'guard.past': ({ signal, value, unit, threshold }) =>
    `${signal} está en ${number(value)}${unit}, por encima de ${number(threshold)}${unit}.`,
  'guard.levelBelow': ({ signal, value, unit }) => `${signal} por debajo de ${number(value)}${unit}`,
  'guard.noRestore': 'La política no tiene "restore: true", así que arráncalos a mano.',
  'guard.restoresAfter': ({ ms, levels }) =>
    `Se empezará a restaurar tras ${formatDuration(ms)} con ${levels.join(' y ')}.`,
  'guard.calmFor': ({ ms }) => `El equipo lleva ${formatDuration(ms)} tranquilo.`,
  'guard.notFound': ({ services }) => `No se encontraron: ${services.join(', ')}.`,
  'guard.nothingElse': 'No se puede detener nada más.',
  'guard.nothingElseYet': 'No se puede detener nada más, salvo en una emergencia.',
  'guard.hold': 'Al equipo le faltan recursos.',

  'guard.stillRunning': 'sigue en marcha',
  'guard.didNotStayUp': 'no se mantuvo en marcha',
  'guard.gone': 'ya no existe',
  'guard.unconfirmed': ({ reason }) => `no se pudo confirmar (${reason})`,
  'guard.ambiguous': ({ places }) => `hay ${places.length} servicios con este nombre (${places.join(', ')})`,
  'guard.wouldDrag': ({ service }) => `eso detendría también ${service}, que está protegido`,
  'guard.autoRemoved': 'se arrancó con --rm, así que detenerlo lo borraría',
  'guard.transient': 'es transitorio, así que detenerlo lo borraría',

  'guard.noReadings': 'El guardián no tiene lecturas',
  'guard.unreachable': 'El guardián no llega a algunos servicios',
  'guard.handsOver': 'El guardián cede el control al watchdog',
  'guard.lostMemory': 'El guardián ha perdido su memoria',
  'guard.cannotSave': 'El guardián no puede guardar su estado',
  'guard.keepsPolicy': 'El guardián mantiene su última política válida',
  'guard.hasNoPolicy': 'El guardián no tiene política',
  'guard.noValidPolicy': 'No hay ninguna política válida.',
  'guard.findsNone': 'El guardián no encuentra en guard.services ninguno de los servicios de la política.',
  'guard.onlyItself': ({ services }) => `Solo queda por detener ${services.join()}, y el guardián se ejecuta ahí.`,
  'guard.startByHand': 'Arranca a mano lo que hubiera detenido.',
  'guard.noRoundYet': 'Aún no se ha hecho ninguna ronda.',
  'guard.noRoundFor': ({ ms }) => `Hace ${formatDuration(ms)} que no se hace ninguna ronda.`,
  'guard.busy': ({ path }) => `Otro guardián está en plena ronda sobre ${path}.`,
  'guard.damagedState': ({ path }) => `No se puede leer el estado del guardián en ${path}: está dañado.`,
  'guard.unreadableState': ({ path, reason }) => `No se puede leer el estado del guardián en ${path}: ${reason}`,
  'guard.unreadablePolicy': ({ source, reason }) => `No se puede leer la política ${source}: ${reason}`,
  'guard.policyTooLarge': ({ size }) => `Una política puede ocupar hasta ${size}.`,
  'guard.policyNotText': 'Esto no es texto plano. Guárdalo como UTF-8.',
  'guard.policyIsPage': 'Esto es una página web, como la de inicio de sesión, y no una política.',
  'guard.policyIsFenced': 'Quita las líneas ``` que rodean la política.',
  'guard.policyHasNoOrder': 'Esto no es una política: no tiene degradation_order.',

  'guard.ramUnreadable': ({ reason }) => `No se puede leer la RAM: ${reason}`,
  'guard.nothingReadable': ({ reason }) => `No se puede leer nada: ${reason}`,
  'guard.queryNeedsPrometheus': 'Una consulta necesita guard.metrics.prometheus.',
  'guard.notANumber': ({ value }) => `El valor es ${value}.`,
  'guard.noSensor': 'Este equipo no tiene sensor de temperatura.',
  'guard.noMeminfo': ({ proc }) => `A ${proc}/meminfo le falta MemTotal o MemAvailable.`,
  'guard.countersStill': ({ proc }) => `Los contadores de ${proc}/stat no avanzan.`,
  'guard.noInstantValue': 'La respuesta no trae ningún valor instantáneo.',
  'guard.noSeries': 'No coincide ninguna serie.',
  'guard.manySeries': ({ count }) => `Coinciden ${number(count)} series. Elige un equipo por sus etiquetas.`,
  'guard.staleSample': ({ ms }) => `La muestra más reciente es de hace ${formatDuration(ms)}.`,

  'guard.proxmoxAnswered': ({ status, words }) => `Proxmox respondió ${status}: ${words}`,
  'guard.notProxmox': ({ path }) => `La respuesta a ${path} no es de Proxmox.`,
  'guard.whichNode': ({ nodes }) => `Indica en "node" el equipo que se vigila: ${nodes.join(' o ')}.`,
  'guard.noGuests': ({ node }) =>
    `Proxmox no muestra ningún invitado${node && ` en ${node}`}. ¿Tiene el token VM.Audit?`,
  'guard.noGuestNames': 'Proxmox muestra invitados sin nombre. ¿Está pvestatd en marcha?',
};
