import type Database from "better-sqlite3";
import type { SqliteDatabase, SqliteStatement } from "kysely";

const MOST_STATEMENTS = 500;

/** Kysely prepares a query afresh each time, so statements are kept for it here. */
export function quickDriver(database: Database.Database): SqliteDatabase {
  const statements = new Map<string, SqliteStatement>();
  return {
    close: () => database.close(),
    prepare(text) {
      // On a full disk SQLite has rolled back already, and failing to do it again would hide that cause.
      if (text === "rollback" && !database.inTransaction) return database.prepare("select 1");
      // A pragma may do its work as it is prepared.
      if (!/^(select|insert|update|delete) /.test(text)) return database.prepare(text);
      if (statements.size >= MOST_STATEMENTS) statements.clear();
      const statement = statements.get(text) ?? withQuickRows(database.prepare(text));
      statements.set(text, statement);
      return statement;
    },
  };
}

/** Making a wide row's object here takes half the time that the native code takes. */
function withQuickRows(statement: Database.Statement): SqliteStatement {
  if (!statement.reader) return statement;
  statement.raw();
  return {
    reader: true,
    run: (parameters) => statement.run(parameters),
    iterate() {
      throw new Error("a stream would hold the one connection for as long as its reader likes; read by pages");
    },
    all(parameters) {
      const rows = statement.all(parameters) as unknown[][];
      const names = statement.columns().map(({ name }) => name);
      const blank: Record<string, unknown> = Object.fromEntries(names.map((name) => [name, null]));
      return rows.map((values) => {
        const row = { ...blank };
        for (let i = 0; i < names.length; i++) row[names[i]] = values[i];
        return row;
      });
    },
  };
}
