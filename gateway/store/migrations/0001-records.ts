import type { Kysely } from "kysely";
import { columns, key, pointsTo, required } from "./columns.ts";

export async function createRecords({ schema }: Kysely<unknown>): Promise<void> {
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
      .createTable("setAside")
      .$call(columns("text", required, ["deviceId", "storeId", "bootId", "problem", "json"]))
      .$call(columns("bigint", required, ["sequence", "receivedMs"]))
      .addUniqueConstraint("setAsideOnce", ["deviceId", "storeId", "sequence", "bootId"]),
  ];
  for (const table of tables) await table.execute();
}
