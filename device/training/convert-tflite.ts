import { Float16Array } from "@petamoriken/float16";
import { OnnxGraph } from "./onnx-graph.ts";
import { readTflite, type TfliteOperation } from "./tflite.ts";

const OP = {
  add: 0,
  concatenate: 2,
  convolve: 3,
  depthwise: 4,
  widen: 6,
  maxPool: 17,
  relu: 19,
  reshape: 22,
  pad: 34,
  leakyRelu: 54,
};

/** Rewrites MediaPipe's face detector or mesh from TensorFlow Lite (channels last, colour) to ONNX (channels first, grey). */
export function convertTflite(tflite: Uint8Array): Uint8Array {
  const { tensors, operations, input, outputs } = readTflite(tflite);
  const [, height, width] = tensors[input].shape;
  const graph = new OnnxGraph([1, 1, height, width]);
  const values = new Map([[input, "input"]]);
  const value = (tensor: number) => values.get(tensor) ?? "";

  const convert = ({ code, inputs, output, padded, stride }: TfliteOperation): string => {
    const [first, second, third] = inputs;
    const { shape } = tensors[output];
    const window = { strides: [stride, stride], auto_pad: padded ? "SAME_UPPER" : "VALID" };
    const transpose = (name: string, perm: number[]) => graph.node("Transpose", [name], { perm });
    switch (code) {
      case OP.widen:
        return graph.constant(Float32Array.from(new Float16Array(tensors[first].bytes.buffer)), shape);
      case OP.convolve: {
        const kernel = transpose(value(second), [0, 3, 1, 2]);
        // Grey is red, green and blue alike, so the first layer's three colour kernels add up to one.
        const summed = first === input ? graph.node("ReduceSum", [kernel, graph.integers([1])]) : kernel;
        return graph.node("Conv", [value(first), summed, value(third)], window);
      }
      case OP.depthwise: {
        const kernel = transpose(value(second), [3, 0, 1, 2]);
        return graph.node("Conv", [value(first), kernel, value(third)], { ...window, group: shape[3] });
      }
      case OP.add:
        return graph.node("Add", inputs.map(value));
      case OP.relu:
        return graph.node("Relu", [value(first)]);
      case OP.leakyRelu:
        return graph.node("PRelu", [value(first), transpose(value(second), [2, 0, 1])]);
      case OP.maxPool:
        return graph.node("MaxPool", [value(first)], { ...window, kernel_shape: [stride, stride] });
      case OP.pad: {
        const addedChannels = shape[3] - tensors[first].shape[3];
        return graph.node("Pad", [value(first), graph.integers([0, 0, 0, 0, 0, addedChannels, 0, 0])]);
      }
      case OP.reshape:
        return graph.node("Reshape", [transpose(value(first), [0, 2, 3, 1]), graph.integers(shape)]);
      case OP.concatenate:
        return graph.node("Concat", inputs.map(value), { axis: 1 });
      default:
        throw new Error(`The model uses TensorFlow Lite operation ${code}, which is not converted`);
    }
  };

  for (const operation of operations) values.set(operation.output, convert(operation));
  return graph.encode({ places: value(outputs[0]), scores: value(outputs[1]) });
}
