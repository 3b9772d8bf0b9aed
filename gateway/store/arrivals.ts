import { group } from "d3-array";
import { RECORD_KINDS, type RecordKind } from "../../shared/records.ts";
import { DAY_MS, HOUR_MS } from "../../shared/time.ts";
import { bulkInsert } from "./bulk.ts";
import type { Tables } from "./schema.ts";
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

const insertArrivals = bulkInsert((store, rows: Omit<Tables["arrivals"], "id">[]) =>
  store.insertInto("arrivals").values(rows),
);

/**
 * Ingest only notes which times are out of date, and the totals follow when there is time.
 * Rows are added and never changed, so none can be lost to a gateway that is working through the earlier ones.
 */
export async function noteArrivals(
  transaction: Store,
  people: string[],
  records: { personId: string; kind: RecordKind; utcMs: number }[],
): Promise<void> {
  const ofPerson = group(records, ({ personId }) => personId);
  const rows = people.flatMap((personId) => {
    const theirs = ofPerson.get(personId) ?? [];
    const totalled = theirs.filter(({ kind }) => kind === "summary" || kind === "self-report");
    const spans = totalled.length > 0 ? joinSpans(totalled.map(({ utcMs }) => [utcMs, utcMs])) : [[null, null]];
    const urgent = Number(theirs.some(({ kind }) => RECORD_KINDS[kind].urgent));
    return spans.map(([fromMs, toMs]) => ({ personId, fromMs, toMs, urgent }));
  });
  await insertArrivals(transaction, rows);
}
