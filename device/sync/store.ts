import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import Database from "better-sqlite3";
import { InsulaError, messageOf, systemCodeOf } from "../../shared/errors.ts";

const LOCK_WAIT_MS = 1000;

/** Migration n is entry n - 1. Add to the end; never edit one that has been released. */
const MIGRATIONS = [
  `CREATE TABLE saved (name TEXT PRIMARY KEY, json TEXT NOT NULL) STRICT;
   CREATE TABLE days (day INTEGER PRIMARY KEY, json TEXT NOT NULL) STRICT;
   CREATE TABLE outbox (
     sequence INTEGER PRIMARY KEY AUTOINCREMENT,
     urgent INTEGER NOT NULL,
     record TEXT NOT NULL,
     receipted_ms INTEGER
   ) STRICT;
   CREATE INDEX outbox_waiting ON outbox (urgent DESC, sequence) WHERE receipted_ms IS NULL;
   CREATE INDEX outbox_receipted ON outbox (receipted_ms) WHERE receipted_ms IS NOT NULL;`,
];

const storePath = (dataDir: string) => join(dataDir, "device.db");

export const hasStore = (dataDir: string) => existsSync(storePath(dataDir));

/** The device's one database: the outbox, and named values such as the mind's state. */
export class DeviceStore {
  readonly database: Database.Database;

  constructor(dataDir: string) {
    const path = storePath(dataDir);
    try {
      mkdirSync(dataDir, { recursive: true, mode: 0o700 });
      if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
      this.database = new Database(path, { timeout: LOCK_WAIT_MS });
      // Held until we close, or die: two programs on one folder would run two minds for one person.
      this.database.pragma("locking_mode = EXCLUSIVE");
      this.database.pragma("journal_mode = WAL");
    } catch (error) {
      if (systemCodeOf(error) === "SQLITE_BUSY") {
        throw new InsulaError(
          "store-conflict",
          `Another Insula is using ${dataDir}`,
          "Stop it first; for the service, run sudo systemctl stop insula-device",
        );
      }
      throw new InsulaError(
        "bad-setting",
        `${path} cannot be opened (${messageOf(error)})`,
        "Give --data a folder that you can write to",
      );
    }
    this.database.pragma("synchronous = FULL");
    this.database.pragma("secure_delete = ON");
    this.atomically(() => this.#migrate(path));
  }

  atomically<Result>(work: () => Result): Result {
    return this.database.transaction(work).immediate();
  }

  load<Value>(name: string): Value | undefined {
    const json = this.database.prepare<[string], string>("SELECT json FROM saved WHERE name = ?").pluck().get(name);
    return json === undefined ? undefined : JSON.parse(json);
  }

  save<Value>(name: string, value: Value): Value {
    this.database.prepare("REPLACE INTO saved VALUES (?, ?)").run(name, JSON.stringify(value));
    return value;
  }

  /** Leaves nothing but this one value, in the file or its log. */
  startAfresh(name: string, value: unknown): void {
    this.atomically(() => {
      this.database.exec("DELETE FROM outbox; DELETE FROM saved; DELETE FROM days; DELETE FROM sqlite_sequence");
      this.save(name, value);
    });
    this.database.exec("VACUUM");
    this.database.pragma("wal_checkpoint(TRUNCATE)");
  }

  close(): void {
    this.database.close();
  }

  #migrate(path: string): void {
    const version = Number(this.database.pragma("user_version", { simple: true }));
    if (version > MIGRATIONS.length) {
      throw new InsulaError("store-conflict", `${path} was written by a newer Insula`, "Upgrade Insula on this device");
    }
    for (const migration of MIGRATIONS.slice(version)) this.database.exec(migration);
    this.database.pragma(`user_version = ${MIGRATIONS.length}`);
  }
}
