import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { extent } from "d3-array";
import { prepared, ROOT } from "./prepared.ts";

/** An emulated Uno behind a pseudo-terminal. The waveform is on pin A0, and on a MAX30102 if `max` is given. */
export function emulatedArduino({ values, rateHz, max, shakeG }, folder) {
  const [port, wiring] = [join(folder, "ttyACM0"), join(folder, "wiring.json")];
  const [low, high] = extent(values);
  const scaled = values.map((value) => (value - low) / (high - low || 1));
  writeFileSync(
    wiring,
    JSON.stringify({ hexPath: `${prepared("firmata")}/uno.hex`, rateHz, values: scaled, max, shakeG }),
  );
  let socat = null;
  const arduino = {
    port,
    async plugIn() {
      // An Uno resets when its port is opened, so this one starts then.
      const uno = `EXEC:${process.execPath} --import tsx test/hardware/uno.ts ${wiring}`;
      socat = spawn("socat", [`PTY,link=${port},rawer,wait-slave,pty-interval=0.05`, uno], {
        cwd: ROOT,
        stdio: "inherit",
      });
      while (!existsSync(port) && socat.exitCode === null) await setTimeout(20);
    },
    async unplug() {
      if (socat?.kill()) await once(socat, "exit");
    },
  };
  return arduino;
}
