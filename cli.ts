#!/usr/bin/env node
import { createRequire } from "node:module";
import { Command, InvalidArgumentError, Option } from "commander";
import { PULSE_RATE_HZ } from "./device/sensors/limits.ts";
import { openTerminal } from "./provisioning/terminal.ts";

const terminal = openTerminal();

function within(min: number, max: number, kind: "number" | "whole number") {
  return (text: string) => {
    const value = text.trim() === "" ? Number.NaN : Number(text);
    if (value >= min && value <= max && (kind === "number" || Number.isInteger(value))) return value;
    throw new InvalidArgumentError(`Give a ${kind} from ${min} to ${max}.`);
  };
}

function filled(text: string): string {
  if (text.trim() === "") throw new InvalidArgumentError("It must not be empty.");
  return text;
}

const port = within(0, 65535, "whole number");
const data = (whose: string) =>
  new Option("--data <DIR>", `the ${whose}'s data folder`).argParser(filled).makeOptionMandatory();
const rate = () =>
  new Option("--rate <HZ>", "samples a second, for a pulse file with no time column").argParser(
    within(PULSE_RATE_HZ.min, PULSE_RATE_HZ.max, "number"),
  );

const program = new Command("insula")
  .description("An open mood monitor: a device that senses, and a gateway that shows mood over days.")
  .version(createRequire(import.meta.url)("#package").version)
  .configureOutput({
    outputError: (message, write) =>
      write(
        `insula: ${message
          .replace(/^error: /, "")
          .trim()
          .replace("\n", " ")} (see --help)\n`,
      ),
  });

// Each command loads its own code, so that none waits for another's libraries.
program
  .command("demo")
  .description("Run a gateway with simulated people, and print a link that signs in.")
  .option("--http-port <N>", "the dashboard's port; any free one by default", port, 0)
  .action(async (options) => (await import("./provisioning/simulation/demo.ts")).runDemo(options, terminal));

program
  .command("gateway")
  .description("Take in summaries from devices and serve the dashboard. The first start sets itself up.")
  .addOption(data("gateway"))
  .option("--host <H>", "the address to listen on; beyond loopback the dashboard uses HTTPS", filled, "127.0.0.1")
  .option("--http-port <N>", "the dashboard's port", port, 8080)
  .option("--mqtt-port <N>", "the devices' port", port, 8883)
  .action(async (options) => (await import("./provisioning/commands.ts")).runGateway(options, terminal));

program
  .command("password")
  .description("Make a dashboard account, or reset one, and print its new password.")
  .addOption(data("gateway"))
  .option("--name <NAME>", "the account", filled, "admin")
  .action(async (options) => (await import("./gateway/commands.ts")).runPassword(options, terminal));

program
  .command("provision")
  .description("Enrol devices.")
  .command("add")
  .description("Enrol a device for a person, and write the bundle that it needs. Works while the gateway runs.")
  .addOption(data("gateway"))
  .requiredOption("--person <ID>", "the person's study code; a new one adds the person")
  .requiredOption("--gateway <URL>", "where the device will find the gateway, as mqtts://HOST:PORT")
  .requiredOption("--out <BUNDLE>", "the file to write; it holds the device's private key", filled)
  .action(async (options) => (await import("./provisioning/commands.ts")).runProvisionAdd(options, terminal));

program
  .command("device")
  .description(
    "Turn recordings into one summary a minute, and send until the gateway has them all. With none, send what is waiting.",
  )
  .addOption(data("device"))
  .option("--bundle <BUNDLE>", "from provision add; needed on the first start")
  .option("--camera <SRC>", "a video file")
  .option("--microphone <SRC>", "a sound or video file")
  .option("--pulse <SRC>", "a pulse waveform as CSV or text")
  .addOption(rate())
  .option("--start <TIME>", "when the recordings began, in ISO 8601; otherwise they end now")
  .option("--zone <ZONE>", "the person's time zone, such as Europe/Madrid; this machine's by default")
  .option("--always-on", "keep every sensor at its full rate, as recordings always are")
  .action(async (options) => (await import("./device/command.ts")).runDevice(options, terminal));

program
  .command("analyze")
  .description("Report what the device would perceive in pictures, videos, sounds and pulse files.")
  .argument("<PATH...>", "files, or folders of them")
  .option("--json", "one line of JSON for each file")
  .option("--cropped", "pictures are face crops already")
  .addOption(rate())
  .action(async (paths, options) =>
    (await import("./device/analyze/analyze-command.ts")).runAnalyze(paths, options, terminal),
  );

program
  .command("mood")
  .description("Run the mind over self-reports.")
  .argument("<FILE>", "a table with the columns person,time,valence,arousal")
  .option("--json", "one line of JSON for each report")
  .option("--plot <SVG>", "also draw each person's reports and mood in this file", filled)
  .option("--person <ID>", "only this person")
  .option("--scale <LOW..HIGH>", "the ends of the ratings' scale, such as 1..7 or 0..100", "-1..1")
  .option("--no-meta-learning", "do not let the learner's valence set its learning rate")
  .action(async (file, options) => (await import("./device/analyze/mood-command.ts")).runMood(file, options, terminal));

program
  .command("export")
  .description("Print the stored summaries. Works while the gateway runs.")
  .addOption(data("gateway"))
  .addOption(new Option("--format <FORMAT>", "what to print").choices(["csv"]).default("csv"))
  .option("--person <ID>", "only this person")
  .action(async (options) => (await import("./gateway/commands.ts")).runExport(options, terminal));

await program.parseAsync().catch(terminal.fail);
