import { expect, onTestFinished } from "vitest";
import { insula } from "./cli.ts";
import { tempFolder } from "./files.ts";
import { freePort, handOver, startServer } from "./servers.ts";

const READY = { mosquitto: /version \S+ running/, nats: /Server is ready/ };

export const brokerUrls = (nodes = 1) =>
  Promise.all(Array.from({ length: nodes }, async () => `mqtts://127.0.0.1:${await freePort()}`));

/** Has `insula broker` write the settings, and runs just the commands that it prints. */
export async function runningBroker(kind, dataDir, urls) {
  const folder = tempFolder();
  const command = ["broker", kind, "--data", dataDir, "--broker", urls.join(), "--out", folder];
  const { status, stdout, stderr } = await insula(command);
  expect(status, stderr).toBe(0);
  handOver(folder);
  const nodes = [];
  for (const line of stdout.trim().split("\n")) {
    const [program, ...args] = line.split(" ");
    const node = { startAgain: () => startServer(program, args, READY[kind]) };
    node.running = await node.startAgain();
    onTestFinished(() => node.running.stop());
    nodes.push(node);
  }
  return { folder, command, nodes };
}
