import type { z } from "zod";
import {
  batchSchema,
  type Envelope,
  envelopeSchema,
  type identitySchema,
  MAX_BATCH_BYTES,
  MAX_BATCH_RECORDS,
  parseJson,
  RECORD_KINDS,
  type Reply,
  toRanges,
} from "../../shared/messages.ts";
import type { Summary } from "../../shared/summary.ts";
import { assignmentsOf } from "../store/people.ts";
import type { Population, Tables } from "../store/schema.ts";
import type { Store } from "../store/store.ts";

type Unread = z.infer<typeof identitySchema>;
type Accepted = { envelope: Omit<Envelope, "body">; personId: string; summary: Summary };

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
  if (payload.length > MAX_BATCH_BYTES) return { refused: `a batch may hold at most ${MAX_BATCH_BYTES} bytes` };
  const batch = parseJson(batchSchema, payload.toString());
  if (!batch) return { refused: `a batch is a JSON list of 1 to ${MAX_BATCH_RECORDS} records of one store` };
  if (batch.some(({ source }) => (source === "simulated") !== (population === "simulated"))) {
    return { refused: `this gateway holds only ${population} people` };
  }

  const people = await assignmentsOf(store, deviceId);
  const accepted: Accepted[] = [];
  const setAside: Tables["setAside"][] = [];
  for (const record of batch) {
    const result = read(record, people);
    const { storeId, sequence, bootId } = record;
    if (typeof result !== "string") accepted.push(result);
    else
      setAside.push({ deviceId, storeId, sequence, bootId, receivedMs, problem: result, json: JSON.stringify(record) });
  }
  await store.transaction().execute(async (transaction) => {
    if (accepted.length > 0) await insertNew(transaction, accepted, receivedMs);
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
function read(record: Unread, people: Map<string, string>): Accepted | string {
  const firstIssue = ({ issues: [issue] }: z.ZodError) => `${issue.path.join(".")}: ${issue.message}`;
  const parsed = envelopeSchema.safeParse(record);
  if (!parsed.success) return firstIssue(parsed.error);
  const { body, ...envelope } = parsed.data;
  const personId = people.get(envelope.assignmentId);
  if (personId === undefined) return "the assignment is not this device's";
  if (envelope.kind !== "summary" || envelope.version !== RECORD_KINDS.summary.version)
    return "unknown kind or version";
  const summary = RECORD_KINDS.summary.body.safeParse(body);
  return summary.success ? { envelope, personId, summary: summary.data } : firstIssue(summary.error);
}

async function insertNew(transaction: Store, accepted: Accepted[], receivedMs: number): Promise<void> {
  const inserted = await transaction
    .insertInto("records")
    .values(accepted.map(({ envelope }) => ({ ...envelope, clockTrusted: Number(envelope.clockTrusted), receivedMs })))
    .onConflict((row) => row.doNothing())
    .returning(["id", "assignmentId", "sequence", "bootId"])
    .execute();
  const keyOf = (record: Pick<Envelope, "assignmentId" | "sequence" | "bootId">) =>
    `${record.assignmentId} ${record.sequence} ${record.bootId}`;
  const newIds = new Map(inserted.map((row) => [keyOf(row), row.id]));
  const summaries = accepted.flatMap(({ envelope, personId, summary }) => {
    const recordId = newIds.get(keyOf(envelope));
    newIds.delete(keyOf(envelope));
    if (recordId === undefined) return [];
    return { ...summary, calibrated: Number(summary.calibrated), recordId, personId, startMs: envelope.utcMs };
  });
  if (summaries.length > 0) await transaction.insertInto("summaries").values(summaries).execute();
}
