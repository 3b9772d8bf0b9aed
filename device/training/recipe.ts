import type { Random } from "../../shared/random.ts";

type Pair = [height: number, width: number];

/** A convolution, batch normalisation and ReLU, then an optional max pool. */
export interface Block {
  filters: number;
  kernel: Pair;
  stride?: Pair;
  unpadded?: boolean;
  pool?: Pair;
}

export interface Example {
  input: Float32Array;
  /** A probability for each class. */
  target: number[];
}

/** Everything that is particular to one network. */
export interface Recipe {
  inputShape: Pair;
  blocks: Block[];
  classes: number;
  epochs: number;
  /** Each call gives a freshly distorted copy of one training example. */
  examples: ((random: Random) => Example)[];
  /** Held out of the training split: shows progress, and sets the temperature. */
  development: Example[];
}

export interface Weights {
  /** Output channel first, as ONNX lays them out. */
  weights: Float32Array;
  bias: Float32Array;
}

/** A trained network, with batch normalisation folded into the convolutions. */
export interface TrainedNetwork {
  inputShape: Pair;
  blocks: (Block & Weights)[];
  head: Weights;
}
