#!/usr/bin/env node
import { createRequire } from "node:module";
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { PULSE_RATE_HZ } from "./device/sensors/limits.ts";
import { SOURCE_FORMS } from "./device/sensors/live/sources.ts";
import { TABLE_NAMES } from "./gateway/export/dictionary.ts";
import { ROLES, serviceDataDir } from "./provisioning/services.ts";
import { openTerminal } from "./provisioning/terminal.ts";
import { ROLES as ACCOUNT_ROLES, SCOPE_NAMES } from "./shared/access.ts";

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
const serviceData = () =>
  new Option("--data <DIR>", "the device's data folder").argParser(filled).default(serviceDataDir("device"));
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
  .addOption(
    new Option("--role <ROLE>", "a new account is a clinician, unless it is named admin").choices(ACCOUNT_ROLES),
  )
  .action(async (options) => (await import("./gateway/commands.ts")).runPassword(options, terminal));

program
  .command("token")
  .description("Make a token for the HTTP API, and print it. It can do no more than its account.")
  .addOption(data("gateway"))
  .requiredOption("--label <TEXT>", "what it is for; the audit log shows this", filled)
  .addOption(new Option("--scope <SCOPE...>", "what it may do").choices(SCOPE_NAMES).makeOptionMandatory())
  .option("--name <NAME>", "the account that owns it", filled, "admin")
  .option("--person <ID>", "only this person")
  .option("--days <N>", "how long it lasts", within(1, 730, "whole number"), 90)
  .action(async (options) => (await import("./gateway/commands.ts")).runToken(options, terminal));

const provision = program.command("provision").description("Enrol, list and revoke devices, and install the services.");
const fleet = () => import("./provisioning/fleet-commands.ts");

provision
  .command("add")
  .description("On the gateway: make a one-time code, or a bundle, that enrols a device for a person.")
  .addOption(data("gateway"))
  .requiredOption("--person <ID>", "the person's study code; a new one adds the person")
  .requiredOption("--gateway <URL>", "where the device will find the gateway, as mqtts://HOST:PORT")
  .option("--out <BUNDLE>", "write a bundle, which holds the device's private key, in place of a code", filled)
  .option("--consent", "record that the person has consented to live sensing")
  .action(async (options) => (await fleet()).runAdd(options, terminal));

provision
  .command("enrol")
  .alias("enroll")
  .description("On the device: enrol it. What it holds of an earlier person is delivered, and then erased.")
  .addOption(serviceData())
  .option("--gateway <URL>", "as mqtts://HOST:PORT")
  .option("--code <CODE>", "from provision add, or the dashboard")
  .addOption(new Option("--bundle <BUNDLE>", "in place of a gateway and a code").conflicts(["gateway", "code"]))
  .option("--discard-unsent", "erase the earlier person's records even if they cannot be delivered")
  .action(async (options) => (await import("./provisioning/enrol-command.ts")).runEnrol(options, terminal));

provision
  .command("list")
  .description("On the gateway: show every device, its person and its last contact.")
  .addOption(data("gateway"))
  .option("--json", "one line of JSON for each device")
  .action(async (options) => (await fleet()).runList(options, terminal));

provision
  .command("revoke")
  .description("On the gateway: shut a device out, cutting its connection. What it has delivered is kept.")
  .addOption(data("gateway"))
  .option("--device <ID>", "its id, or the start of it")
  .addOption(new Option("--person <ID>", "every device of this person").conflicts("device"))
  .addOption(new Option("--undo", "let a device that was revoked by mistake back in").conflicts("person"))
  .action(async (options) => (await fleet()).runRevoke(options, terminal));

provision
  .command("consent")
  .description("On the gateway: record a person's consent to live sensing, or its withdrawal.")
  .addArgument(new Argument("<ANSWER>").choices(["given", "withdrawn"]))
  .addOption(data("gateway"))
  .requiredOption("--person <ID>", "the person's study code")
  .action(async (answer, options) => (await fleet()).runConsent(answer, options, terminal));

