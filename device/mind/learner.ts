// Valence meta-learning, after Joffily and Coricelli (2013). All of this describes the learner, never the person.
import { clamp } from "../../shared/numbers.ts";

/** -dF/dt of one level, in nats a step. Branded, so that it cannot pass for a person's valence. */
export type LearnerValence = number & { readonly unit: "nats per step" };

export interface Regulation {
  sensitivity: number; // λ
  /** Without a floor a long good run freezes learning; without a cap a long bad one diverges. */
  minVariance: number;
  maxVariance: number;
}

/**
 * A level's recent prediction errors as one standard score, z.
 * While the level is right z is standard normal, whichever sensors are present, so losing one does not move F.
 * `kept` is the share of the level's uncertainty that the evidence left standing: weak evidence barely stirs z.
 */
export function trackErrors(errorScore: number, standardError: number, kept: number): number {
  return Math.sqrt(kept) * errorScore + Math.sqrt(1 - kept) * standardError;
}

/** F = z²/2: the precision-weighted prediction error that the level has not yet explained away. */
export function freeEnergy(errorScore: number): number {
  return (errorScore * errorScore) / 2;
}

export function learnerValence(freeEnergyBefore: number, freeEnergyAfter: number): LearnerValence {
  return (freeEnergyBefore - freeEnergyAfter) as LearnerValence;
}

/** σ ← σ·exp(-λ·valence). Rising free energy loosens the belief, so that the level learns faster. */
export function regulate(variance: number, valence: LearnerValence, rule: Regulation): number {
  const regulated = variance * Math.exp(-rule.sensitivity * valence);
  // The limits hold valence back; they never move a variance that evidence or time put beyond them.
  return clamp(regulated, Math.min(variance, rule.minVariance), Math.max(variance, rule.maxVariance));
}
