export const number = (value: number) => value.toLocaleString('es');

/** `1 trabajo`, `20.000 trabajos`. */
export const plural = (count: number, one: string, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
