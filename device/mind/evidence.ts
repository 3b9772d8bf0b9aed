// How much a minute of each sensor says. These are cautious judgements, not fitted to anyone's feelings.
import { clamp } from "../../shared/numbers.ts";
import type { Expressed } from "../perception/emotions.ts";
import type { Minute } from "../perception/minute.ts";
import type { Estimate } from "./gaussian.ts";
import type { Moment } from "./mind.ts";

/** The noise of one full minute. Its 300 frames are one observation, since their errors are nearly the same. */
const MINUTE_VARIANCE = {
  face: { valence: 0.25, arousal: 0.5 },
  voice: { valence: 0.6, arousal: 0.25 },
  pulse: { arousal: 0.5 },
};
/** A talking mouth is weaker evidence. */
const TALKING_FACE_PENALTY = 2;
const RESTING_BPM = 72;
const BPM_PER_AROUSAL = 60;

export function momentOf(atMs: number, { face, voice, pulse, durationS }: Minute): Moment {
  const faceWorthS = face.usableSeconds / (1 + (TALKING_FACE_PENALTY * voice.seconds) / durationS);
  const sensed = (axis: keyof Expressed) => ({
    face: reading(face.expressed?.[axis], MINUTE_VARIANCE.face[axis], faceWorthS),
    voice: reading(voice.expressed?.[axis], MINUTE_VARIANCE.voice[axis], voice.seconds),
  });
  const pulseArousal = pulse.bpm === null ? undefined : clamp((pulse.bpm - RESTING_BPM) / BPM_PER_AROUSAL, -1, 1);
  return {
    atMs,
    valence: sensed("valence"),
    arousal: { ...sensed("arousal"), pulse: reading(pulseArousal, MINUTE_VARIANCE.pulse.arousal, pulse.seconds) },
  };
}

function reading(mean: number | undefined, minuteVariance: number, seconds: number): Estimate | undefined {
  return mean === undefined || seconds <= 0 ? undefined : { mean, variance: (minuteVariance * 60) / seconds };
}
