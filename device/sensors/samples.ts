import type { GreyPicture } from "../perception/face/picture.ts";

export const FRAMES_PER_SECOND = 5;

/** Seconds count from the moment that the sensors started together. */
export interface Span {
  startS: number;
  endS: number;
}

export interface Frame extends Span {
  picture: GreyPicture;
}

/** The next stretch of unbroken sound: mono, 16 kHz, from -1 to 1. */
export type Sound = Float32Array;

export interface PulseSamples {
  timesS: number[];
  /** In any unit, either way up. NaN is a sample that was lost. */
  values: number[];
  /** The length of the acceleration, where there is an accelerometer. */
  accelerations?: number[];
}

/** Recordings, simulations and hardware all look like this. Any subset may be present. */
export interface Sensors {
  camera?: AsyncIterable<Frame>;
  microphone?: AsyncIterable<Sound>;
  pulse?: AsyncIterable<PulseSamples>;
}

export type OnProgress = (doneS: number) => void;
