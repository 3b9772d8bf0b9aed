import { z } from "zod";

const scale = z.number().min(-1).max(1);
const forecast = z.strictObject({ valence: z.number(), sd: z.number().positive() });

/** How the person said that they felt, with two forecasts of it that were made before they answered. */
export const selfReportSchema = z.strictObject({
  valence: scale,
  arousal: scale.nullable(),
  /** From the sensors and earlier reports. */
  predicted: forecast,
  /** From earlier reports alone. */
  predictedFromReports: forecast,
});

export type SelfReport = z.infer<typeof selfReportSchema>;
export type Rating = Pick<SelfReport, "valence" | "arousal">;
