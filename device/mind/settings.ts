import type { Regulation } from "./learner.ts";

export const LEVELS = ["mood", "affect"] as const;
export const SENSED_CHANNELS = ["face", "voice", "pulse"] as const;

export type Level = (typeof LEVELS)[number];
export type Channel = (typeof SENSED_CHANNELS)[number] | "report";

/** Variances are on the -1..1 scale, for a person of ordinary spread. */
export interface MindSettings {
  /** How people differ: the belief before any evidence, and the most that a gap can widen it to. */
  moodPriorVariance: number;
  moodDriftVariancePerDay: number;
  /** How far affect strays from mood, and how long it takes to come back. */
  affectVariance: number;
  affectReturnHours: number;
  reportVariance: number;
  /** How far a person's resting face, voice or pulse may sit from how they feel. */
  offsetVariance: number;
  /** The starting spread counts as this many reports, and about this many recent ones are remembered. */
  spreadPriorReports: number;
  spreadMemoryReports: number;
  regulation: Record<Level, Regulation>;
}

export const DEFAULT_SETTINGS: MindSettings = {
  moodPriorVariance: 0.12,
  moodDriftVariancePerDay: 0.0008,
  affectVariance: 0.035,
  affectReturnHours: 8,
  reportVariance: 0.03,
  offsetVariance: 0.06,
  spreadPriorReports: 5,
  spreadMemoryReports: 25,
  regulation: {
    mood: { sensitivity: 1, minVariance: 0.0005, maxVariance: 0.05 },
    affect: { sensitivity: 0.1, minVariance: 0.001, maxVariance: 0.1 },
  },
};

export function withoutMetaLearning(settings: MindSettings): MindSettings {
  const { mood, affect } = settings.regulation;
  return { ...settings, regulation: { mood: { ...mood, sensitivity: 0 }, affect: { ...affect, sensitivity: 0 } } };
}
