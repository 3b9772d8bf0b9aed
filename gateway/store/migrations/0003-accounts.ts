import type { Kysely } from "kysely";
import { columns, key, pointsTo, required } from "./columns.ts";

export async function createAccounts({ schema }: Kysely<unknown>): Promise<void> {
  const tables = [
    schema
      .createTable("accounts")
      .addColumn("name", "text", key)
      .$call(columns("text", required, ["role", "salt"]))
      .addColumn("passwordHash", "text"),
    schema
      .createTable("tokens")
      .addColumn("hash", "text", key)
      .addColumn("account", "text", pointsTo("accounts.name"))
      .$call(columns("text", required, ["id", "purpose", "label", "scopes"]))
      .addColumn("personId", "text", (column) => column.references("people.id"))
      .addColumn("expiresMs", "bigint", required),
    schema.createTable("signInAttempts").addColumn("nameHash", "text", required).addColumn("atMs", "bigint", required),
    schema
      .createTable("careTeams")
      .addColumn("account", "text", pointsTo("accounts.name"))
      .addColumn("personId", "text", pointsTo("people.id"))
      .addPrimaryKeyConstraint("careTeamsKey", ["account", "personId"]),
    schema
      .createTable("audit")
      .addColumn("id", "text", key)
      .addColumn("atMs", "bigint", required)
      .$call(columns("text", required, ["account", "via", "action"]))
      .addColumn("personId", "text"),
    schema.createIndex("auditByTime").on("audit").column("atMs"),
    schema.createIndex("auditByPerson").on("audit").columns(["personId", "atMs"]),
    schema
      .createTable("webhook")
      .addColumn("name", "text", key)
      .$call(columns("text", required, ["url", "secret"]))
      .addColumn("problem", "text"),
  ];
  for (const table of tables) await table.execute();
}
