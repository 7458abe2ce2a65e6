import { plainName } from './names.ts';
import type { Policy, Tier } from './policy.ts';
import type { Claim } from './state.ts';

const EMERGENCY_TIER = 2;
const LAST_RANK = 1;

/** Services that are stopped together, under one alert. */
export interface Step extends Tier {
  /** The tier's number, or lower for a service that goes last. */
  rank: number;
  needsEmergency: boolean;
}

/** Every step in order. Whatever gives the orders, in `stop_last` and then `orchestrators`, follows all else. */
export function chainOf(policy: Policy, orchestrators: readonly string[] = []): Step[] {
  const lastNames = [...policy.stopLast, ...orchestrators].map(plainName);
  const turnOf = (service = '') => lastNames.lastIndexOf(plainName(service));
  const first: Step[] = [];
  const last: Step[] = [];
  for (const { tier, label, services } of policy.tiers) {
    const needsEmergency = tier === EMERGENCY_TIER;
    const step = (rank: number, services: string[]) => ({ tier, label, services, rank, needsEmergency });
    const ordinary = services.filter((service) => turnOf(service) < 0);
    if (needsEmergency) first.push(...ordinary.map((service) => step(tier, [service])));
    else if (ordinary.length > 0) first.push(step(tier, ordinary));
    last.push(...services.filter((service) => turnOf(service) >= 0).map((service) => step(LAST_RANK, [service])));
  }
  return [...first, ...last.sort((a, b) => turnOf(a.services[0]) - turnOf(b.services[0]))];
}

/** The claims to start next: the chain in reverse, with the same services going one at a time. */
export function nextToStart(claims: readonly Claim[]): Claim[] {
  const rank = Math.min(...claims.map((claim) => claim.rank));
  const step = claims.filter((claim) => claim.rank === rank).reverse();
  return rank <= EMERGENCY_TIER ? step.slice(0, 1) : step;
}
