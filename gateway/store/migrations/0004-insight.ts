import type { Kysely } from "kysely";
import { columns, key, optional, pointsTo, required } from "./columns.ts";

export async function createInsight({ schema }: Kysely<unknown>): Promise<void> {
  const ofPerson = (name: string) => schema.createTable(name).addColumn("personId", "text", pointsTo("people.id"));
  const tables = [
    ofPerson("entries")
      .addColumn("id", "text", key)
      .addColumn("atMs", "bigint", required)
      .$call(columns("text", required, ["kind", "author", "json"])),
    schema.createIndex("entriesByTime").on("entries").columns(["personId", "atMs"]),
    ofPerson("alerts")
      .addColumn("id", "text", key)
      .$call(columns("text", required, ["key", "kind", "text"]))
      .$call(columns("text", optional, ["acknowledgedBy", "note"]))
      .$call(columns("bigint", required, ["raisedMs", "lastSeenMs"]))
      .$call(columns("bigint", optional, ["endedMs", "acknowledgedMs", "webhookDueMs"]))
      .addColumn("webhookTries", "integer", required)
      .addUniqueConstraint("alertsOnce", ["personId", "key"]),
    schema.createIndex("alertsByTime").on("alerts").column("raisedMs"),
    schema.createIndex("alertsToSend").on("alerts").column("webhookDueMs"),
    ofPerson("arrivals")
      .addColumn("id", "integer", key)
      .$call(columns("bigint", optional, ["fromMs", "toMs"]))
      .$call(columns("integer", required, ["period", "urgent"])),
    schema.createIndex("arrivalsByPerson").unique().on("arrivals").columns(["personId", "period"]),
    ofPerson("hours")
      .addColumn("startMs", "bigint", required)
      .addColumn("hour", "integer", required)
      .$call(columns("text", required, ["zone", "modelVersion", "totals"]))
      .addPrimaryKeyConstraint("hoursKey", ["personId", "startMs", "hour"]),
    ofPerson("days")
      .$call(columns("integer", required, ["day", "reports"]))
      .$call(columns("bigint", required, ["startMs", "endMs"]))
      .addColumn("summarisedS", "double precision", required)
      .$call(columns("double precision", optional, ["reportValence", "evidenceValence", "moodValence"]))
      .$call(columns("double precision", optional, ["squaredError", "squaredErrorFromReports"]))
      .$call(columns("text", required, ["zone", "modelVersion", "totals"]))
      .addPrimaryKeyConstraint("daysKey", ["personId", "day"]),
    ofPerson("standings")
      .$call(columns("integer", required, ["need", "trouble"]))
      .$call(columns("text", required, ["row", "equipment"]))
      .addPrimaryKeyConstraint("standingsKey", ["personId"]),
    schema.createIndex("standingsInOrder").on("standings").columns(["personId", "need", "trouble"]),
  ];
  for (const table of tables) await table.execute();
}
