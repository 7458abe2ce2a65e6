export const RELAY = {};
