import { inflateRawSync } from "node:zlib";
import { MAX_BATCH_BYTES } from "../../shared/messages.ts";

/** A batch is JSON, plain or deflated behind a zero byte. Undefined if it is broken or too large, packed or unpacked. */
export function unpack(payload: Buffer): string | undefined {
  if (payload.length > MAX_BATCH_BYTES) return undefined;
  if (payload[0] !== 0) return payload.toString();
  try {
    return inflateRawSync(payload.subarray(1), { maxOutputLength: MAX_BATCH_BYTES }).toString();
  } catch {
    return undefined;
  }
}
