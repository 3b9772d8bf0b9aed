import { setImmediate } from "node:timers/promises";
import type { Span } from "../store/arrivals.ts";
import type { Store } from "../store/store.ts";

const PAGE_ROWS = 500;

export const ALL_TIME: Span = [0, Number.MAX_SAFE_INTEGER];

export function summariesOf(store: Store, personId: string) {
  return store
    .selectFrom("summaries")
    .innerJoin("records", "records.id", "recordId")
    .selectAll("summaries")
    .select(["zone", "clockTrusted", "source", "modelVersion", "assignmentId"])
    .where("personId", "=", personId);
}

export type StoredSummary = Awaited<ReturnType<ReturnType<typeof summariesOf>["execute"]>>[number];

/** In time order. Each page is its own query, so a slow reader never holds the store. */
export async function* summaryPages(
  store: Store,
  personId: string,
  [fromMs, toMs] = ALL_TIME,
): AsyncGenerator<StoredSummary[]> {
  let after = { startMs: fromMs, recordId: -1 };
  for (;;) {
    const { startMs, recordId } = after;
    const page = await summariesOf(store, personId)
      .where("startMs", ">=", startMs)
      .where("startMs", "<", toMs)
      .where((eb) => eb.or([eb("startMs", ">", startMs), eb("recordId", ">", recordId)]))
      .orderBy("startMs")
      .orderBy("recordId")
      .limit(PAGE_ROWS)
      .execute();
    if (page.length > 0) yield page;
    if (page.length < PAGE_ROWS) return;
    after = page[page.length - 1];
    await setImmediate();
  }
}
