import { EXPRESSIONS } from "../emotions.ts";
import type { Classifier } from "../runtime.ts";
import type { Detection } from "./detect.ts";
import { type GreyPicture, type Square, sampleSquare, standardise } from "./picture.ts";

export const CROP_SIDE = 48;

// Where the detector finds the median face of the training pictures. Camera faces are cut out to match.
const CROP_PER_BOX_SIDE = 1.16;
const CENTRE_ABOVE_MIDFACE = 0.085;

/** In grey levels. A flatter crop is a blank, and standardising it would only magnify noise. */
const MIN_CONTRAST = 2;

export type View = "plain" | "mirrored";

/** The upright square that the expression network should see. */
export function alignFace({ side, leftEye, rightEye, mouth }: Detection): Square {
  const turnRad = Math.atan2(rightEye.y - leftEye.y, rightEye.x - leftEye.x);
  const cropSide = side * CROP_PER_BOX_SIDE;
  const lift = cropSide * CENTRE_ABOVE_MIDFACE;
  return {
    centreX: (leftEye.x + rightEye.x) / 4 + mouth.x / 2 + lift * Math.sin(turnRad),
    centreY: (leftEye.y + rightEye.y) / 4 + mouth.y / 2 - lift * Math.cos(turnRad),
    side: cropSide,
    turnRad,
  };
}

/** Standardised pixels, or null for a blank. */
export function cropFace(picture: GreyPicture, square: Square): Float32Array | null {
  const crop = sampleSquare(picture, square, CROP_SIDE);
  return standardise(crop) < MIN_CONTRAST ? null : crop;
}

/**
 * Probabilities in the order of `EXPRESSIONS`. The network errs differently on a face and on its mirror image,
 * so the mean of the two is the better reading.
 */
export async function readExpression(network: Classifier, crop: Float32Array, views: View[]): Promise<Float32Array> {
  const mean = new Float32Array(EXPRESSIONS.length);
  for (const view of views) {
    const probabilities = await network(view === "mirrored" ? mirror(crop.slice()) : crop);
    for (let i = 0; i < mean.length; i++) mean[i] += probabilities[i] / views.length;
  }
  return mean;
}

/** In place. */
export function mirror(crop: Float32Array): Float32Array {
  for (let at = 0; at < crop.length; at += CROP_SIDE) crop.subarray(at, at + CROP_SIDE).reverse();
  return crop;
}
