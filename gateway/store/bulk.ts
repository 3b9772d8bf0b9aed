import { type Compilable, CompiledQuery } from "kysely";
import { isPostgres } from "./engine.ts";
import type { Store } from "./store.ts";

const LARGEST_CHUNK = 64;

type Build<Row, Returned> = (store: Store, rows: Row[]) => Compilable<Returned>;

/**
 * An insert of many rows, given as one list of values, row after row. Building and preparing the SQL would cost more
 * than running it, so rows go in chunks of a few fixed sizes, whose SQL is made once.
 */
export function bulkValues<Row extends object, Returned>(columns: (keyof Row)[], build: Build<Row, Returned>) {
  const known = new WeakMap<object, Map<number, string>>();
  const blank = Object.fromEntries(columns.map((column) => [column, 0]));
  return async (store: Store, values: unknown[]): Promise<Returned[]> => {
    const { adapter } = store.getExecutor();
    const texts = known.get(adapter) ?? new Map<number, string>();
    known.set(adapter, texts);
    const returned: Returned[] = [];
    for (let done = 0; done < values.length; ) {
      const size = Math.min(LARGEST_CHUNK, 2 ** Math.floor(Math.log2((values.length - done) / columns.length)));
      const parameters = values.slice(done, done + size * columns.length);
      const text = texts.get(size) ?? build(store, Array(size).fill(blank)).compile().sql;
      texts.set(size, text);
      // Kysely would copy and freeze the list, for no reader.
      const query = { ...CompiledQuery.raw(text), parameters };
      returned.push(...(await store.executeQuery<Returned>(query)).rows);
      done += parameters.length;
    }
    return returned;
  };
}

/** The same, for rows that all have the columns of the first. */
export function bulkInsert<Row extends object, Returned>(build: Build<Row, Returned>) {
  let columns: (keyof Row)[] | undefined;
  let insert: ReturnType<typeof bulkValues<Row, Returned>> | undefined;
  return async (store: Store, rows: Row[]): Promise<Returned[]> => {
    if (rows.length === 0) return [];
    columns ??= Object.keys(rows[0]) as (keyof Row)[];
    insert ??= bulkValues(columns, build);
    const values: unknown[] = [];
    for (const row of rows) for (const column of columns) values.push(row[column]);
    return insert(store, values);
  };
}

/** SQLite copies the pages that a many-row statement changes to a temporary file. A few thousand rows' fit in memory. */
export function smallTransaction<Result>(store: Store, work: (transaction: Store) => Promise<Result>): Promise<Result> {
  if (isPostgres(store)) return store.transaction().execute(work);
  return store.connection().execute(async (connection) => {
    const keepIn = (place: string) => connection.executeQuery(CompiledQuery.raw(`pragma temp_store = ${place}`));
    await keepIn("memory");
    return connection
      .transaction()
      .execute(work)
      .finally(() => keepIn("default"));
  });
}
