import { type Compilable, CompiledQuery } from "kysely";
import type { Store } from "./store.ts";

const LARGEST_CHUNK = 64;

/**
 * An insert of many rows with the same columns. Building and preparing the SQL would cost more than running it, so rows
 * go in chunks of a few fixed sizes, whose SQL is made once.
 */
export function bulkInsert<Row extends object, Returned>(build: (store: Store, rows: Row[]) => Compilable<Returned>) {
  const known = new WeakMap<object, Map<number, string>>();
  let columns: (keyof Row)[] | undefined;
  return async (store: Store, rows: Row[]): Promise<Returned[]> => {
    const { adapter } = store.getExecutor();
    const texts = known.get(adapter) ?? new Map<number, string>();
    known.set(adapter, texts);
    const returned: Returned[] = [];
    for (let done = 0; done < rows.length; ) {
      const size = Math.min(LARGEST_CHUNK, 2 ** Math.floor(Math.log2(rows.length - done)));
      const chunk = rows.slice(done, done + size);
      columns ??= Object.keys(chunk[0]) as (keyof Row)[];
      const parameters: unknown[] = [];
      for (const row of chunk) for (const column of columns) parameters.push(row[column]);
      const text = texts.get(size) ?? build(store, Array(size).fill(blankRow(columns))).compile().sql;
      texts.set(size, text);
      returned.push(...(await store.executeQuery<Returned>(CompiledQuery.raw(text, parameters))).rows);
      done += size;
    }
    return returned;
  };
}

const blankRow = (columns: PropertyKey[]) => Object.fromEntries(columns.map((column) => [column, 0]));
