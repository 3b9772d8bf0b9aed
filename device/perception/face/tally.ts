import { median, pairs, rollup, sum } from "d3-array";
import type { Span } from "../../sensors/samples.ts";
import type { Scene } from "../minute.ts";
import type { FaceObservation } from "./perceive.ts";

export type LoneFace = Span & { expression: Float32Array; scene: Scene };

export const isLoneFace = (seen: FaceObservation): seen is FaceObservation & LoneFace => seen.faces === 1;

/** The mean share of the expression's probability that moves from one second to the next. */
export function movementOf(faces: LoneFace[]): number | null {
  const bySecond = rollup(faces, meanExpression, ({ startS }) => Math.floor(startS));
  const changes = pairs([...bySecond])
    .filter(([[second], [next]]) => next === second + 1)
    .map(([[, before], [, after]]) => sum(before, (share, i) => Math.abs(share - after[i])) / 2);
  return changes.length > 0 ? sum(changes) / changes.length : null;
}

export function sceneOf(faces: LoneFace[]): Scene | null {
  if (faces.length === 0) return null;
  const typical = (part: keyof Scene) => median(faces, ({ scene }) => scene[part]) ?? 0;
  return {
    brightness: typical("brightness"),
    centreX: typical("centreX"),
    centreY: typical("centreY"),
    size: typical("size"),
  };
}

function meanExpression(faces: LoneFace[]): Float32Array {
  return faces[0].expression.map((_, i) => sum(faces, ({ expression }) => expression[i]) / faces.length);
}
