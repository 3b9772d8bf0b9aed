import type { Kysely } from "kysely";
import { columns, key, optional, pointsTo, required } from "./columns.ts";

export async function createRecords({ schema }: Kysely<unknown>): Promise<void> {
  const tables = [
    schema.createTable("facts").addColumn("name", "text", key).addColumn("value", "text", required),
    schema
      .createTable("people")
      .addColumn("id", "text", key)
      .addColumn("fhirId", "text", (column) => required(column).unique())
      .addColumn("name", "text")
      .addColumn("addedMs", "bigint", required)
      .addColumn("heardMs", "bigint")
      .addColumn("dueMs", "bigint", (column) => required(column).defaultTo(0))
      .$call(columns("text", required, ["carePlan", "consent"])),
    schema.createIndex("peopleDue").on("people").column("dueMs"),
    schema
      .createTable("assignments")
      .addColumn("id", "text", key)
      .addColumn("deviceId", "text", (column) => required(column).unique())
      .addColumn("personId", "text", pointsTo("people.id"))
      .$call(columns("bigint", required, ["startedMs", "certifiedUntilMs"]))
      .$call(
        columns("bigint", optional, ["replacedMs", "revokedMs", "lastContactMs", "connectedUntilMs", "changedMs"]),
      ),
    schema.createIndex("assignmentsChanged").on("assignments").column("changedMs"),
    schema.createIndex("assignmentsByPerson").on("assignments").column("personId"),
    schema
      .createTable("enrolmentCodes")
      .addColumn("personId", "text", (column) => key(column).references("people.id"))
      .addColumn("code", "text", required)
      .addColumn("expiresMs", "bigint", required),
    schema
      .createTable("records")
      .addColumn("id", "integer", key)
      .addColumn("assignmentId", "text", pointsTo("assignments.id"))
      .$call(columns("text", required, ["storeId", "bootId", "kind", "zone", "modelVersion", "source"]))
      .$call(columns("bigint", required, ["sequence", "monotonicMs", "utcMs", "receivedMs"]))
      .$call(columns("integer", required, ["version", "clockTrusted"]))
      .addUniqueConstraint("recordsOnce", ["assignmentId", "storeId", "sequence", "bootId"]),
    schema
      .createTable("events")
      .addColumn("recordId", "integer", (column) => key(column).references("records.id"))
      .addColumn("personId", "text", pointsTo("people.id"))
      .$call(columns("text", required, ["kind", "json"]))
      .addColumn("utcMs", "bigint", required),
    schema.createIndex("eventsByTime").on("events").columns(["personId", "kind", "utcMs"]),
    schema
      .createTable("setAside")
      .$call(columns("text", required, ["deviceId", "storeId", "bootId", "problem", "json"]))
      .$call(columns("bigint", required, ["sequence", "receivedMs"]))
      .addUniqueConstraint("setAsideOnce", ["deviceId", "storeId", "sequence", "bootId"]),
  ];
  for (const table of tables) await table.execute();
}
