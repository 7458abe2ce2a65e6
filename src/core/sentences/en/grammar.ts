export { plural } from '../../units.ts';

export const number = (value: number) => value.toLocaleString('en');
