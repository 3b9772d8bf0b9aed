import type { Tensor, Tensor4D, Variable } from "@tensorflow/tfjs-core";
import type { Random } from "../../shared/random.ts";
import { NORM_EPSILON, normaliseAndRectify } from "./normalise.ts";
import type { Block, Recipe, TrainedNetwork } from "./recipe.ts";
import type { TensorFlow } from "./tensorflow.ts";

const STATISTICS_MOMENTUM = 0.97;
/** A negative scale would not fold across a max pool. */
const MIN_SCALE = 0.01;

type Layer = { block: Block } & Record<"kernel" | "scale" | "offset" | "mean" | "variance", Variable>;

/** A recipe's network while it learns. */
export class LearningNetwork {
  readonly #tf: TensorFlow;
  readonly #inputShape: Recipe["inputShape"];
  readonly #layers: Layer[];
  readonly #headKernel: Variable;
  readonly #headBias: Variable;

  constructor(tf: TensorFlow, { blocks, classes, inputShape }: Recipe, random: Random) {
    const weights = (shape: number[], fanIn: number) =>
      tf.variable(tf.randomNormal(shape, 0, Math.sqrt(2 / fanIn), "float32", 1 + random.index(1e9)));
    let channels = 1;
    this.#tf = tf;
    this.#inputShape = inputShape;
    this.#layers = blocks.map((block) => {
      const kernel = weights([...block.kernel, channels, block.filters], block.kernel[0] * block.kernel[1] * channels);
      channels = block.filters;
      const filled = (value: number, trainable: boolean) => tf.variable(tf.fill([channels], value), trainable);
      const [scale, offset] = [filled(1, true), filled(0, true)];
      return { block, kernel, scale, offset, mean: filled(0, false), variance: filled(1, false) };
    });
    this.#headKernel = weights([channels, classes], channels);
    this.#headBias = tf.variable(tf.zeros([classes]));
  }

  logits(inputs: Tensor, mode: "learning" | "answering"): Tensor {
    const tf = this.#tf;
    const follow = (running: Variable, batch: Tensor) =>
      running.assign(tf.add(tf.mul(running, STATISTICS_MOMENTUM), tf.mul(batch, 1 - STATISTICS_MOMENTUM)));
    let value = inputs as Tensor4D;
    for (const { block, kernel, scale, offset, mean, variance } of this.#layers) {
      value = tf.conv2d(value, kernel as Tensor as Tensor4D, block.stride ?? 1, block.unpadded ? "valid" : "same");
      // Pooling first leaves less to normalise.
      if (block.pool) value = tf.maxPool(value, block.pool, block.pool, "valid");
      value = (
        mode === "answering"
          ? tf.relu(tf.batchNorm(value, mean, variance, offset, scale, NORM_EPSILON))
          : normaliseAndRectify(tf, [value, scale, offset], (batchMean, batchVariance) => {
              follow(mean, batchMean);
              follow(variance, batchVariance);
            })
      ) as Tensor4D;
    }
    return tf.add(tf.matMul(tf.mean(value, [1, 2]), this.#headKernel), this.#headBias);
  }

  decay(share: number): void {
    const tf = this.#tf;
    for (const { kernel, scale } of this.#layers) {
      kernel.assign(tf.mul(kernel, 1 - share));
      scale.assign(tf.maximum(scale, MIN_SCALE));
    }
    this.#headKernel.assign(tf.mul(this.#headKernel, 1 - share));
  }

  fold(temperature: number): TrainedNetwork {
    const tf = this.#tf;
    const values = (tensor: Tensor) => Float32Array.from(tensor.dataSync());
    return {
      inputShape: this.#inputShape,
      blocks: this.#layers.map(({ block, kernel, scale, offset, mean, variance }) => {
        const gain = tf.div(scale, tf.sqrt(tf.add(variance, NORM_EPSILON)));
        return {
          ...block,
          weights: values(tf.transpose(tf.mul(kernel, gain), [3, 2, 0, 1])),
          bias: values(tf.sub(offset, tf.mul(mean, gain))),
        };
      }),
      head: {
        weights: values(tf.div(tf.transpose(this.#headKernel), temperature)),
        bias: values(tf.div(this.#headBias, temperature)),
      },
    };
  }
}
