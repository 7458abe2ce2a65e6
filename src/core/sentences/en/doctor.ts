export const DOCTOR = {};
