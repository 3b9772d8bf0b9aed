import { runOnPicture, type Session } from "../runtime.ts";
import type { Detection } from "./detect.ts";
import { type GreyPicture, type Square, sampleSquare, standardise } from "./picture.ts";

export const CROP_SIDE = 48;

// Where the detector finds the median face of the training pictures. Camera faces are cut out to match.
const CROP_PER_BOX_SIDE = 1.16;
const CENTRE_ABOVE_MIDFACE = 0.085;

/** In grey levels. A flatter crop is a blank, and standardising it would only magnify noise. */
const MIN_CONTRAST = 2;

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

/** Probabilities in the order of `EXPRESSIONS`. */
export async function readExpression(network: Session, crop: Float32Array): Promise<Float32Array> {
  return (await runOnPicture(network, crop, [CROP_SIDE, CROP_SIDE])).probabilities;
}
