import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import Database from "better-sqlite3";
import { Kysely, Migrator, SqliteAdapter, SqliteDialect } from "kysely";
import { InsulaError, messageOf, systemCodeOf } from "../../shared/errors.ts";
import { MIGRATIONS } from "./migrations/all.ts";
import { quickDriver } from "./quick-driver.ts";
import type { Population, Tables } from "./schema.ts";

export type Store = Kysely<Tables>;

/** SQLite can roll back a half-made table, though Kysely assumes not. */
class AtomicMigrationDialect extends SqliteDialect {
  override createAdapter() {
    return Object.create(new SqliteAdapter(), { supportsTransactionalDdl: { value: true } });
  }
}

/** Opens the store in `dataDir`, making it on first use. A store holds real people or simulated ones, for good. */
export async function openOrCreateStore(dataDir: string, population: Population): Promise<Store> {
  const store = await connect(dataDir);
  await store
    .insertInto("facts")
    .values({ name: "population", value: population })
    .onConflict((row) => row.doNothing())
    .execute();
  const held = await populationOf(store);
  if (held === population) return store;
  await store.destroy();
  throw new InsulaError(
    "store-conflict",
    `${dataDir} holds ${held} people, who never share a store with ${population} ones`,
    "Use another --data folder",
  );
}

export async function openStore(dataDir: string): Promise<Store> {
  if (!existsSync(storePath(dataDir))) {
    throw new InsulaError(
      "bad-setting",
      `${dataDir} holds no gateway store`,
      "Give --data the folder that insula gateway uses",
    );
  }
  return connect(dataDir);
}

export async function populationOf(store: Store): Promise<Population> {
  return (await store.selectFrom("facts").select("value").where("name", "=", "population").executeTakeFirstOrThrow())
    .value;
}

function storePath(dataDir: string): string {
  return join(dataDir, "gateway.db");
}

async function connect(dataDir: string): Promise<Store> {
  const path = storePath(dataDir);
  let database: Database.Database;
  try {
    mkdirSync(dataDir, { recursive: true, mode: 0o700 });
    if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
    database = new Database(path, { timeout: 15_000 });
    database.pragma("journal_mode = WAL");
  } catch (error) {
    throw new InsulaError(
      "bad-setting",
      `${path} cannot be opened (${messageOf(error)})`,
      "Give --data a folder that you can write to",
    );
  }
  // A receipt follows each commit, so a commit must outlast a power cut.
  database.pragma("synchronous = FULL");
  database.pragma("secure_delete = ON");
  const store = new Kysely<Tables>({ dialect: new AtomicMigrationDialect({ database: quickDriver(database) }) });
  const migrator = new Migrator({ db: store, provider: { getMigrations: async () => MIGRATIONS } });
  let { error } = await migrator.migrateToLatest();
  // A gateway and a provisioning may both be the first to start. The loser finds the work done.
  for (let retries = 0; retries < 20 && String(systemCodeOf(error)).startsWith("SQLITE_BUSY"); retries++) {
    await setTimeout(100);
    ({ error } = await migrator.migrateToLatest());
  }
  if (!error) return store;
  await store.destroy();
  throw new InsulaError(
    "store-conflict",
    `${path} cannot be brought up to date (${messageOf(error)})`,
    "If a newer Insula wrote it, upgrade this one",
  );
}
