import type { Kysely } from "kysely";
import { columns, key, optional, pointsTo, required } from "./columns.ts";

export async function createSummaries({ schema }: Kysely<unknown>): Promise<void> {
  const tables = [
    schema
      .createTable("summaries")
      .addColumn("recordId", "integer", (column) => key(column).references("records.id"))
      .addColumn("personId", "text", pointsTo("people.id"))
      .addColumn("startMs", "bigint", required)
      .addColumn("calibrated", "integer", required)
      .$call(
        columns("double precision", required, [
          "durationS",
          "faceSeconds",
          "loneFaceSeconds",
          "speechSeconds",
          "pulseSeconds",
        ]),
      )
      .$call(columns("double precision", optional, ["valence", "valenceSd", "arousal", "arousalSd"]))
      .$call(columns("double precision", optional, ["moodValence", "moodValenceSd", "moodArousal", "moodArousalSd"]))
      .$call(
        columns("double precision", optional, [
          "heartRateBpm",
          "rmssdMs",
          "pulseQuality",
          "pitchHz",
          "speechLevelDbfs",
        ]),
      )
      .$call(columns("text", optional, ["faceGap", "speechGap", "pulseGap"]))
      .$call(columns("double precision", required, ["affectFreeEnergy", "affectLearnerValence", "affectLearningRate"]))
      .$call(columns("double precision", required, ["moodFreeEnergy", "moodLearnerValence", "moodLearningRate"])),
    schema.createIndex("summariesByTime").on("summaries").columns(["personId", "startMs"]),
  ];
  for (const table of tables) await table.execute();
}
