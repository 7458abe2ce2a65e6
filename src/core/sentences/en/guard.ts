export const GUARD = {};
