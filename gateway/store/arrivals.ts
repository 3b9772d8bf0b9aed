import { RECORD_KINDS, type RecordKind } from "../../shared/records.ts";
import { DAY_MS, HOUR_MS } from "../../shared/time.ts";
import type { Store } from "./store.ts";

export type Span = [fromMs: number, toMs: number];

/** Joins spans that lie close together, into pieces short enough to work on at once. */
export function joinSpans(spans: Span[]): Span[] {
  const joined: Span[] = [];
  for (const [fromMs, toMs] of spans.toSorted(([a], [b]) => a - b)) {
    const last = joined.at(-1);
    if (last && fromMs - last[1] <= 6 * HOUR_MS && toMs - last[0] <= 3 * DAY_MS) last[1] = Math.max(last[1], toMs);
    else joined.push([fromMs, toMs]);
  }
  return joined;
}

/**
 * Ingest only notes which times are out of date, and the totals follow when there is time.
 * Rows are added and never changed, so none can be lost to a gateway that is working through the earlier ones.
 */
export async function noteArrival(
  transaction: Store,
  personId: string,
  records: { kind: RecordKind; utcMs: number }[],
  receivedMs: number,
): Promise<void> {
  const totalled = records.filter(({ kind }) => kind === "summary" || kind === "self-report");
  const spans = totalled.length > 0 ? joinSpans(totalled.map(({ utcMs }) => [utcMs, utcMs])) : [[null, null]];
  const urgent = Number(records.some(({ kind }) => RECORD_KINDS[kind].urgent));
  await transaction
    .insertInto("arrivals")
    .values(spans.map(([fromMs, toMs]) => ({ personId, fromMs, toMs, urgent })))
    .execute();
  await transaction.updateTable("people").set({ heardMs: receivedMs }).where("id", "=", personId).execute();
}
