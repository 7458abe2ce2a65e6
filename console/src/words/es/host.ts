export const HOST = {
  Disk: 'Disco',
  Dropped: 'Desechados',
  'Emergency {value}': 'Emergencia {value}',
  Guard: 'Guardián',
  'It only watches: it has been given nowhere to stop services.':
    'Solo observa: no se le ha indicado dónde detener servicios.',
  'Limit {value}': 'Límite {value}',
  'List your services by tier in a policy, and name it in refloat.yml:':
    'Ordena tus servicios por niveles en una política, e indícala en refloat.yml:',
  Memory: 'Memoria',
  'Metrics and logs wait here, in batches, while their back end is out of reach.':
    'Las métricas y los logs esperan aquí, por lotes, mientras su destino no está accesible.',
  'Name a back end in refloat.yml, and point your agent at /relay/NAME:':
    'Indica un destino en refloat.yml, y apunta tu agente a /relay/NOMBRE:',
  'Never stopped': 'Nunca se detienen',
  'No guard is set up': 'No hay guardián configurado',
  'No relays are set up': 'No hay relés configurados',
  'Past it since {time}': 'Superado desde {time}',
  Processor: 'Procesador',
  Readings: 'Lecturas',
  Refused: 'Rechazados',
  Relays: 'Relés',
  'Restoring begins at {time} if the host stays calm.':
    'Se empezará a restaurar ({time}) si el equipo sigue tranquilo.',
  'Room for': 'Aguanta',
  Temperature: 'Temperatura',
  'The guard is calling the watchdog': 'El guardián está llamando al watchdog',
  'The policy could not be read': 'No se pudo leer la política',
  'Tier {n}': 'Nivel {n}',
  'Tiers, first to stop at the top': 'Niveles, por orden de parada',
  'When the host runs short, the guard stops the least important services first.':
    'Cuando al equipo le faltan recursos, el guardián detiene primero los servicios menos importantes.',
  '{name}: stopped {time}': '{name}: detenido {time}',
  '{n} service is stopped|{n} services are stopped': 'Hay {n} servicio detenido|Hay {n} servicios detenidos',
  '{size} free': '{size} libres',
  '{size} on disk': '{size} en disco',
};
