import { IANAZone } from "luxon";
import { z } from "zod";

export const MAX_BATCH_RECORDS = 250;
export const MAX_BATCH_BYTES = 1_000_000;

const name = z.string().min(1).max(64);
const sequence = z.int().positive();

/** What makes a record itself. A restored card repeats sequence numbers, but under a new boot id. */
export const identitySchema = z.looseObject({ storeId: name, sequence, bootId: name });

export const envelopeSchema = z.object({
  ...identitySchema.shape,
  kind: name,
  version: z.int(),
  assignmentId: name,
  monotonicMs: z.int().min(0),
  /** When the thing recorded began. */
  utcMs: z.int().min(0).max(Date.UTC(9999, 0)),
  zone: name.refine((zone) => IANAZone.create(zone).isValid, "not a time zone"),
  clockTrusted: z.boolean(),
  modelVersion: name,
  source: z.enum(["live", "recording", "simulated"]),
  body: z.unknown(),
});

export type Envelope = z.infer<typeof envelopeSchema>;
export type Source = Envelope["source"];

/** Loose on purpose: one record that the gateway cannot read must not hold up the others. */
export const batchSchema = z
  .array(identitySchema)
  .min(1)
  .max(MAX_BATCH_RECORDS)
  .refine((records) => records.every(({ storeId }) => storeId === records[0].storeId), "records of several stores");

export const replySchema = z.union([
  /** A receipt: these records are committed. Both ends of a range count. */
  z.object({ storeId: name, ranges: z.array(z.tuple([sequence, sequence])), gatewayMs: z.int().optional() }),
  z.object({ refused: z.string() }),
]);

export type Reply = z.infer<typeof replySchema>;
export type Range = [first: number, last: number];

export function toRanges(sequences: number[]): Range[] {
  const ranges: Range[] = [];
  for (const next of sequences.toSorted((a, b) => a - b)) {
    const last = ranges.at(-1);
    if (last && next <= last[1] + 1) last[1] = next;
    else ranges.push([next, next]);
  }
  return ranges;
}

/** Null for anything but JSON of the schema's shape. */
export function parseJson<Schema extends z.ZodType>(schema: Schema, text: string): z.infer<Schema> | null {
  try {
    return schema.parse(JSON.parse(text));
  } catch {
    return null;
  }
}
