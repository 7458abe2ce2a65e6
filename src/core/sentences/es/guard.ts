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

  'guard.seesNoBattery': 'El guardián no puede leer la batería',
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

  'guard.battery': 'Batería',
  'guard.under': ({ signal, value, unit, threshold }) =>
    `${signal} está en ${number(value)}${unit}, por debajo de ${number(threshold)}${unit}.`,
  'guard.levelAbove': ({ signal, value, unit }) => `${signal} por encima de ${number(value)}${unit}`,
  'guard.noBattery': 'Este equipo no tiene batería.',
  'guard.upsAnswered': ({ name, words }) => `NUT respondió sobre ${name}: ${words}`,
  'guard.upsHungUp': ({ name }) => `NUT cortó la conexión antes de responder sobre ${name}.`,
  'guard.upsHasNoCharge': ({ name }) => `${name} no informa de battery.charge.`,
  'guard.noRelay': ({ channel }) => `La respuesta no describe ningún relé en el canal ${channel}.`,

  'guard.takesLastStep': 'El guardián da su último paso',
  'guard.lastStepFailed': 'El último paso falló',
  'guard.commandEnded': ({ status, words }) => `El comando terminó con ${status}${words ? `: ${words}` : '.'}`,
  'guard.tookLastStep': 'El guardián ya ha dado su último paso.',
  'guard.lastStepDidNotWork': 'El último paso falló.',
  'guard.noLastStep': 'La política tiene un último paso, y guard.lastStep no indica ningún comando.',
  'guard.doLastStep': 'Da el último paso a mano; por ejemplo, apaga el equipo.',

  'guard.helpless': 'Al guardián no le queda nada que detener',
  'guard.wouldNotStop': ({ services }) => `Solo queda por detener lo que no se dejó: ${services.join(', ')}.`,
  'guard.stopByHand': ({ services }) => `Detén a mano ${services.join(', ')}.`,
  'guard.stopByHandAndCheck':
    'Detén a mano lo que no sea imprescindible. Después, `refloat guard check` dice adónde no llega el guardián.',
  'guard.relieveByHand': 'Busca qué está cargando el equipo, con `top` o `du`, y detenlo o reinícialo a mano.',
  'guard.bringPowerBack': 'Restablece la corriente, o apaga el equipo a mano antes de que se agote la batería.',
  'guard.nameServices':
    'Indica en guard.services dónde se ejecutan. `refloat guard check` muestra cuáles se encuentran.',
  'guard.hasStopped': ({ services }) => `Detenidos por el guardián: ${services.join(', ')}.`,
  'guard.restoresAfterCalm': ({ ms }) => `Se empezará a restaurar tras ${formatDuration(ms)} sin presión.`,
  'guard.restoresSoon': 'El equipo está tranquilo, y se arrancarán si sigue así.',
  'guard.restoresNow': 'Se están arrancando, paso a paso.',
  'guard.restoreIsHeldUp':
    'Tal como están las cosas, el guardián no puede arrancarlos. Arréglalo, o arráncalos a mano.',
  'guard.startsFailed': 'El guardián no pudo arrancarlos. Arráncalos a mano.',
  'guard.startItByHand': 'Arráncalo a mano. El guardián lo reintenta cada media hora.',
  'guard.batteryUnreadable': ({ reason }) => `No se puede leer la batería: ${reason}`,
  'guard.runCheck': 'Ejecuta `refloat guard check` y arregla lo que indique.',
  'guard.mendPolicy': 'Corrige la política. El guardián vuelve a leerla en cada ronda.',
  'guard.makeRoomForState': 'Permite escribir en guard.state, o libera disco. Un reinicio olvidaría lo que se detuvo.',
  'guard.letStateBeRead':
    'Permite que este usuario lea ese archivo. Si está dañado, la próxima ronda del guardián lo sustituye.',
  'guard.startIt': 'Arranca el guardián con `refloat guard run` o `refloat serve`, o arranca lo que lanza sus rondas.',
  'guard.noStateAt': ({ path }) => `No existe ${path}.`,
  'guard.startOrShareState':
    'Arranca el guardián. Si se ejecuta en otro sitio, apunta guard.state al archivo que escribe.',

  'guard.unstoppable': ({ service, reason }) => `${service} no se detendría: ${reason}.`,
  'guard.changePolicy': 'Cambia la política.',
  'guard.ownDependency': ({ service, loss }) =>
    `La cadena detiene ${service}, del que el guardián parece depender para ${loss}.`,
  'guard.itsMetrics': 'sus métricas',
  'guard.itsAlerts': 'sus alertas',
  'guard.itsPolicy': 'su política',
  'guard.anyOfItsOwn': 'sus métricas, sus alertas o su política',
  'guard.allOf': ({ texts }) => texts.join(' y '),
  'guard.protectIt': 'Pásalo a never_degrade.',
  'guard.noSwitch': 'El guardián no tiene dónde buscar estos servicios, así que no detendría ninguno.',
  'guard.nameSwitch': 'Indica proxmox, docker, systemd o flows en guard.services.',
  'guard.notFoundAt': ({ places, services }) =>
    `No se encontraron en ${places.join(' ni en ')}: ${services.join(', ')}.`,
  'guard.checkSpelling': 'Comprueba cómo están escritos, y que el guardián tenga permiso para verlos.',
  'guard.checkSetting': ({ setting }) => `Revisa ${setting}.`,
  'guard.beyondWatchdog': ({ services }) => `El watchdog no podría detener: ${services.join(', ')}.`,
  'guard.guestsOnly': 'Solo actúa sobre invitados de Proxmox, y se salta el resto.',
  'guard.runsIn': ({ services }) =>
    `El guardián se ejecuta en ${services.join(', ')}, y deja que lo detenga el watchdog.`,
  'guard.pointWatchdog': 'Apunta el watchdog a /guard/health, o este paso no se dará nunca.',
  'guard.signalUnreadable': ({ signal, reason }) => `No se puede leer ${signal}: ${reason}`,
  'guard.neverPressure': ({ signal }) =>
    `Nunca cuenta como presión. Para dejar de leerlo, pon "${signal}: off" en thresholds.`,
  'guard.findBattery':
    'Un corte de luz pasaría inadvertido. Indica el SAI en guard.ups, o dale a battery una consulta que responda.',
  'guard.unseenByWatchdog': ({ signal }) =>
    `El watchdog no ve ${signal}, así que nada responde a esa señal mientras el guardián está caído.`,
  'guard.watchdogSees':
    'No ejecuta consultas. Mide ram, cpu, temperature y disk, y una batería escrita como "battery: below 40".',
  'guard.watchdogRunsNoQuery': ({ signal }) =>
    `El watchdog no puede ejecutar la consulta de ${signal}, y aplica los mismos umbrales al ${signal} de su propio equipo.`,
  'guard.tryWatchdog': 'Ejecuta `refloat-watchdog --dry-run` en ese equipo para ver qué lee.',
  'guard.setLastStep':
    'Define guard.lastStep, o REFLOAT_LAST_STEP para el watchdog, al que el guardián llama entonces.',
  'guard.idleLastStep': 'guard.lastStep no se ejecutaría nunca.',
  'guard.setLastStepThreshold': 'Añade last_step_thresholds a la política.',
  'guard.nobodyTold': 'Nadie se enteraría de un paso.',
  'guard.addNotifier': 'Añade ntfy o matrix en alerts.',
  'guard.checkDevice': 'Revisa su dirección y guard.shellyPassword.',
  'guard.staysOff': ({ name, powerOn }) =>
    `${name} tiene "${powerOn}" como estado al encenderse, así que puede quedarse apagado tras un corte de luz.`,
  'guard.setPowerOn': 'Ponlo en on en los ajustes del propio aparato.',
  'guard.lastGoodStays': 'Hasta que se corrija, sigue en vigor la última política válida.',

  'guard.howToWritePhase':
    'Escribe las señales y cuánto duran, como ram=94,cpu=40@5m, o disk=95..97@20m para una subida.',
  'guard.badDuration': 'No se entiende la duración.',
  'guard.notAReading': ({ text }) => `"${text}" no es una lectura.`,
  'guard.noSuchSignal': ({ signal }) => `La política no tiene "${signal}".`,
  'guard.simulationTooLong': ({ ms }) => `Una simulación puede abarcar hasta ${formatDuration(ms)}.`,
  'guard.sampled': ({ signal, everyMs, lateMs }) =>
    `${signal} se muestrea cada ${formatDuration(everyMs)}${lateMs ? `, y refleja un cambio por completo ${formatDuration(lateMs)} después` : ''}.`,
  'guard.samplingUnseen': ({ signal, everyMs }) =>
    `No se vieron muestras de ${signal}, así que se supone una cada ${formatDuration(everyMs)}.`,
  'guard.ageAssumed': ({ signal, ms }) =>
    `La consulta de ${signal} no es PromQL puro, así que el guardián supone que sus muestras son de hace ${formatDuration(ms)}.`,
  'guard.wouldNeverBeRead': ({ signal }) =>
    `El guardián real nunca leería ${signal}: una consulta necesita guard.metrics.prometheus.`,
  'guard.untimed': ({ services, ms }) =>
    `El guardián nunca ha cronometrado la parada de ${services.join(', ')}, así que se supone que cada uno ${ms ? `tarda ${formatDuration(ms)}` : 'se detiene al instante'}.`,
  'guard.roundsEvery': ({ ms }) =>
    `Hay ${formatDuration(ms)} entre rondas, así que el guardián real puede empezar hasta ese tiempo más tarde.`,
  'guard.drivenEvery': ({ driver, ms }) =>
    `Se supone que ${driver} lanza una ronda cada ${formatDuration(ms)}. Ajusta guard.every a su ritmo real.`,

  'guard.settingDiffers': ({ file, name, value }) =>
    `Se conservó ${file}, aunque según la configuración debería tener ${name}='${value}'.`,
  'guard.listensOnLoopback': ({ address }) =>
    `El guardián responde en ${address}, adonde solo llega su propio equipo. Si el watchdog no se ejecuta ahí, pon en guard.listen una dirección como 0.0.0.0:8472.`,
};
