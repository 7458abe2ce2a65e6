import type { Entries } from './catalogue.ts';

/** The guard's steps. */
export const GUARD: Entries = {
  'Stopped {list}: {services}': 'Detenido el {list}: {services}',
  'Started {list}: {services}': 'Arrancado el {list}: {services}',
  'Could not stop {list}: {services}': 'No se pudo detener el {list}: {services}',
  'Could not start {list}: {services}': 'No se pudo arrancar el {list}: {services}',
  '{name} did not stop: {said}': '{name} no se detuvo: {said}',
  '{name} did not start: {said}': '{name} no arrancó: {said}',
  '{list} is at {name}, past {limit}': '{list} está en {name}, por encima de {limit}',
  'The policy has no "restore: true", so start them by hand':
    'La política no tiene "restore: true", así que arráncalos a mano',
  'Restoring begins after {span} with {list}': 'Se empezará a restaurar tras {span} con {list}',
  'The host has been calm for {span}': 'El equipo lleva {span} tranquilo',
  'Nothing else can be stopped': 'No se puede detener nada más',
  'Nothing else can be stopped short of an emergency': 'No se puede detener nada más, salvo en una emergencia',
  'Not found: {services}': 'No se encontraron: {services}',
  'This host has no temperature sensor': 'Este equipo no tiene sensor de temperatura',
  'There is no valid policy': 'No hay ninguna política válida',
  'The guard has no policy': 'El guardián no tiene política',
  'The guard keeps its last good policy': 'El guardián mantiene su última política válida',
  'The guard has no readings': 'El guardián no tiene lecturas',
  'The guard cannot reach some services': 'El guardián no llega a algunos servicios',
  'The guard hands over to the watchdog': 'El guardián cede el control al watchdog',
  'No round has run yet': 'Aún no se ha hecho ninguna ronda',
  'No round has run for {span}': 'Hace {span} que no se hace ninguna ronda',
  'The host is short of resources': 'Al equipo le faltan recursos',
};
