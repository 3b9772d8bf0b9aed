/** Says what a program is doing. Never a measurement, a picture or a person's name. */
export type Log = (message: string) => void;

export interface Terminal {
  /** Results, to stdout. Waits while the reader is behind. */
  print(text: string): Promise<void>;
  /** To stderr. */
  log: Log;
  /** To stderr, and only once the work has gone on for a while. Call it as often as you like. */
  progress(message: string): void;
  /** Logs the error, and makes the exit status non-zero. */
  fail(error: unknown): void;
  /** Tells systemd, if it started us, that the program is ready and still at work. Call it every minute. */
  alive(): void;
  /** Resolves at Ctrl-C or a request to stop. */
  interrupted(): Promise<void>;
}
