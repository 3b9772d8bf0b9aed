import { execFile } from "node:child_process";
import { once } from "node:events";
import { InsulaError, messageOf, systemCodeOf } from "../shared/errors.ts";
import type { Terminal } from "../shared/terminal.ts";

const CLEAR_LINE = "\r\u001b[K";

export function openTerminal(): Terminal {
  const { stdout, stderr } = process;
  // A terminal rewrites one line; a log file gets a line now and then.
  const progressEveryMs = stderr.isTTY ? 200 : 3000;
  let nextProgressMs = performance.now() + Math.max(1000, progressEveryMs);
  let showingProgress = false;
  const clearProgress = () => {
    if (showingProgress) stderr.write(CLEAR_LINE);
    showingProgress = false;
  };
  const log = (message: string) => {
    clearProgress();
    stderr.write(`${message}\n`);
  };
  const fail = (error: unknown) => {
    log(`insula: ${messageOf(error)}${error instanceof InsulaError ? ` [${error.code}]` : ""}`);
    process.exitCode = 1;
  };
  process.on("exit", clearProgress);
  stdout.on("error", (error) => {
    // A reader such as `head` may stop early.
    if (systemCodeOf(error) !== "EPIPE") fail(error);
    process.exit();
  });

  return {
    log,
    fail,
    async print(text) {
      clearProgress();
      if (!stdout.write(text)) await once(stdout, "drain");
    },
    progress(message) {
      if (performance.now() < nextProgressMs) return;
      nextProgressMs = performance.now() + progressEveryMs;
      showingProgress = Boolean(stderr.isTTY);
      stderr.write(showingProgress ? CLEAR_LINE + message.slice(0, (stderr.columns || 80) - 1) : `${message}\n`);
    },
    alive() {
      // Node cannot write to systemd's datagram socket itself.
      if (process.env.NOTIFY_SOCKET) execFile("systemd-notify", ["READY=1", "WATCHDOG=1"], () => {});
    },
    interrupted: () =>
      new Promise((resolve) => {
        // Not `once`: npm passes on the signal that the terminal has already sent, and the second would cut the clean-up short.
        for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => resolve());
      }),
  };
}
