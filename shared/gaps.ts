/** Why a sensor gave no evidence. */
export const GAP_CAUSES = {
  "no-sensor": "No sensor",
  "sensor-fault": "Sensor fault",
  "no-consent": "No consent",
  paused: "Paused",
  "switched-off": "Switched off",
  "quiet-hours": "Quiet hours",
  resting: "Resting to save power",
  "no-face": "No face in view",
  "several-faces": "More than one face",
  "no-speech": "No speech",
  "poor-signal": "Poor signal",
} as const;

export type GapCause = keyof typeof GAP_CAUSES;
