/** Text is trimmed, and an empty cell is `''`. Only a workbook has cells of the other types. */
export type Cell = string | number | bigint | boolean;

/** Stands for a formula that was never calculated. It does no harm in a title or a closing row. */
export const NO_RESULT = '\0=';

/** How people say that there is no value. It stays text, and tells nothing about its column. */
export const NO_VALUE = /^(?:[-–—]+|n\/?[ad]|nan|null|0000-00-00(?: 00:00:00)?)$/i;

export const isFilled = (cell: Cell | undefined): boolean => cell !== '' && cell !== undefined;
