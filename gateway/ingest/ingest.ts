import type { z } from "zod";
import { joinConsent } from "../../shared/consent.ts";
import {
  batchSchema,
  type Envelope,
  envelopeSchema,
  type identitySchema,
  MAX_BATCH_BYTES,
  MAX_BATCH_RECORDS,
  parseJson,
  type Reply,
  toRanges,
} from "../../shared/messages.ts";
import { type Body, RECORD_KINDS, type RecordKind } from "../../shared/records.ts";
import { noteArrival } from "../store/arrivals.ts";
import { bulkInsert } from "../store/bulk.ts";
import { assignmentOf } from "../store/devices.ts";
import { changeConsent } from "../store/people.ts";
import type { Population, Tables } from "../store/schema.ts";
import type { Store } from "../store/store.ts";
import { unpack } from "./unpack.ts";

type Unread = z.infer<typeof identitySchema>;
type Accepted = {
  [Kind in RecordKind]: Omit<Envelope, "kind" | "body"> & { kind: Kind; body: Body<Kind> };
}[RecordKind];

/** A record that has just been stored for the first time. */
export type Filed = Accepted & { recordId: number };

export interface Delivery {
  /** From the certificate, never from the message. */
  deviceId: string;
  payload: Buffer;
  receivedMs: number;
}

/** Commits a batch, and only then answers with its receipt. A record seen before is receipted again but not stored again. */
export async function ingest(
  store: Store,
  population: Population,
  { deviceId, payload, receivedMs }: Delivery,
): Promise<Reply> {
  const json = unpack(payload);
  if (json === undefined) return { refused: `a batch must unpack to at most ${MAX_BATCH_BYTES} bytes` };
  const batch = parseJson(batchSchema, json);
  if (!batch) return { refused: `a batch is a JSON list of 1 to ${MAX_BATCH_RECORDS} records of one store` };
  if (batch.some(({ source }) => (source === "simulated") !== (population === "simulated"))) {
    return { refused: `this gateway holds only ${population} people` };
  }
  const assignment = await assignmentOf(store, deviceId);
  if (!assignment) return { refused: "this device is revoked" };

  const accepted: Accepted[] = [];
  const setAside: Tables["setAside"][] = [];
  for (const record of batch) {
    const result = read(record, assignment);
    const { storeId, sequence, bootId } = record;
    if (typeof result !== "string") accepted.push(result);
    else
      setAside.push({ deviceId, storeId, sequence, bootId, receivedMs, problem: result, json: JSON.stringify(record) });
  }
  await store.transaction().execute(async (transaction) => {
    const filed = await insertNew(transaction, accepted, receivedMs);
    await fileBodies(transaction, assignment.personId, filed);
    await noteArrival(transaction, assignment.personId, filed, receivedMs);
    if (setAside.length > 0)
      await transaction
        .insertInto("setAside")
        .values(setAside)
        .onConflict((row) => row.doNothing())
        .execute();
  });
  return { storeId: batch[0].storeId, ranges: toRanges(batch.map(({ sequence }) => sequence)) };
}

/** The record, or why it cannot be filed. */
function read(record: Unread, { id, replacedMs }: Tables["assignments"]): Accepted | string {
  const firstIssue = ({ issues: [issue] }: z.ZodError) => `${issue.path.join(".")}: ${issue.message}`;
  const { data: envelope, error } = envelopeSchema.safeParse(record);
  if (error) return firstIssue(error);
  if (envelope.assignmentId !== id) return "the assignment is not this device's";
  // A replaced device that has not heard of it may be in someone else's room by now.
  const isOfPerson = envelope.source === "live" && envelope.kind !== "health" && envelope.kind !== "consent";
  if (isOfPerson && replacedMs !== null && envelope.utcMs > replacedMs) return "made after the device was replaced";
  const kind = Object.hasOwn(RECORD_KINDS, envelope.kind) && RECORD_KINDS[envelope.kind as RecordKind];
  if (!kind || kind.version !== envelope.version) return "unknown kind or version";
  const body = kind.body.safeParse(envelope.body);
  return body.success ? ({ ...envelope, body: body.data } as Accepted) : firstIssue(body.error);
}

const insertEnvelopes = bulkInsert((store, rows: Omit<Tables["records"], "id">[]) =>
  store
    .insertInto("records")
    .values(rows)
    .onConflict((row) => row.doNothing())
    .returning(["id", "sequence", "bootId"]),
);
const insertSummaries = bulkInsert((store, rows: Tables["summaries"][]) => store.insertInto("summaries").values(rows));

async function insertNew(transaction: Store, accepted: Accepted[], receivedMs: number): Promise<Filed[]> {
  const inserted = await insertEnvelopes(
    transaction,
    accepted.map(({ body, ...envelope }) => ({ ...envelope, clockTrusted: Number(envelope.clockTrusted), receivedMs })),
  );
  const keyOf = ({ sequence, bootId }: Pick<Envelope, "sequence" | "bootId">) => `${sequence} ${bootId}`;
  const newIds = new Map(inserted.map((row) => [keyOf(row), row.id]));
  return accepted.flatMap((record) => {
    const recordId = newIds.get(keyOf(record));
    newIds.delete(keyOf(record));
    return recordId === undefined ? [] : { ...record, recordId };
  });
}

async function fileBodies(transaction: Store, personId: string, records: Filed[]): Promise<void> {
  const summaries: Tables["summaries"][] = [];
  const events: Tables["events"][] = [];
  for (const { kind, body, recordId, utcMs } of records) {
    if (kind === "summary")
      summaries.push(Object.assign(body, { calibrated: Number(body.calibrated), recordId, personId, startMs: utcMs }));
    else events.push({ recordId, personId, kind, utcMs, json: JSON.stringify(body) });
    if (kind === "consent") await changeConsent(transaction, personId, (known) => joinConsent(known, body));
  }
  await insertSummaries(transaction, summaries);
  if (events.length > 0) await transaction.insertInto("events").values(events).execute();
}
