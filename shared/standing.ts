import { z } from "zod";
import { carePlanSchema } from "./care-plan.ts";
import { consentSchema } from "./consent.ts";
import { checkpointSchema } from "./records.ts";

export const MAX_MISSING_RANGES = 1000;

const sequence = z.int().positive();

/** A device's first message on each connection. */
export const helloSchema = z.object({
  wantsCheckpoint: z.boolean(),
  /** The span of sequence numbers that the device still holds and believes receipted. */
  kept: z.object({ storeId: z.string().min(1).max(64), first: sequence, last: sequence }).optional(),
});

/** What the gateway tells a device after its hello, and again whenever it changes. */
export const standingSchema = z.object({
  /** False once another device has taken over the person. */
  active: z.boolean(),
  plan: carePlanSchema,
  consent: consentSchema,
});

export const standingMessageSchema = standingSchema.extend({
  gatewayMs: z.int(),
  checkpoint: checkpointSchema.optional(),
  /** Ranges within the hello's `kept` that the gateway lacks, as after a restore. They may be wider than the loss. */
  missing: z
    .array(z.tuple([sequence, sequence]))
    .max(MAX_MISSING_RANGES)
    .optional(),
});

export type Hello = z.infer<typeof helloSchema>;
export type Standing = z.infer<typeof standingSchema>;
export type StandingMessage = z.infer<typeof standingMessageSchema>;
