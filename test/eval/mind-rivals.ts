// What the mind is measured against. Each forecaster takes one person's reports and answers as `followMood` does.
import { HOUR_MS } from "../../shared/time.ts";

export const logistic = (x) => 1 / (1 + Math.exp(-x));

/** The best baseline of the data's own README. */
export function meanPlusAr1(reports) {
  let [total, cross, squares, squaredErrors] = [0, 0, 0, 0];
  return reports.map(({ valence }, i) => {
    const level = i && total / i;
    const last = i && reports[i - 1].valence - level;
    const carry = Math.min(0.95, Math.max(0, (0.135 + cross) / (0.45 + squares)));
    const predicted = { valence: level + carry * last, variance: Math.max(0.0025, (0.45 + squaredErrors) / (4 + i)) };
    if (i > 0) squaredErrors += (valence - predicted.valence) ** 2;
    total += valence;
    cross += last * (valence - level);
    squares += last * last;
    return { predicted, mood: { valence: total / (i + 1) } };
  });
}

/** The Hierarchical Gaussian Filter's top level (Mathys et al. 2011): the log volatility of the level below. */
function updateVolatility(top, below, { coupling, metaVolatility }) {
  const weight = below.drift / below.priorVariance; // w
  const error = (below.variance + below.shift ** 2) / below.priorVariance - 1; // δ
  const priorPrecision = 1 / (top.variance + metaVolatility);
  const precision = priorPrecision + (coupling ** 2 / 2) * weight * (weight + (2 * weight - 1) * error);
  // The classic update can make the precision negative, and then breaks down.
  const variance = 1 / Math.max(precision, priorPrecision / 2);
  return { mean: top.mean + (coupling / 2) * variance * weight * error, variance };
}

/** Three levels over binary outcomes; the defaults are those of the reference trajectory. */
export function binaryHgf(outcomes, { coupling = 1, tonic = -2.5, metaVolatility = Math.exp(-6), start = 1 } = {}) {
  let [mean, variance, top] = [0, 1, { mean: start, variance: 1 }];
  return outcomes.map((outcome) => {
    const predicted = logistic(mean);
    const drift = Math.exp(coupling * top.mean + tonic);
    const priorVariance = variance + drift;
    variance = 1 / (1 / priorVariance + predicted * (1 - predicted));
    const shift = variance * (outcome - predicted);
    mean += shift;
    top = updateVolatility(top, { drift, priorVariance, variance, shift }, { coupling, metaVolatility });
    return { predicted, mu2: mean, sa2: variance, mu3: top.mean, sa3: top.variance };
  });
}

/** Two levels over ratings, in units of the person's noise, whose scale is learned. Tuned as the mind was. */
export function continuousHgf(reports, { tonic = -3.4, metaVolatility = 0.01, timePower = 0.2, memory = 25 } = {}) {
  let [mean, variance, noise, top] = [0, 2, 0.08, { mean: 0, variance: 1 }];
  return reports.map(({ valence, time }, i) => {
    const days = i && (time.ms - reports[i - 1].time.ms) / HOUR_MS / 24;
    const drift = days ** timePower * Math.exp(top.mean + tonic);
    const priorVariance = variance + drift;
    const predicted = { valence: mean, variance: noise * (1 + priorVariance) };
    const error = valence - mean;
    variance = priorVariance / (1 + priorVariance);
    mean += variance * error;
    const below = { drift, priorVariance, variance, shift: (variance * error) / Math.sqrt(noise) };
    top = updateVolatility(top, below, { coupling: 1, metaVolatility });
    noise = Math.max(0.0025, noise * (1 + (error ** 2 / predicted.variance - 1) / Math.min(9 + i, memory)));
    return { predicted, mood: { valence: mean } };
  });
}
