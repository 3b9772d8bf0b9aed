import type { Scalar, Tensor } from "@tensorflow/tfjs-core";
import { least, range, shuffler } from "d3-array";
import type { Random } from "../../shared/random.ts";
import { LearningNetwork } from "./network.ts";
import type { Example, Recipe, TrainedNetwork } from "./recipe.ts";
import type { TensorFlow } from "./tensorflow.ts";

const BATCH_SIZE = 64;
const PEAK_LEARNING_RATE = 0.003;
const WEIGHT_DECAY = 0.05;

/** Adam with decoupled weight decay, one epoch of warm-up, then a cosine. */
export function fitNetwork(
  tf: TensorFlow,
  recipe: Recipe,
  random: Random,
  report: (line: string) => void,
): TrainedNetwork {
  const network = new LearningNetwork(tf, recipe, random);
  const optimizer = tf.train.adam(PEAK_LEARNING_RATE);
  const stepsPerEpoch = Math.floor(recipe.examples.length / BATCH_SIZE);
  const shuffle = shuffler(() => random.uniform());
  const development = stack(tf, recipe, recipe.development);

  for (let epoch = 0; epoch < recipe.epochs; epoch++) {
    const order = shuffle([...recipe.examples]);
    for (let step = 0; step < stepsPerEpoch; step++) {
      const epochsDone = epoch + (step + 1) / stepsPerEpoch;
      const learningRate =
        PEAK_LEARNING_RATE * Math.min(1, epochsDone) * Math.cos((Math.PI / 2) * (epochsDone / recipe.epochs)) ** 2;
      Object.assign(optimizer, { learningRate });
      const examples = order.slice(step * BATCH_SIZE, (step + 1) * BATCH_SIZE).map((draw) => draw(random));
      tf.tidy(() => {
        const { inputs, targets } = stack(tf, recipe, examples);
        optimizer.minimize(() => tf.losses.softmaxCrossEntropy(targets, network.logits(inputs, "learning")) as Scalar);
        network.decay(learningRate * WEIGHT_DECAY);
      });
    }
    const accuracy = tf.tidy(() => {
      const answers = tf.argMax(network.logits(development.inputs, "answering"), 1);
      return tf.mean(tf.equal(answers, tf.argMax(development.targets, 1))).dataSync()[0];
    });
    report(`epoch ${epoch + 1} of ${recipe.epochs}: ${(100 * accuracy).toFixed(1)}% on the development set`);
  }

  const logits = network.logits(development.inputs, "answering");
  const loss = (temperature: number) =>
    tf.losses.softmaxCrossEntropy(development.targets, tf.div(logits, temperature)).dataSync()[0];
  const temperature = least(range(0.5, 3, 0.05), loss) ?? 1;
  report(`temperature ${temperature.toFixed(2)}`);
  return network.fold(temperature);
}

function stack(tf: TensorFlow, { inputShape }: Recipe, examples: Example[]): { inputs: Tensor; targets: Tensor } {
  const size = inputShape[0] * inputShape[1];
  const inputs = new Float32Array(examples.length * size);
  for (const [i, { input }] of examples.entries()) inputs.set(input, i * size);
  return {
    inputs: tf.tensor(inputs, [examples.length, ...inputShape, 1]),
    targets: tf.tensor(examples.map(({ target }) => target)),
  };
}
