/** A joint normal belief over a few quantities. */
export interface Gaussian {
  mean: number[]; // μ
  covariance: number[][]; // Σ
}

export interface Estimate {
  mean: number;
  variance: number;
}

/** The belief about a weighted sum of the quantities. */
export function project({ mean, covariance }: Gaussian, weights: number[]): Estimate {
  let variance = 0;
  for (let i = 0; i < weights.length; i++) if (weights[i]) variance += weights[i] * dot(covariance[i], weights);
  return { mean: dot(mean, weights), variance };
}

/** The exact posterior after seeing a weighted sum through noise: each side counts by its precision. */
export function condition(belief: Gaussian, weights: number[], seen: Estimate): Gaussian {
  const shared = belief.covariance.map((row) => dot(row, weights)); // Σh
  const errorVariance = dot(shared, weights) + seen.variance; // S
  const error = seen.mean - dot(belief.mean, weights); // ε
  return {
    mean: belief.mean.map((mean, i) => mean + (shared[i] / errorVariance) * error),
    covariance: belief.covariance.map((row, i) =>
      row.map((value, j) => value - (shared[i] * shared[j]) / errorVariance),
    ),
  };
}

function dot(a: number[], b: number[]): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum;
}
