import { HOUR_MS } from "../../shared/time.ts";
import {
  age,
  type DimensionState,
  type Evidence,
  estimate,
  initialDimension,
  type LevelDiagnostics,
  predictReport,
  update,
} from "./dimension.ts";
import type { Estimate } from "./gaussian.ts";
import { DEFAULT_SETTINGS, type Level, type MindSettings } from "./settings.ts";

/** Stamped on every record. Raise it whenever the same evidence would give other numbers. */
export const MIND_VERSION = 1;

/** Plain data: saved as JSON, it carries on with the same numbers. */
export interface MindState {
  atMs: number | null;
  valence: DimensionState;
  arousal: DimensionState;
}

export interface Moment {
  atMs: number;
  valence: Evidence;
  arousal: Evidence;
}

export interface DimensionOutcome {
  /** What a self-report would have said, judged before this moment's evidence. */
  predictedReport: Estimate;
  affect: Estimate;
  mood: Estimate;
  levels: Record<Level, LevelDiagnostics>;
}

export interface Outcome {
  valence: DimensionOutcome;
  arousal: DimensionOutcome;
  /** Whether any self-report has anchored the estimates. */
  calibrated: boolean;
}

export function initialMind(settings: MindSettings = DEFAULT_SETTINGS): MindState {
  return { atMs: null, valence: initialDimension(settings), arousal: initialDimension(settings) };
}

export function stepMind(
  state: MindState,
  moment: Moment,
  settings: MindSettings = DEFAULT_SETTINGS,
): { state: MindState; outcome: Outcome } {
  // A clock that steps back leaves the belief as far from the present as one that steps forward.
  const hours = Math.abs(moment.atMs - (state.atMs ?? moment.atMs)) / HOUR_MS;
  const valence = stepDimension(state.valence, hours, moment.valence, settings);
  const arousal = stepDimension(state.arousal, hours, moment.arousal, settings);
  return {
    state: { atMs: moment.atMs, valence: valence.state, arousal: arousal.state },
    outcome: { valence: valence.outcome, arousal: arousal.outcome, calibrated: valence.state.reports > 0 },
  };
}

function stepDimension(before: DimensionState, hours: number, evidence: Evidence, settings: MindSettings) {
  const prior = age(before, hours, settings);
  const { state, levels } = update(prior, evidence, settings);
  const outcome: DimensionOutcome = {
    predictedReport: predictReport(prior, settings),
    affect: estimate(state, "affect"),
    mood: estimate(state, "mood"),
    levels,
  };
  return { state, outcome };
}

export function restoreMind(saved: unknown): MindState | undefined {
  return typeof saved === "object" && saved !== null && "valence" in saved ? (saved as MindState) : undefined;
}
