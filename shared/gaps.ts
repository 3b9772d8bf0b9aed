/** Why a sensor gave no evidence. */
export const GAP_CAUSES = {
  "no-sensor": "No sensor",
  "no-face": "No face in view",
  "several-faces": "More than one face",
  "no-speech": "No speech",
  "poor-signal": "Poor signal",
} as const;

export type GapCause = keyof typeof GAP_CAUSES;
