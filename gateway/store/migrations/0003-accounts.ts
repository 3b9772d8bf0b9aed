import type { Kysely } from "kysely";
import { columns, key, required } from "./columns.ts";

export async function createAccounts({ schema }: Kysely<unknown>): Promise<void> {
  const tables = [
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
