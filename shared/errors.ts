export type ErrorCode =
  | "bad-file"
  | "bad-setting"
  | "missing-program"
  | "port-in-use"
  | "store-conflict"
  | "sync-refused"
  | "unreachable"
  | "sensor-fault";

/** A fault that the user can mend. Its message is one line: the cause, then the next step. */
export class InsulaError extends Error {
  readonly code: ErrorCode;
  readonly parts: { cause: string; nextStep: string };

  constructor(code: ErrorCode, cause: string, nextStep: string) {
    super(`${cause}. ${nextStep}.`.replace(/\s*\n\s*/g, " "));
    this.code = code;
    this.parts = { cause, nextStep };
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A failure to reach several addresses has a code but no message. */
export function reasonOf(error: unknown): string {
  return messageOf(error).trim() || String(systemCodeOf(error));
}

/** The `code` of a Node or SQLite error, such as `ENOENT`. */
export function systemCodeOf(error: unknown): unknown {
  return error instanceof Error && "code" in error ? error.code : undefined;
}
