// The writes of ingest. Each takes the records of many devices at once.
import { consentState, joinConsent } from "../../shared/consent.ts";
import { bulkInsert } from "../store/bulk.ts";
import { changeConsent } from "../store/people.ts";
import type { Tables } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { readSpans } from "../store/withdrawals.ts";
import type { Readable, Sender } from "./judge.ts";

export interface Filing {
  personId: string;
  record: Readable;
}

/** By device. One that is erased is not among them. */
export async function sendersOf(store: Store, deviceIds: string[], evenRevoked: boolean): Promise<Map<string, Sender>> {
  const rows = await store
    .selectFrom("assignments")
    .innerJoin("people", "people.id", "personId")
    .select(["deviceId", "assignments.id", "personId", "replacedMs", "withdrawnSpans"])
    .where("deviceId", "in", deviceIds)
    .$if(!evenRevoked, (query) => query.where("revokedMs", "is", null))
    .execute();
  return new Map(
    rows.map(({ deviceId, id, personId, replacedMs, withdrawnSpans }) => [
      deviceId,
      { assignmentId: id, personId, replacedMs, withdrawn: readSpans(withdrawnSpans) },
    ]),
  );
}

/** Joining a copy twice changes nothing. A device's clock may shorten a time without consent, but never lengthen it. */
export function joinConsentOf(
  transaction: Store,
  personId: string,
  { body, utcMs }: Readable & { kind: "consent" },
  receivedMs: number,
): Promise<void> {
  const atMs = consentState(body) === "given" ? Math.min(utcMs, receivedMs) : receivedMs;
  return changeConsent(transaction, personId, (known) => joinConsent(known, body), atMs);
}

const insertEnvelopes = bulkInsert((store, rows: Omit<Tables["records"], "id">[]) =>
  store
    .insertInto("records")
    .values(rows)
    .onConflict((row) => row.doNothing())
    .returning(["id", "assignmentId", "storeId", "sequence", "bootId"]),
);
const insertSummaries = bulkInsert((store, rows: Tables["summaries"][]) => store.insertInto("summaries").values(rows));
const insertEvents = bulkInsert((store, rows: Tables["events"][]) => store.insertInto("events").values(rows));

export const insertSetAside = bulkInsert((store, rows: Tables["setAside"][]) =>
  store
    .insertInto("setAside")
    .values(rows)
    .onConflict((row) => row.doNothing()),
);

const keyOf = (record: Pick<Readable, "assignmentId" | "storeId" | "sequence" | "bootId">) =>
  `${record.sequence}\n${record.assignmentId}\n${record.storeId}\n${record.bootId}`;

/** Returns those that were new: a record that is there already is not stored again. */
export async function fileNew(transaction: Store, filings: Filing[], receivedMs: number) {
  const inserted = await insertEnvelopes(
    transaction,
    filings.map(({ record: { body, ...envelope } }) => ({
      ...envelope,
      clockTrusted: Number(envelope.clockTrusted),
      receivedMs,
    })),
  );
  const newIds = new Map(inserted.map((row) => [keyOf(row), row.id]));
  const summaries: Tables["summaries"][] = [];
  const events: Tables["events"][] = [];
  const arrived = [];
  for (const { personId, record } of filings) {
    const { kind, body, utcMs } = record;
    const recordId = newIds.get(keyOf(record));
    if (recordId === undefined) continue;
    newIds.delete(keyOf(record));
    arrived.push({ personId, kind, utcMs });
    if (kind === "summary")
      summaries.push({ ...body, calibrated: Number(body.calibrated), recordId, personId, startMs: utcMs });
    else events.push({ recordId, personId, kind, utcMs, json: JSON.stringify(body) });
  }
  await insertSummaries(transaction, summaries);
  await insertEvents(transaction, events);
  return arrived;
}
