import { z } from "zod";

export const gatewayUrlSchema = z.url({ protocol: /^mqtts$/, hostname: /.+/ });

/** All that a device needs to reach its gateway. It does not name the person. */
export const bundleSchema = z.object({
  version: z.literal(1),
  gatewayUrl: gatewayUrlSchema,
  deviceId: z.uuid(),
  assignmentId: z.uuid(),
  simulated: z.boolean(),
  authorityPem: z.string(),
  certificatePem: z.string(),
  keyPem: z.string(),
});

export type Bundle = z.infer<typeof bundleSchema>;
export type Credentials = Pick<Bundle, "authorityPem" | "certificatePem" | "keyPem">;
