export const RECOVERY = {};
