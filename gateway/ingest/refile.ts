import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import type { Population, Tables } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { commitAroundPoison, type Item } from "./commit.ts";
import { read } from "./judge.ts";

const PAGE_ROWS = 100;
const KEY = ["deviceId", "storeId", "sequence", "bootId"] as const;

type Row = Tables["setAside"];

/** Files what was set aside and can be read by now, as after an upgrade. Returns how many records that was. */
export async function refile(store: Store, population: Population, signal?: AbortSignal): Promise<number> {
  let filed = 0;
  for await (const page of pagesSetAside(store)) {
    if (signal?.aborted) break;
    const readable = page.flatMap((row): (Item & { row: Row })[] => {
      const { deviceId, storeId } = row;
      const record = JSON.parse(row.json);
      const verdict = record && read(record, storeId, population);
      return !verdict || "problem" in verdict ? [] : [{ deviceId, storeId, record, verdict, row }];
    });
    if (readable.length === 0) continue;
    const receivedMs = Math.max(...page.map((row) => row.receivedMs));
    await commitAroundPoison(store, readable, { receivedMs, isRefiling: true });
    // Stopping between the two steps does no harm, since a record is filed only once.
    await store.transaction().execute(async (transaction) => {
      for (const { verdict, row } of readable) {
        if (!("problem" in verdict)) {
          await transaction.deleteFrom("setAside").where(keyIs("=", row)).execute();
          filed++;
        } else if (verdict.problem !== row.problem) {
          const now = { problem: verdict.problem, json: verdict.isForbidden ? "null" : row.json };
          await transaction.updateTable("setAside").set(now).where(keyIs("=", row)).execute();
        }
      }
    });
  }
  return filed;
}

export async function* pagesSetAside(store: Store): AsyncGenerator<Row[]> {
  const first = KEY.reduce((query, column) => query.orderBy(column), store.selectFrom("setAside").selectAll()).limit(
    PAGE_ROWS,
  );
  for (
    let page = await first.execute();
    page.length > 0;
    page = await first.where(keyIs(">", page[page.length - 1])).execute()
  ) {
    yield page;
    await setImmediate();
  }
}

const keyIs = (operator: "=" | ">", row: Row) =>
  sql<boolean>`(${sql.join(KEY.map(sql.ref))}) ${sql.raw(operator)} (${sql.join(KEY.map((column) => row[column]))})`;
