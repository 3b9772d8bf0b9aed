import type { Kysely } from "kysely";
import { columns, key, optional, pointsTo, required } from "./columns.ts";

const numbers = (constrain: typeof required, ...names: string[]) => columns("double precision", constrain, names);
const words = (...names: string[]) => columns("text", optional, names);

export async function createSummaries({ schema }: Kysely<unknown>): Promise<void> {
  const tables = [
    schema
      .createTable("summaries")
      .addColumn("recordId", "integer", (column) => key(column).references("records.id"))
      .addColumn("personId", "text", pointsTo("people.id"))
      .addColumn("startMs", "bigint", required)
      .addColumn("calibrated", "integer", required)
      .$call(numbers(required, "durationS", "faceSeconds", "loneFaceSeconds"))
      .$call(numbers(required, "speechSeconds", "ownSpeechSeconds", "pulseSeconds", "eegSeconds"))
      .$call(numbers(optional, "valence", "valenceSd", "arousal", "arousalSd", "evidenceValence", "evidenceValenceSd"))
      .$call(numbers(optional, "moodValence", "moodValenceSd", "moodArousal", "moodArousalSd"))
      .$call(numbers(optional, "heartRateBpm", "rmssdMs", "sdnnMs", "pulseQuality", "faceMovement", "headMovement"))
      .$call(numbers(optional, "pitchHz", "pitchRangeSemitones", "speechLevelDbfs", "syllablesPerSecond", "pauseShare"))
      .$call(numbers(optional, "eegThetaShare", "eegAlphaShare", "eegBetaShare", "eegAlphaAsymmetry"))
      .$call(words("faceGap", "speechGap", "pulseGap", "eegGap", "context", "lexiconState"))
      .$call(numbers(required, "affectFreeEnergy", "affectAccuracy", "affectComplexity"))
      .$call(numbers(required, "moodFreeEnergy", "moodAccuracy", "moodComplexity"))
      .$call(numbers(required, "affectLearnerValence", "affectLearningRate", "moodLearnerValence", "moodLearningRate"))
      .$call(words("affectLearnerEmotion", "moodLearnerEmotion", "learnerAppraisal")),
    schema.createIndex("summariesByTime").on("summaries").columns(["personId", "startMs"]),
  ];
  for (const table of tables) await table.execute();
}
