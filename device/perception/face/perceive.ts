import { mean } from "d3-array";
import type { Frame, Span } from "../../sensors/samples.ts";
import type { Scene } from "../minute.ts";
import type { Models } from "../models.ts";
import { detectFaces } from "./detect.ts";
import { alignFace, cropFace, readExpression, type View } from "./expression.ts";
import { type GreyPicture, type Square, sampleSquare } from "./picture.ts";

/** A second face can go unseen for this long. Meanwhile it is still the first face that is read. */
const DETECT_EVERY_S = 2;
/** The face has moved or changed too much when its crop correlates less with the one last detected. */
const MIN_LIKENESS = 0.85;
const VIEWS: View[] = ["plain", "mirrored"];

export interface Seen {
  faces: number;
  /** Of the largest face, in the order of `EXPRESSIONS`. */
  expression: Float32Array | null;
  scene: Scene | null;
}

export type FaceObservation = Seen & Span;

interface Found {
  faces: number;
  square: Square;
  crop: Float32Array;
  scene: Scene;
}

/** Reads every frame's expression, but runs the costlier detector only when the face may have moved. */
export class FaceWatcher {
  readonly #models: Models;
  #detected: Found | null = null;
  #detectedAtS = 0;
  #frames = 0;

  constructor(models: Models) {
    this.#models = models;
  }

  async see(picture: GreyPicture, atS: number): Promise<Seen> {
    let found = this.#follow(picture, atS);
    if (!found) {
      found = await findFace(picture, this.#models);
      [this.#detected, this.#detectedAtS] = [found, atS];
    }
    // Frames are averaged later, so taking the views in turn gives both for the price of one.
    return read(found, [VIEWS[this.#frames++ % VIEWS.length]], this.#models);
  }

  #follow(picture: GreyPicture, atS: number): Found | null {
    const detected = this.#detected;
    if (!detected || atS - this.#detectedAtS > DETECT_EVERY_S - 1e-6) return null;
    const crop = cropFace(picture, detected.square);
    return crop && likeness(crop, detected.crop) >= MIN_LIKENESS ? { ...detected, crop } : null;
  }
}

export async function* perceiveFaces(frames: AsyncIterable<Frame>, models: Models): AsyncGenerator<FaceObservation> {
  const watcher = new FaceWatcher(models);
  for await (const { startS, endS, picture } of frames) yield { startS, endS, ...(await watcher.see(picture, startS)) };
}

export async function seePicture(picture: GreyPicture, models: Models): Promise<Seen> {
  return read(await findFace(picture, models), VIEWS, models);
}

/** For a picture that is a face crop already. */
export function seeCropped(picture: GreyPicture, models: Models): Promise<Seen> {
  const { width, height } = picture;
  const square = { centreX: width / 2, centreY: height / 2, side: Math.sqrt(width * height), turnRad: 0 };
  const crop = cropFace(picture, square);
  return read(crop && { faces: 1, square, crop, scene: sceneAround(square, picture) }, VIEWS, models);
}

async function findFace(picture: GreyPicture, models: Models): Promise<Found | null> {
  const detections = await detectFaces(await models.session("detector"), picture);
  if (detections.length === 0) return null;
  const square = alignFace(detections[0]);
  const crop = cropFace(picture, square);
  return crop && { faces: detections.length, square, crop, scene: sceneAround(square, picture) };
}

function sceneAround(square: Square, picture: GreyPicture): Scene {
  return {
    brightness: (mean(sampleSquare(picture, square, 6)) ?? 0) / 255,
    centreX: square.centreX / picture.width,
    centreY: square.centreY / picture.height,
    size: square.side / picture.width,
  };
}

async function read(found: Found | null, views: View[], models: Models): Promise<Seen> {
  if (!found) return { faces: 0, expression: null, scene: null };
  return {
    faces: found.faces,
    scene: found.scene,
    expression: await readExpression((await models.classifiers("face"))[0], found.crop, views),
  };
}

function likeness(a: Float32Array, b: Float32Array): number {
  let sum = 0;
  for (let i = 0; i < a.length; i++) sum += a[i] * b[i];
  return sum / a.length;
}
