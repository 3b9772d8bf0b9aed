import { round, roundOrNull } from "../../shared/numbers.ts";
import type { Rating, SelfReport } from "../../shared/self-report.ts";
import type { Summary } from "../../shared/summary.ts";
import type { Evidence } from "../mind/dimension.ts";
import { momentOf } from "../mind/evidence.ts";
import type { Estimate } from "../mind/gaussian.ts";
import { type MindState, type Moment, type Outcome, stepMind } from "../mind/mind.ts";
import type { Minute } from "../perception/minute.ts";

export interface When {
  utcMs: number;
  zone: string;
}

/** Steps the mind over a minute that began at `when`. */
export function takeMinute(mind: MindState, minute: Minute, when: When): { mind: MindState; summary: Summary } {
  const moment = momentOf(when.utcMs, minute);
  const { state, outcome } = stepMind(mind, moment);
  return { mind: state, summary: summarise(minute, moment, outcome) };
}

export function takeReport(mind: MindState, rating: Rating, when: When): { mind: MindState; report: SelfReport } {
  const evidence = (report: number | null) => ({ report: report ?? undefined });
  const moment = { atMs: when.utcMs, valence: evidence(rating.valence), arousal: evidence(rating.arousal) };
  const { state, outcome } = stepMind(mind, moment);
  const { mean, variance } = outcome.valence.predictedReport;
  const predicted = { valence: mean, sd: Math.sqrt(variance) };
  return { mind: state, report: { ...rating, predicted, predictedFromReports: predicted } };
}

export function takeQuestionnaire(
  mind: MindState,
  { form, total }: { form: "phq9" | "gad7"; total: number },
  when: When,
): MindState {
  const report = 0.4 - (1.2 * total) / (form === "phq9" ? 27 : 21);
  return stepMind(mind, { atMs: when.utcMs, valence: { report }, arousal: {} }).state;
}

function summarise({ durationS, face, voice, pulse }: Minute, moment: Moment, outcome: Outcome): Summary {
  const [valence, valenceSd] = ifObserved(moment.valence, outcome.valence.affect);
  const [arousal, arousalSd] = ifObserved(moment.arousal, outcome.arousal.affect);
  const [moodValence, moodValenceSd] = ifObserved(moment.valence, outcome.valence.mood);
  const [moodArousal, moodArousalSd] = ifObserved(moment.arousal, outcome.arousal.mood);
  const { affect, mood } = outcome.valence.levels;
  return {
    durationS: round(durationS, 1),
    valence,
    valenceSd,
    arousal,
    arousalSd,
    moodValence,
    moodValenceSd,
    moodArousal,
    moodArousalSd,
    evidenceValence: roundOrNull(moment.valence.face?.mean, 3),
    evidenceValenceSd: moment.valence.face ? round(Math.sqrt(moment.valence.face.variance), 3) : null,
    faceMovement: roundOrNull(face.movement, 3),
    eegSeconds: 0,
    eegGap: "no-sensor",
    affectAccuracy: -round(affect.freeEnergy, 3),
    affectComplexity: 0,
    moodAccuracy: -round(mood.freeEnergy, 3),
    moodComplexity: 0,
    context: null,
    lexiconState: null,
    sdnnMs: null,
    pitchRangeSemitones: null,
    syllablesPerSecond: null,
    pauseShare: null,
    headMovement: null,
    eegThetaShare: null,
    eegAlphaShare: null,
    eegBetaShare: null,
    eegAlphaAsymmetry: null,
    affectLearnerEmotion: null,
    moodLearnerEmotion: null,
    learnerAppraisal: null,
    calibrated: outcome.calibrated,
    heartRateBpm: roundOrNull(pulse.bpm, 1),
    rmssdMs: roundOrNull(pulse.rmssdMs, 1),
    pulseQuality: roundOrNull(pulse.quality, 2),
    pitchHz: roundOrNull(voice.pitchHz, 0),
    speechLevelDbfs: roundOrNull(voice.levelDbfs, 0),
    faceSeconds: round(face.seconds, 1),
    loneFaceSeconds: round(face.usableSeconds, 1),
    speechSeconds: round(voice.seconds, 1),
    pulseSeconds: round(pulse.seconds, 1),
    faceGap: face.gap,
    speechGap: voice.gap,
    pulseGap: pulse.gap,
    affectFreeEnergy: round(affect.freeEnergy, 3),
    affectLearnerValence: round(affect.learnerValence, 3),
    affectLearningRate: round(affect.learningRate, 4),
    moodFreeEnergy: round(mood.freeEnergy, 3),
    moodLearnerValence: round(mood.learnerValence, 3),
    moodLearningRate: round(mood.learningRate, 4),
  };
}

/** The mind always has a belief, but in a minute with no evidence it would pass for a measurement. */
function ifObserved(evidence: Evidence, { mean, variance }: Estimate): [mean: number | null, sd: number | null] {
  const observed = Object.values(evidence).some((reading) => reading !== undefined);
  return observed ? [round(mean, 3), round(Math.sqrt(variance), 3)] : [null, null];
}
