import type { Kysely } from "kysely";
import { columns, key, required } from "./columns.ts";

export async function createRecovery({ schema }: Kysely<unknown>): Promise<void> {
  const tables = [
    schema.alterTable("people").addColumn("withdrawnSpans", "text"),
    schema.createTable("erased").addColumn("hash", "text", key).addColumn("atMs", "bigint", required),
    schema
      .createTable("backups")
      .addColumn("id", "text", key)
      .addColumn("madeMs", "bigint", required)
      .$call(columns("text", required, ["folder", "dataDir"])),
  ];
  for (const table of tables) await table.execute();
}
