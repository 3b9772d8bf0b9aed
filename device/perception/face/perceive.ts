import type { Frame, Span } from "../../sensors/samples.ts";
import type { Models } from "../models.ts";
import { detectFaces } from "./detect.ts";
import { alignFace, cropFace, readExpression } from "./expression.ts";
import type { GreyPicture, Square } from "./picture.ts";

/** A second face can go unseen for this long. */
const DETECT_EVERY_S = 1;
/** The face has moved or changed too much when its crop correlates less with the one last detected. */
const MIN_LIKENESS = 0.85;

export interface Seen {
  faces: number;
  /** Of the largest face, in the order of `EXPRESSIONS`. */
  expression: Float32Array | null;
}

export type FaceObservation = Seen & Span;

const NOBODY: Seen = { faces: 0, expression: null };

/** Reads every frame's expression, but runs the costlier detector only when the face may have moved. */
export class FaceWatcher {
  readonly #models: Models;
  #detected: { atS: number; faces: number; square: Square; crop: Float32Array } | undefined;

  constructor(models: Models) {
    this.#models = models;
  }

  async see(picture: GreyPicture, atS: number): Promise<Seen> {
    const crop = this.#follow(picture, atS) ?? (await this.#find(picture, atS));
    if (!crop || !this.#detected) return NOBODY;
    return {
      faces: this.#detected.faces,
      expression: await readExpression(await this.#models.session("expression"), crop),
    };
  }

  #follow(picture: GreyPicture, atS: number): Float32Array | null {
    const detected = this.#detected;
    if (!detected || atS - detected.atS > DETECT_EVERY_S - 1e-6) return null;
    const crop = cropFace(picture, detected.square);
    return crop && likeness(crop, detected.crop) >= MIN_LIKENESS ? crop : null;
  }

  async #find(picture: GreyPicture, atS: number): Promise<Float32Array | null> {
    this.#detected = undefined;
    const faces = await detectFaces(await this.#models.session("detector"), picture);
    if (faces.length === 0) return null;
    const square = alignFace(faces[0]);
    const crop = cropFace(picture, square);
    if (crop) this.#detected = { atS, faces: faces.length, square, crop };
    return crop;
  }
}

export async function* perceiveFaces(frames: AsyncIterable<Frame>, models: Models): AsyncGenerator<FaceObservation> {
  const watcher = new FaceWatcher(models);
  for await (const { startS, endS, picture } of frames) yield { startS, endS, ...(await watcher.see(picture, startS)) };
}

/** For a picture that is a face crop already. */
export async function seeCropped(picture: GreyPicture, models: Models): Promise<Seen> {
  const { width, height } = picture;
  const crop = cropFace(picture, {
    centreX: width / 2,
    centreY: height / 2,
    side: Math.sqrt(width * height),
    turnRad: 0,
  });
  return crop ? { faces: 1, expression: await readExpression(await models.session("expression"), crop) } : NOBODY;
}

function likeness(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum / a.length;
}
