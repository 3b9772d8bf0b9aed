import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { openSession, type Session } from "./runtime.ts";

/** The device runs int8. Float is what int8 is checked against. */
export type NumberFormat = "int8" | "float";

type Role = "detector" | "expression" | "speechGate" | "voiceEmotion";

/** Opens each network on first use, so that a device pays only for the senses that it has. */
export class Models {
  readonly #files: Record<Role, string>;
  readonly #sessions: Partial<Record<Role, Promise<Session>>> = {};

  constructor(format: NumberFormat = "int8") {
    this.#files = {
      detector: "borrowed/face-detector.onnx",
      expression: `face.${format}.onnx`,
      speechGate: "borrowed/speech-gate.onnx",
      voiceEmotion: `voice.${format}.onnx`,
    };
  }

  session(role: Role): Promise<Session> {
    this.#sessions[role] ??= openSession(readModel(this.#files[role]));
    return this.#sessions[role];
  }

  /** Changes whenever any weight does. */
  fingerprint(): string {
    const hash = createHash("sha256");
    for (const file of Object.values(this.#files)) hash.update(readModel(file));
    return hash.digest("hex").slice(0, 8);
  }
}

function readModel(file: string): Buffer {
  return readFileSync(createRequire(import.meta.url).resolve(`#models/${file}`));
}
