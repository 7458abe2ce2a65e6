import { formatDuration, formatSize, percent } from '../../units.ts';
import type { HEALTH as ENGLISH } from '../en/health.ts';
import { number, plural } from './grammar.ts';

export const HEALTH: typeof ENGLISH = {
  'health.storeDown': ({ reason }) =>
    `No se puede usar la base de datos, así que los emisores reciben 503 y no se entrega nada. ${reason}`,
  'health.storeUnwritable': ({ reason }) =>
    `La base de datos se puede leer pero no escribir, así que los emisores reciben 503 y no se entrega nada. ${reason}`,
  'health.store.advice':
    'Revisa su espacio en disco y sus permisos, o el servidor de la base de datos. Después, mira en «¿Se perdió algo?» qué han podido desechar los emisores.',
  'health.diskLow': ({ path, free, share, size }) =>
    `Al disco de ${path} le quedan ${formatSize(free)} libres, el ${percent(share)} de ${formatSize(size)}.`,
  'health.diskLow.advice':
    'Libera espacio, o acorta `retention.payloads`. Con el disco lleno los emisores reciben 503, y muchos no reintentan.',
  'health.checkFailed': ({ check, checks, reason }) =>
    `No se pudo hacer la comprobación ${check} de ${checks}: ${reason}`,
  'health.checkFailed.advice': 'Si persiste, revisa la carga de la base de datos.',

  'health.andMore': ({ names, more }) => `${names.join(', ')} y ${number(more)} más`,
  'health.runIn': ({ what, workers }) => `${what} en ${workers}`,
  'health.noWorker': ({ flow, running }) => `Ningún proceso entrega ${flow} (hay ${number(running)} en marcha).`,
  'health.noWorker.last': ({ worker, ms }) => `Lo hacía ${worker}, que lleva ${formatDuration(ms)} sin dar señales.`,
  'health.noWorker.start':
    'Arráncalo con `refloat serve`, o con app.start() en tu programa. Si ya está en marcha, se ha colgado: reinícialo.',
  'health.noWorker.startAnother':
    'Arranca un proceso que lo entregue, con `refloat serve --role worker`. Si el flujo es nuevo, recarga los que están en marcha.',
  'health.notReceiving': ({ source }) => `Ningún proceso en marcha recibe los webhooks de ${source}.`,
  'health.notReceiving.advice':
    'Arranca uno con `refloat serve --role intake`. Si el origen es nuevo, recarga los que están en marcha.',
  'health.stuck': ({ worker, runs, flow }) =>
    `En ${worker}, ${plural(runs, 'ejecución', 'ejecuciones')} de ${flow} ${runs === 1 ? 'ignoró' : 'ignoraron'} la orden de parar.`,
  'health.stuck.advice':
    'Pasa job.signal a todo aquello a lo que espera el código. Reinicia ese proceso antes de relanzar esos trabajos.',
  'health.configUnreadable': ({ path, hash }) =>
    `Ya no se puede leer ${path}, así que un reinicio fallaría. Está en marcha la configuración ${hash}.`,
  'health.configUnreadable.advice': '`refloat check` dice qué le pasa.',
  'health.staleConfig': ({ path, hash, stale, live, loaded }) =>
    `${path} es ${hash}, y ${number(stale)} de ${plural(live, 'proceso')} cargaron otra: ${loaded.join('; ')}.`,
  'health.staleConfig.advice': 'Ejecuta `refloat check`, y luego envía SIGHUP a cada uno o reinícialo.',
  'health.build': ({ version, commit }) => `${version} (commit ${commit})`,
  'health.mixedVersions': ({ count, builds }) => `Hay ${number(count)} versiones en marcha: ${builds.join('; ')}.`,
  'health.mixedVersions.advice': 'Termina el despliegue: reinicia los procesos que usan la antigua.',
  'health.flowRemoved': ({ flow, jobs, letters }) =>
    `${flow} ya no está en la configuración, y tiene ${plural(jobs, 'trabajo')} sin terminar y ${plural(letters, 'fallido pendiente', 'fallidos pendientes')}.`,
  'health.flowRemoved.advice': 'Vuelve a ponerlo con ese nombre hasta que se atiendan. Se conservan hasta entonces.',

  'health.checkout': 'La copia de trabajo',
  'health.codeIn': ({ workers }) => `El código de ${workers}`,
  'health.commitUnknown': ({ code, wanted }) =>
    `${code} no está en ningún commit conocido, así que puede faltarle ${wanted}.`,
  'health.commitUnknown.advice':
    'Guarda la configuración en un repositorio git, o define REFLOAT_COMMIT al construir la imagen.',
  'health.commitMissing': ({ code, commit, wanted }) => `${code} está en ${commit}, que no contiene ${wanted}.`,
  'health.commitMissing.advice': ({ wanted }) => `Fusiona ${wanted}, y luego despliega y reinicia.`,
  'health.commitUnclear': ({ code, commit, wanted }) =>
    `${code} está en ${commit}, y git no puede compararlo aquí con ${wanted}.`,
  'health.commitUnclear.advice': ({ dir }) => `Revisa el id, y descarga todo el historial en ${dir}.`,

  'alert.ofFlow': ({ flow, evidence }) => `${flow}: ${evidence}`,
  'alert.message': ({ lines }) => `${lines.join('\n')}`,
  'alert.footer': ({ time, owner }) => `Desde ${time} UTC. Responsable: ${owner}.`,
  'alert.noOwner': 'sin asignar',
  'alert.reminder': ({ title }) => `Recordatorio de ${title}`,
  'alert.worse': ({ title }) => `Ahora te necesita, ${title}`,
  'alert.cleared': ({ title }) => `Resuelto ${title}`,
  'alert.acknowledged': ({ title }) => `Dado por visto ${title}`,
  'alert.lasted': ({ ms }) => `Duró ${formatDuration(ms)}.`,
};
