// The model of one dimension, valence or arousal:
//   affect = mood + swing        mood drifts over days; the swing dies away within hours
//   channel = affect + offset    each sensor has a fixed personal offset; a self-report has none
import { clamp } from "../../shared/numbers.ts";
import { condition, type Estimate, type Gaussian, project } from "./gaussian.ts";
import { freeEnergy, type LearnerValence, learnerValence, regulate, trackErrors } from "./learner.ts";
import { type Channel, LEVELS, type Level, type MindSettings, SENSED_CHANNELS } from "./settings.ts";

const QUANTITIES = ["mood", "swing", ...SENSED_CHANNELS] as const;
const [MOOD, SWING] = [0, 1];
const OWN: Record<Level, number> = { mood: MOOD, affect: SWING };
const SPREAD_LIMITS = [0.05, 10] as const;

const sumOf = (...names: string[]) => QUANTITIES.map((quantity) => Number(names.includes(quantity)));
const LEVEL_WEIGHTS: Record<Level, number[]> = { mood: sumOf("mood"), affect: sumOf("mood", "swing") };
const OFFSET_WEIGHTS = SENSED_CHANNELS.map((channel) => sumOf(channel));

export interface DimensionState {
  belief: Gaussian;
  errorScores: Record<Level, number>; // z
  /** How much this person's reports vary, against an ordinary person's. */
  spread: number;
  reports: number;
}

export interface LevelDiagnostics {
  freeEnergy: number;
  learnerValence: LearnerValence;
  /** The share of the next report's prediction error that this level would take up. */
  learningRate: number;
}

/** Each sensor's reading with its noise. A self-report's noise is learned. */
export type Evidence = Partial<Record<Exclude<Channel, "report">, Estimate>> & { report?: number };

export function initialDimension(settings: MindSettings): DimensionState {
  const variances = [
    settings.moodPriorVariance,
    settings.affectVariance,
    ...SENSED_CHANNELS.map(() => settings.offsetVariance),
  ];
  return {
    belief: {
      mean: variances.map(() => 0),
      covariance: variances.map((variance, i) => variances.map((_, j) => (i === j ? variance : 0))),
    },
    errorScores: { mood: 0, affect: 0 },
    spread: 1,
    reports: 0,
  };
}

export function estimate({ belief }: DimensionState, level: Level): Estimate {
  const { mean, variance } = project(belief, LEVEL_WEIGHTS[level]);
  return { mean: clamp(mean, -1, 1), variance };
}

export function predictReport(state: DimensionState, settings: MindSettings): Estimate {
  const { mean, variance } = estimate(state, "affect");
  return { mean, variance: variance + state.spread * settings.reportVariance };
}

/** Time widens the belief. Offsets do not drift, so a slow decline can only be put down to mood. */
export function age(state: DimensionState, hours: number, settings: MindSettings): DimensionState {
  const kept = Math.exp(-hours / settings.affectReturnHours);
  const scale = (i: number) => (i === SWING ? kept : 1);
  const mean = state.belief.mean.map((value, i) => value * scale(i));
  const covariance = state.belief.covariance.map((row, i) => row.map((value, j) => value * scale(i) * scale(j)));
  const drift = (state.spread * settings.moodDriftVariancePerDay * hours) / 24;
  covariance[MOOD][MOOD] += clamp(settings.moodPriorVariance - covariance[MOOD][MOOD], 0, drift);
  covariance[SWING][SWING] += state.spread * settings.affectVariance * (1 - kept * kept);
  return { ...state, belief: { mean, covariance } };
}

export function update(
  state: DimensionState,
  evidence: Evidence,
  settings: MindSettings,
): { state: DimensionState; levels: Record<Level, LevelDiagnostics> } {
  const posterior = fuse(state, evidence, settings);
  const learnable = givenOffsets(posterior);
  const errorScores = { ...state.errorScores };
  const valences = { mood: learnerValence(0, 0), affect: learnerValence(0, 0) };
  const stretches = QUANTITIES.map(() => 1);

  for (const level of LEVELS) {
    const i = OWN[level];
    const resolved = state.belief.covariance[i][i] - posterior.covariance[i][i];
    if (resolved < 1e-12) continue;
    // Under the model, a level's correction has the variance that the evidence resolved.
    const standardError = (posterior.mean[i] - state.belief.mean[i]) / Math.sqrt(resolved);
    const variance = learnable.covariance[i][i];
    errorScores[level] = trackErrors(errorScores[level], standardError, variance / (variance + resolved));
    valences[level] = learnerValence(freeEnergy(state.errorScores[level]), freeEnergy(errorScores[level]));
    stretches[i] = Math.sqrt(regulate(variance, valences[level], settings.regulation[level]) / variance);
  }

  const stretch = (i: number, j: number) => (stretches[i] * stretches[j] - 1) * learnable.covariance[i][j];
  const covariance = posterior.covariance.map((row, i) => row.map((value, j) => value + stretch(i, j)));
  const next = {
    ...learnSpread(state, evidence.report, settings),
    belief: { mean: posterior.mean, covariance },
    errorScores,
  };
  const diagnose = (level: Level): LevelDiagnostics => {
    const variance = learnable.covariance[OWN[level]][OWN[level]] * stretches[OWN[level]] ** 2;
    const noise = next.spread * (settings.reportVariance + (level === "mood" ? settings.affectVariance : 0));
    return {
      freeEnergy: freeEnergy(errorScores[level]),
      learnerValence: valences[level],
      learningRate: variance / (variance + noise),
    };
  };
  return { state: next, levels: { mood: diagnose("mood"), affect: diagnose("affect") } };
}

function fuse({ belief, spread }: DimensionState, evidence: Evidence, settings: MindSettings): Gaussian {
  let fused = belief;
  for (const channel of SENSED_CHANNELS) {
    const seen = evidence[channel];
    if (seen) fused = condition(fused, sumOf("mood", "swing", channel), seen);
  }
  if (evidence.report === undefined) return fused;
  return condition(fused, LEVEL_WEIGHTS.affect, { mean: evidence.report, variance: spread * settings.reportVariance });
}

/** The doubt that is the levels' own. Valence may stretch only this: doubt about offsets waits for self-reports. */
function givenOffsets(belief: Gaussian): Gaussian {
  return OFFSET_WEIGHTS.reduce((given, weights) => condition(given, weights, { mean: 0, variance: 0 }), belief);
}

function learnSpread(state: DimensionState, report: number | undefined, settings: MindSettings): DimensionState {
  if (report === undefined) return state;
  const predicted = predictReport(state, settings);
  const reports = state.reports + 1;
  const weight = 1 / Math.min(settings.spreadPriorReports + reports, settings.spreadMemoryReports);
  const squaredError = (report - predicted.mean) ** 2 / predicted.variance;
  return { ...state, reports, spread: clamp(state.spread * (1 + weight * (squaredError - 1)), ...SPREAD_LIMITS) };
}
