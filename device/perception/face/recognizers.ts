import type { Models } from "../models.ts";
import { meanVector } from "../vectors.ts";
import { readByPca, readByRbfn } from "./classical.ts";
import { mirror } from "./crop.ts";

export type Recognizer = "network" | "pca" | "pca-eyes" | "pca-lips" | "rbfn";

const PCA_REGIONS = { pca: "face", "pca-eyes": "eyes", "pca-lips": "lips" } as const;

/**
 * Probabilities in the order of `EXPRESSIONS`. Each network errs differently on a face and on its mirror image, so a
 * picture gets the mean of all. Frames are averaged later, so each takes only the one whose `turn` it is.
 */
export async function recognize(
  models: Models,
  recognizer: Recognizer,
  crop: Float32Array,
  turn?: number,
): Promise<Float32Array> {
  if (recognizer === "rbfn") return readByRbfn(models.classical(), crop);
  if (recognizer !== "network") return readByPca(models.classical(), crop, PCA_REGIONS[recognizer]);
  const readings = (await models.classifiers("face")).flatMap((network) => [
    () => network(crop),
    () => network(mirror(crop.slice())),
  ]);
  if (turn !== undefined) return readings[turn % readings.length]();
  const answers = [];
  for (const read of readings) answers.push(await read());
  return meanVector(answers);
}
