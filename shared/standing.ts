import { z } from "zod";
import { carePlanSchema } from "./care-plan.ts";
import { consentSchema } from "./consent.ts";
import { checkpointSchema } from "./records.ts";

/** A device's first message on each connection. */
export const helloSchema = z.object({ wantsCheckpoint: z.boolean() });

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
});

export type Standing = z.infer<typeof standingSchema>;
export type StandingMessage = z.infer<typeof standingMessageSchema>;
