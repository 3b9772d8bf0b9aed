import { sql } from "kysely";
import { isPostgres } from "./engine.ts";
import type { Store } from "./store.ts";
import { wipeSqlite } from "./wipe.ts";

/** Rewriting a table shuts every gateway out of it; at this size, for a few seconds. */
const LARGEST_REWRITTEN_BYTES = 256e6;

/** Deleted rows leave copies in the log, in pages that they once moved through, and in the planner's statistics. */
export async function scrub(store: Store): Promise<void> {
  await (isPostgres(store) ? scrubPostgres(store) : wipeSqlite(store));
}

/** The server's own log is beyond a client's reach, and a large table's freed space is only written over in time. */
async function scrubPostgres(store: Store): Promise<void> {
  for (const { name } of await store.introspection.getTables()) {
    const { rows } = await sql<{ bytes: number }>`select pg_total_relation_size(${`"${name}"`}) as bytes`.execute(
      store,
    );
    const how = rows[0].bytes <= LARGEST_REWRITTEN_BYTES ? "vacuum (full, analyze)" : "analyze";
    await store.connection().execute(async (connection) => {
      // Waiting behind a long reader would hold up every query that comes after.
      await sql`set lock_timeout = '5s'`.execute(connection);
      await sql`${sql.raw(how)} ${sql.table(name)}`
        .execute(connection)
        .finally(() => sql`reset lock_timeout`.execute(connection));
    });
  }
}
