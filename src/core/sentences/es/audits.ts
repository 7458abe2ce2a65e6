import { formatDuration } from '../../units.ts';
import type { AUDITS as ENGLISH } from '../en/audits.ts';
import { plural } from './grammar.ts';

export const AUDITS: typeof ENGLISH = {
  'audit.drift': ({ name, result }) => `Auditoría "${name}": ${result}`,
  'audit.examples': ({ rows }) => `Por ejemplo: ${rows.join(', ')}.`,
  'audit.drift.advice': 'Ajusta la versión reescrita a la vista. `refloat audit equivalence` muestra cada diferencia.',
  'audit.failed': ({ name, reason }) => `La auditoría "${name}" no pudo ejecutarse: ${reason}`,
  'audit.failed.advice': 'Revisa sus ajustes.',

  'audit.original': 'versión original',
  'audit.rewrite': 'versión reescrita',
  'audit.equivalent': ({ rows }) => `La versión reescrita da lo mismo que la original: ${plural(rows, 'fila')}.`,
  'audit.differs': ({ differences }) => `La versión reescrita difiere de la original: ${differences.join(', ')}.`,
  'audit.column': ({ name }) => `la columna ${name}`,
  'audit.columnsOfOriginal': ({ columns }) => `solo la original tiene ${columns.join(', ')}`,
  'audit.columnsOfRewrite': ({ columns }) => `solo la reescrita tiene ${columns.join(', ')}`,
  'audit.rowsOfOriginal': ({ rows }) => `${plural(rows, 'fila')} solo en la original`,
  'audit.rowsOfRewrite': ({ rows }) => `${plural(rows, 'fila')} solo en la reescrita`,
  'audit.rowsDifferent': ({ rows }) => `${plural(rows, 'fila')} con otros valores`,
  'audit.rowsSame': ({ rows }) => `${plural(rows, 'fila igual', 'filas iguales')}`,

  'audit.timedOut': ({ key, ms }) => `La consulta de ${key} se detuvo tras ${formatDuration(ms)}.`,
  'audit.slow': ({ ms, limitMs }) => `El p95 es de ${formatDuration(ms)}, más de ${formatDuration(limitMs)}.`,
  'audit.mendPlan': 'Arregla primero el plan.',
  'audit.notThePlan': 'El plan no lo explica: mira los bloqueos, la carga del servidor y la red.',
  'audit.fullScan': ({ table, rows }) =>
    `Cada consulta lee toda la tabla ${table}: aproximadamente ${plural(rows, 'fila')}.`,
  'audit.index': ({ table, use }) =>
    `Crea un índice en la columna de ${table} que ${use}, y úsala tal cual: una función o una conversión oculta el índice.`,
  'audit.index.key': 'se compara con la clave',
  'audit.index.filter': 'se usa para filtrar o unir',
  'audit.notPushed': ({ place, how, rows, table }) =>
    `El filtro no entra en ${place}: ${how}, a partir de aproximadamente ${plural(rows, 'fila')} de ${table}.`,
  'audit.notPushed.groupBy': 'el GROUP BY',
  'audit.notPushed.view': 'la vista o subconsulta',
  'audit.notPushed.orNoIndex': ({ place }) => `${place}, o no encuentra allí ningún índice`,
  'audit.notPushed.having': 'se calculan todos los grupos, y el filtro se aplica después (como HAVING)',
  'audit.notPushed.whole': 'se calcula todo en cada consulta',
  'audit.cause.limit': 'Ningún filtro puede atravesar un LIMIT.',
  'audit.cause.window': 'Una función de ventana detiene el filtro de cualquier columna que no esté en su PARTITION BY.',
  'audit.cause.rollup': 'Ningún filtro puede atravesar un ROLLUP.',
  'audit.cause.usual':
    'Un filtro solo entra como constante sobre una columna del GROUP BY, y rara vez a través de un JOIN.',
  'audit.cause.bound':
    'Este servidor deja entrar el filtro si la clave va escrita en el SQL, pero no si es un parámetro de una sentencia preparada, como la envían Refloat y muchos frameworks. Si el tuyo la escribe, audita con --literal.',
  'audit.copyView':
    'Copia el SQL de la vista con la clave en su propio WHERE, y comprueba la copia con `refloat audit equivalence`.',

  'audit.raiseLimits': 'Sube `timeout` o `budget`, o prueba con menos claves.',
  'audit.checkAccess': 'Revisa la dirección, los permisos y el SQL.',
  'audit.noRowsTimed': 'Ninguna clave dio una fila, así que los tiempos no dicen nada.',
  'audit.noRowsCompared': 'Ninguna de las dos versiones dio filas, así que no se comparó nada.',
  'audit.tryRealKeys': 'Prueba con claves que existan.',
  'audit.noKeys': 'No hay claves que probar.',
  'audit.noKeys.hint': 'El SQL de las claves debe dar al menos una fila.',
  'audit.noColumn': ({ side, name }) => `La ${side} no da ninguna columna "${name}".`,
  'audit.notKeyed': ({ side }) => `La ${side} de esta auditoría no tiene {key}, así que no hay consulta que medir.`,
};
