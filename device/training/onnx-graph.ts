import onnxProto, { type onnx as Onnx } from "onnx-proto";

const { onnx } = onnxProto;
const { DataType } = onnx.TensorProto;
const { AttributeType } = onnx.AttributeProto;

type Values = Float32Array | Int8Array | Uint8Array | Int32Array | BigInt64Array;
type Attributes = Record<string, number | number[] | string>;

const DATA_TYPES: Record<string, number> = {
  Float32Array: DataType.FLOAT,
  Int8Array: DataType.INT8,
  Uint8Array: DataType.UINT8,
  Int32Array: DataType.INT32,
  BigInt64Array: DataType.INT64,
};

/** Writes an ONNX model with a float input named `input`, and any others that it is given. Each method returns the name of the value that it made. */
export class OnnxGraph {
  readonly #inputShapes: Record<string, number[]>;
  readonly #nodes: Onnx.INodeProto[] = [];
  readonly #constants: Onnx.ITensorProto[] = [];

  constructor(input: number[], others: Record<string, number[]> = {}) {
    this.#inputShapes = { input, ...others };
  }

  constant(values: Values, dims: number[] = [values.length]): string {
    const name = `constant${this.#constants.length}`;
    const rawData = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
    this.#constants.push({ name, dims, dataType: DATA_TYPES[values.constructor.name], rawData });
    return name;
  }

  integers(values: number[]): string {
    return this.constant(BigInt64Array.from(values, BigInt));
  }

  node(opType: string, input: string[], attributes: Attributes = {}): string {
    const name = `${opType}${this.#nodes.length}`;
    const attribute = Object.entries(attributes).map(([key, value]) => {
      if (typeof value === "string") return { name: key, type: AttributeType.STRING, s: Buffer.from(value) };
      if (typeof value === "number") return { name: key, type: AttributeType.INT, i: value };
      return { name: key, type: AttributeType.INTS, ints: value };
    });
    this.#nodes.push({ opType, input, output: [name], attribute });
    return name;
  }

  /** `outputs` maps each name that callers will use to a value of the graph. */
  encode(outputs: Record<string, string>): Uint8Array {
    const input = Object.entries(this.#inputShapes).map(([name, dims]) => ({
      name,
      type: { tensorType: { elemType: DataType.FLOAT, shape: { dim: dims.map((dimValue) => ({ dimValue })) } } },
    }));
    const namings = Object.entries(outputs).map(([name, value]) => ({
      opType: "Identity",
      input: [value],
      output: [name],
    }));
    return onnx.ModelProto.encode({
      irVersion: 8,
      producerName: "insula",
      opsetImport: [{ domain: "", version: 13 }],
      graph: {
        name: "network",
        node: [...this.#nodes, ...namings],
        initializer: this.#constants,
        input,
        output: Object.keys(outputs).map((name) => ({ name, type: { tensorType: { elemType: DataType.FLOAT } } })),
      },
    }).finish();
  }
}
