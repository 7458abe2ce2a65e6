export const CONSOLE = {};
