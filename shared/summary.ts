import { z } from "zod";

import { GAP_CAUSES, type GapCause } from "./gaps.ts";

const scale = z.number().min(-1).max(1).nullable();
const sd = z.number().positive().nullable();
const seconds = z.number().min(0).max(60);
const gap = z.enum(Object.keys(GAP_CAUSES) as GapCause[]).nullable();

/** One minute of one person. Null is "not observed", never zero. docs/formats.md explains each field. */
export const summarySchema = z.strictObject({
  durationS: seconds,
  valence: scale,
  valenceSd: sd,
  arousal: scale,
  arousalSd: sd,
  moodValence: scale,
  moodValenceSd: sd,
  moodArousal: scale,
  moodArousalSd: sd,
  calibrated: z.boolean(),
  heartRateBpm: z.number().positive().nullable(),
  rmssdMs: z.number().min(0).nullable(),
  pulseQuality: z.number().min(0).max(1).nullable(),
  pitchHz: z.number().positive().nullable(),
  speechLevelDbfs: z.number().nullable(),
  faceSeconds: seconds,
  loneFaceSeconds: seconds,
  speechSeconds: seconds,
  pulseSeconds: seconds,
  faceGap: gap,
  speechGap: gap,
  pulseGap: gap,
  affectFreeEnergy: z.number(),
  affectLearnerValence: z.number(),
  affectLearningRate: z.number(),
  moodFreeEnergy: z.number(),
  moodLearnerValence: z.number(),
  moodLearningRate: z.number(),
});

export type Summary = z.infer<typeof summarySchema>;
