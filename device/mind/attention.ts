import type { MindState } from "./mind.ts";

export interface Situation {
  utcMs: number;
  zone: string;
  /** A worn device pays for sensing from a battery. */
  placement: "room" | "worn";
  /** False for a sensor that is absent, or that may not be opened now. */
  available: { camera: boolean; microphone: boolean };
  /** False in quiet hours, while paused, and with no way to answer. */
  mayAsk: boolean;
  questionsPerDay: number;
}

/** What to do for the next minute. */
export interface Attention {
  /** From 0 (the camera sleeps) to 5. */
  framesPerSecond: number;
  listen: boolean;
  ask: boolean;
}

export function attend(mind: MindState, _situation: Situation): { mind: MindState; attention: Attention } {
  return { mind, attention: { framesPerSecond: 5, listen: true, ask: false } };
}
