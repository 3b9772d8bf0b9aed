import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { afterAll, beforeAll } from "vitest";
import { startPostgres } from "./postgres.ts";

/** The one switch: while it holds a server, each new site keeps its store there. */
export const engine = { postgres: undefined };

/** For every test in the file. */
export function usePostgres() {
  beforeAll(async () => {
    engine.postgres = await startPostgres();
  }, 60_000);
  afterAll(() => engine.postgres?.close());
}

/** All that the store's files hold. Of PostgreSQL, the tables' files: its log is the server's own. */
export async function storedBytes({ site: { store }, dataDir }) {
  const read = (folder, isWanted) =>
    Buffer.concat(
      readdirSync(folder)
        .filter(isWanted)
        .map((name) => readFileSync(join(folder, name))),
    );
  if (!engine.postgres) return read(dataDir, (name) => name.startsWith("gateway.db"));
  await engine.postgres.administer("checkpoint");
  const { rows } = await sql`select oid from pg_database where datname = current_database()`.execute(store);
  const statistics = (await sql`select pg_relation_filenode('pg_statistic') as file`.execute(store)).rows[0].file;
  return read(join(engine.postgres.folder, "base", `${rows[0].oid}`), (name) => name !== `${statistics}`);
}

/** Makes every insert into the table fail, until the returned function is called. */
export async function breakTable(store, table) {
  const [breaking, mending] = engine.postgres
    ? [
        `alter table "${table}" add constraint broken check (false) not valid`,
        `alter table "${table}" drop constraint broken`,
      ]
    : [
        `create trigger broken_${table} before insert on ${table} begin select raise(fail, 'disk is full'); end`,
        `drop trigger broken_${table}`,
      ];
  await sql.raw(breaking).execute(store);
  return () => sql.raw(mending).execute(store);
}
