import { type RbfNetwork, runRbf } from "../rbf.ts";
import { softmax } from "../vectors.ts";
import { type Eigenspace, type Region, reconstructionErrors, regionOf } from "./eigenspaces.ts";
import { fitShape, type Shape, type ShapeModel, superimpose } from "./shape.ts";

/** What `device/models/classical.bin` holds. Each `sharpness` turns a recogniser's scores into probabilities. */
export interface ClassicalModels {
  shape: ShapeModel;
  /** With an eigenspace for each of `EXPRESSIONS`. */
  pca: Record<Region, { spaces: Eigenspace[]; sharpness: number }>;
  rbfn: { network: RbfNetwork; sharpness: number };
}

/** The expression whose eigenspace rebuilds the region best. */
export function readByPca({ pca }: ClassicalModels, crop: Float32Array, region: Region): Float32Array {
  const { spaces, sharpness } = pca[region];
  return softmax(reconstructionErrors(spaces, regionOf(crop, region)).map((error) => -sharpness * error));
}

/** The expression from the landmarks alone. */
export function readByRbfn({ shape, rbfn }: ClassicalModels, crop: Float32Array): Float32Array {
  const scores = runRbf(rbfn.network, deformationOf(fitShape(shape, crop), shape));
  return softmax(scores.map((score) => rbfn.sharpness * score));
}

export function deformationOf(shape: Shape, { mean }: ShapeModel): Float32Array {
  return superimpose(shape, mean).map((place, i) => place - mean[i]);
}
