import { randomLcg, randomNormal } from "d3-random";

export interface Random {
  uniform(low?: number, high?: number): number;
  normal(mean?: number, sd?: number): number;
  chance(probability: number): boolean;
  /** A whole number from 0 up to, but not including, `count`. */
  index(count: number): number;
}

export function seededRandom(seed: number): Random {
  // Neighbouring seeds give a linear generator nearly the same first draws, so spread them out.
  const next = randomLcg(Math.abs(Math.sin(seed + 1) * 1e4) % 1);
  const standardNormal = randomNormal.source(next)();
  return {
    uniform: (low = 0, high = 1) => low + (high - low) * next(),
    normal: (mean = 0, sd = 1) => mean + sd * standardNormal(),
    chance: (probability) => next() < probability,
    index: (count) => Math.floor(count * next()),
  };
}
