import type { Command } from "commander";
import type { Terminal } from "../../shared/terminal.ts";
import { data, database, filled, port } from "./options.ts";

export function addGatewayCommands(program: Command, terminal: Terminal): void {
  program
    .command("demo")
    .description("Run a gateway with simulated people, and print a link that signs in.")
    .option("--http-port <N>", "the dashboard's port; any free one by default", port, 0)
    .action(async (options) => (await import("../simulation/demo.ts")).runDemo(options, terminal));

  program
    .command("gateway")
    .description("Take in summaries from devices and serve the dashboard. The first start sets itself up.")
    .addOption(data("gateway"))
    .addOption(database())
    .option("--host <H>", "the address to listen on; beyond loopback the dashboard uses HTTPS", filled, "127.0.0.1")
    .option("--http-port <N>", "the dashboard's port", port, 8080)
    .option("--mqtt-port <N>", "the devices' port", port, 8883)
    .action(async (options) => (await import("../commands.ts")).runGateway(options, terminal));
}
