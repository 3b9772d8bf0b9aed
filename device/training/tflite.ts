import { ByteBuffer } from "flatbuffers";

export interface TfliteOperation {
  code: number;
  inputs: number[];
  output: number;
  /** The first field of a convolution's or pool's options. */
  padded: boolean;
  stride: number;
}

export interface TfliteModel {
  tensors: { shape: number[]; bytes: Uint8Array }[];
  operations: TfliteOperation[];
  input: number;
  outputs: number[];
}

/** Reads the few fields of TensorFlow Lite's flatbuffer schema that MediaPipe's face models use. */
export function readTflite(bytes: Uint8Array): TfliteModel {
  const buffer = new ByteBuffer(bytes);
  const field = (table: number, index: number) => {
    const offset = buffer.__offset(table, 4 + 2 * index);
    return offset && table + offset;
  };
  const byte = (table: number, index: number) => field(table, index) && buffer.readUint8(field(table, index));
  const integer = (table: number, index: number) => field(table, index) && buffer.readInt32(field(table, index));
  const vector = (table: number, index: number) => {
    const at = field(table, index);
    return { start: at && buffer.__vector(at), length: at && buffer.__vector_len(at) };
  };
  const words = (table: number, index: number) => {
    const { start, length } = vector(table, index);
    return Array.from({ length }, (_, i) => start + 4 * i);
  };
  const integers = (table: number, index: number) => words(table, index).map((at) => buffer.readInt32(at));
  const tables = (table: number, index: number) => words(table, index).map((at) => buffer.__indirect(at));

  const model = buffer.__indirect(0);
  const codes = tables(model, 1).map((code) => byte(code, 0));
  const contents = tables(model, 4).map((content) => vector(content, 0));
  const [graph] = tables(model, 2);
  return {
    tensors: tables(graph, 0).map((tensor) => {
      const { start, length } = contents[integer(tensor, 2)];
      return { shape: integers(tensor, 0), bytes: Uint8Array.from(bytes.subarray(start, start + length)) };
    }),
    operations: tables(graph, 3).map((operation) => {
      const options = field(operation, 4) && buffer.__indirect(field(operation, 4));
      return {
        code: codes[integer(operation, 0)],
        inputs: integers(operation, 1),
        output: integers(operation, 2)[0],
        padded: options !== 0 && byte(options, 0) === 0,
        stride: options && byte(options, 1),
      };
    }),
    input: integers(graph, 1)[0],
    outputs: integers(graph, 2),
  };
}