provision
  .command("install")
  .description("Write hardened systemd units, each with a user of its own, and enable the one that is named.")
  .addArgument(new Argument("[ROLE]", "both when left out").choices(ROLES))
  .option("--host <H>", "the address that the gateway listens on", filled, "0.0.0.0")
  .option("--root <DIR>", "only write the files, under this folder", filled)
  .action(async (role, options) =>
    (await import("./provisioning/install-command.ts")).runInstall(role, options, terminal),
  );

program
  .command("device")
  .description(
    "Make one summary a minute and send it. Live sensors run until stopped; recordings end when the gateway has every record.",
  )
  .addOption(data("device"))
  .option("--bundle <BUNDLE>", "from provision add; needed on the first start, unless provision enrol was run")
  .option("--settings <FILE>", "DIR/settings.toml by default")
  .option("--camera <SRC>", `a video file, or ${SOURCE_FORMS.camera.help}`)
  .option("--microphone <SRC>", `a sound or video file, or ${SOURCE_FORMS.microphone.help}`)
  .option("--pulse <SRC>", `a waveform as CSV or text, or ${SOURCE_FORMS.pulse.help}`)
  .addOption(rate())
  .option("--eeg <SRC>", "a MuseLSL table: a file, a named pipe, or - for standard input")
  .option("--start <TIME>", "when the recordings began, in ISO 8601; otherwise they end now")
  .option("--zone <ZONE>", "the person's time zone, such as Europe/Madrid; this machine's by default")
  .option("--always-on", "keep every sensor at its full rate, whatever attention would choose")
  .action(async (options) => (await import("./device/command.ts")).runDevice(options, terminal));

program
  .command("companion")
  .description("Print the link to a running device's page, for its own screen or the person's phone.")
  .addOption(serviceData())
  .option("--pair", "a link and a QR code that pair one phone")
  .action(async (options) => (await import("./device/companion/command.ts")).runCompanion(options, terminal));

program
  .command("doctor")
  .description("Check this device's sensors, controls, clock, disk, models and gateway, and help to place it.")
  .addOption(serviceData())
  .option("--settings <FILE>", "DIR/settings.toml by default")
  .option("--camera <SRC>", SOURCE_FORMS.camera.help)
  .option("--microphone <SRC>", SOURCE_FORMS.microphone.help)
  .option("--pulse <SRC>", SOURCE_FORMS.pulse.help)
  .option("--seconds <N>", "how long to watch and listen", within(6, 40, "number"), 12)
  .option("--watch", "go on checking the sensors until Ctrl-C, while you move the device")
  .option("--json", "one line of JSON for each check")
  .action(async (options) => (await import("./provisioning/doctor/doctor.ts")).runDoctor(options, terminal));

program
  .command("analyze")
  .description("Report what the device would perceive in pictures, videos, sounds and pulse files.")
  .argument("<PATH...>", "files, or folders of them")
  .option("--json", "one line of JSON for each file")
  .option("--cropped", "pictures are face crops already")
  .option("--csv <FILE>", "also write the findings over time as a table")
  .option("--html <FILE>", "also write a self-contained report with plots")
  .addOption(
    new Option("--recognizer <NAME>", "what reads expressions")
      .choices(["network", "pca", "pca-eyes", "pca-lips", "rbfn"])
      .default("network"),
  )
  .addOption(new Option("--runtime <NAME>", "what runs our networks").choices(["int8", "tfjs"]).default("int8"))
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
  .description("Print what is stored, as a table or a FHIR R4 Bundle. Works while the gateway runs.")
  .addOption(data("gateway"))
  .addOption(new Option("--format <FORMAT>", "what to print").choices(["csv", "fhir"]).default("csv"))
  .addOption(new Option("--table <TABLE>", "which CSV table; summaries when left out").choices(TABLE_NAMES))
  .option("--person <ID>", "only this person")
  .action(async (options) => (await import("./gateway/commands.ts")).runExport(options, terminal));

await program.parseAsync().catch(terminal.fail);
