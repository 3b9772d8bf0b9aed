import { PitchDetector } from "pitchy";
import { butterworth } from "../filter.ts";
import { AUDIO_RATE_HZ } from "./spectrum.ts";

const LOWEST_HZ = 65;
const HIGHEST_HZ = 600;
const MIN_CLARITY = 0.7;
/** Pitch lives in the low harmonics, and a quarter of the samples cost a quarter as much. */
const DECIMATION = 4;
const PITCH_RATE_HZ = AUDIO_RATE_HZ / DECIMATION;
const FRAME_SAMPLES = 0.04 * PITCH_RATE_HZ;
const HOP_SAMPLES = 0.02 * PITCH_RATE_HZ;

const detector = PitchDetector.forFloat32Array(FRAME_SAMPLES);

/** The voiced frames of some speech, by McLeod's method, each with the time of its centre. */
export function trackPitch(samples: Float32Array): { atS: number; hz: number }[] {
  const band = samples.slice();
  butterworth(band, "highpass", 70, AUDIO_RATE_HZ);
  butterworth(band, "lowpass", 900, AUDIO_RATE_HZ);
  butterworth(band, "lowpass", 900, AUDIO_RATE_HZ);
  const thinned = new Float32Array(band.length / DECIMATION).map((_, i) => band[i * DECIMATION]);
  // The hum in a pause is periodic too.
  detector.minVolumeAbsolute = Math.min(1, Math.max(1e-6, 0.2 * rootMeanSquare(thinned)));
  const voiced = [];
  for (let at = 0; at + FRAME_SAMPLES <= thinned.length; at += HOP_SAMPLES) {
    const [hz, clarity] = detector.findPitch(thinned.subarray(at, at + FRAME_SAMPLES), PITCH_RATE_HZ);
    if (clarity >= MIN_CLARITY && hz >= LOWEST_HZ && hz <= HIGHEST_HZ) {
      voiced.push({ atS: (at + FRAME_SAMPLES / 2) / PITCH_RATE_HZ, hz });
    }
  }
  return voiced;
}

export function rootMeanSquare(samples: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < samples.length; i++) sum += samples[i] * samples[i];
  return Math.sqrt(sum / samples.length);
}
