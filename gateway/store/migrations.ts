import type { ColumnDataType, ColumnDefinitionBuilder, CreateTableBuilder, Kysely, Migration } from "kysely";

const required = (column: ColumnDefinitionBuilder) => column.notNull();
const optional = (column: ColumnDefinitionBuilder) => column;
const key = (column: ColumnDefinitionBuilder) => column.primaryKey().notNull();
const pointsTo = (target: string) => (column: ColumnDefinitionBuilder) => column.notNull().references(target);

function columns(type: ColumnDataType, constrain: typeof required, names: string[]) {
  return (table: CreateTableBuilder<string, string>) =>
    names.reduce((built, name) => built.addColumn(name, type, constrain), table);
}

async function createTables({ schema }: Kysely<unknown>): Promise<void> {
  const tables = [
    schema.createTable("facts").addColumn("name", "text", key).addColumn("value", "text", required),
    schema.createTable("people").addColumn("id", "text", key).addColumn("addedMs", "bigint", required),
    schema
      .createTable("assignments")
      .addColumn("id", "text", key)
      .addColumn("deviceId", "text", required)
      .addColumn("personId", "text", pointsTo("people.id"))
      .addColumn("startedMs", "bigint", required),
    schema
      .createTable("records")
      .addColumn("id", "integer", key)
      .addColumn("assignmentId", "text", pointsTo("assignments.id"))
      .$call(columns("text", required, ["storeId", "bootId", "kind", "zone", "modelVersion", "source"]))
      .$call(columns("bigint", required, ["sequence", "monotonicMs", "utcMs", "receivedMs"]))
      .$call(columns("integer", required, ["version", "clockTrusted"]))
      .addUniqueConstraint("recordsOnce", ["assignmentId", "storeId", "sequence", "bootId"]),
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
    schema
      .createTable("setAside")
      .$call(columns("text", required, ["deviceId", "storeId", "bootId", "problem", "json"]))
      .$call(columns("bigint", required, ["sequence", "receivedMs"]))
      .addUniqueConstraint("setAsideOnce", ["deviceId", "storeId", "sequence", "bootId"]),
    schema
      .createTable("accounts")
      .addColumn("name", "text", key)
      .$call(columns("text", required, ["salt", "passwordHash"])),
    schema
      .createTable("tokens")
      .addColumn("hash", "text", key)
      .$call(columns("text", required, ["purpose", "account"]))
      .addColumn("expiresMs", "bigint", required),
  ];
  for (const table of tables) await table.execute();
}

/** Add to the end; never edit one that has been released. */
export const MIGRATIONS: Record<string, Migration> = {
  "0001-create-tables": { up: createTables },
};
