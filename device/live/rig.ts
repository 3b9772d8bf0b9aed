import { messageOf } from "../../shared/errors.ts";
import { type Clock, SECOND_MS } from "../../shared/time.ts";
import { cameraDriver } from "../sensors/live/camera.ts";
import { Captures } from "../sensors/live/captures.ts";
import { type Controls, type LightName, openControls, type Presses } from "../sensors/live/controls.ts";
import { microphoneDriver } from "../sensors/live/microphone.ts";
import { pulseDriver } from "../sensors/live/pulse.ts";
import { strapDriver } from "../sensors/live/strap.ts";
import { cameraHabits, MICROPHONE_HABITS, PULSE_HABITS, STRAP_HABITS } from "../sensors/live/timing.ts";
import { type SensorState, Watch } from "../sensors/live/watch.ts";
import { FRAMES_PER_SECOND, type Sensors } from "../sensors/samples.ts";
import type { Settings } from "../settings.ts";
import { SENSES, type Sense } from "./rules.ts";

const RETRY_CONTROLS_MS = 10 * SECOND_MS;

/** All the hardware that the settings name. Each sensor stays closed until its watch is told otherwise. */
export class Rig {
  readonly sensors: Sensors;
  readonly watches: Record<Sense, Pick<Watch<unknown, unknown>, "bar" | "state" | "shed" | "stop">>;
  /** On the monotonic clock: where the sensors' seconds count from. */
  readonly startMs: number;
  framesPerSecond = FRAMES_PER_SECOND;
  readonly #settings: Settings;
  readonly #captures: Captures;
  #controls: Controls | undefined;
  #controlsProblem: string | null = null;
  #accelerometerProblem: string | null = null;
  #retry: NodeJS.Timeout | undefined;

  constructor(settings: Settings, presses: Presses, clock: Clock) {
    this.#settings = settings;
    this.#openControls(presses);
    const captures = new Captures((on) => this.#setSensingLight(on));
    this.#captures = captures;
    this.startMs = clock.monotonicMs();
    const nowS = () => (clock.monotonicMs() - this.startMs) / SECOND_MS;
    const absent = async () => {};
    const { camera, microphone, pulse } = settings;
    const eyes = new Watch(
      camera ? cameraDriver(camera, settings.cameraUpsideDown, captures) : absent,
      cameraHabits(() => this.framesPerSecond),
      nowS,
    );
    const ears = new Watch(microphone ? microphoneDriver(microphone, captures) : absent, MICROPHONE_HABITS, nowS);
    this.sensors = { camera: eyes.samples, microphone: ears.samples };
    if (pulse?.kind === "strap") {
      const strap = new Watch(strapDriver(pulse.name), STRAP_HABITS, nowS);
      this.sensors.strap = strap.samples;
      this.watches = { camera: eyes, microphone: ears, pulse: strap };
    } else {
      const driver = pulse ? pulseDriver(pulse, settings, (problem) => (this.#accelerometerProblem = problem)) : absent;
      const waveform = new Watch(driver, PULSE_HABITS, nowS);
      this.sensors.pulse = waveform.samples;
      this.watches = { camera: eyes, microphone: ears, pulse: waveform };
    }
  }

  /** Of the three senses, and of the controls and accelerometer where there are any. */
  states(): Record<string, SensorState> {
    const stateOf = (problem: string | null): SensorState => ({ gap: problem ? "sensor-fault" : null, problem });
    const states = Object.fromEntries(SENSES.map((sense) => [sense, this.watches[sense].state]));
    if (this.#settings.pins) states.controls = stateOf(this.#controlsProblem);
    if (this.#settings.accelerometer)
      states.accelerometer = states.pulse.gap
        ? { ...states.pulse, problem: null }
        : stateOf(this.#accelerometerProblem);
    return states;
  }

  setLight(light: Exclude<LightName, "light">, on: boolean): void {
    this.#controls?.set(light, on);
  }

  heldButtons(): number[] {
    return this.#controls?.held() ?? [];
  }

  async stop(): Promise<void> {
    clearTimeout(this.#retry);
    await Promise.all(SENSES.map((sense) => this.watches[sense].stop()));
    await this.#captures.close();
    this.#controls?.close();
    this.#controls = undefined;
  }

  #openControls(presses: Presses): void {
    if (!this.#settings.pins) return;
    try {
      this.#controls = openControls(this.#settings.pins, presses);
      this.#controlsProblem = null;
    } catch (error) {
      this.#controlsProblem = messageOf(error);
      this.#retry = setTimeout(() => this.#openControls(presses), RETRY_CONTROLS_MS);
    }
  }

  /** A person who was promised a light and a pause button is not watched without them. */
  #setSensingLight(on: boolean): string | undefined {
    if (on && this.#controlsProblem) throw new Error("it stays closed while the light and buttons do not work");
    this.#controls?.set("light", on);
    return this.#controls?.sensingLightFile;
  }
}
