import { range } from "d3-array";
import { expect, test } from "vitest";
import { Models } from "../../device/perception/models.ts";
import { SpeechGate } from "../../device/perception/voice/gate.ts";
import { rootMeanSquare } from "../../device/perception/voice/prosody.ts";
import { findUtterances } from "../../device/perception/voice/utterances.ts";
import { babble } from "../../provisioning/simulation/voice.ts";
import { seededRandom } from "../../shared/random.ts";
import { collect } from "../support/signals.ts";

test("the gate dozes through steady noise, and still hears speech that is 10 dB above it", async () => {
  const [network, random] = [await new Models().session("speechGate"), seededRandom(1)];
  let runs = 0;
  const gate = new SpeechGate({ run: (inputs) => ++runs && network.run(inputs) });
  const speech = babble(2, 120, random);
  const noiseRms = rootMeanSquare(speech) / 10 ** 0.5;
  const seconds = range(22).map((at) =>
    Float32Array.from({ length: 16_000 }, (_, i) => random.normal(0, noiseRms) + (speech[(at - 18) * 16_000 + i] ?? 0)),
  );
  const heard = (await collect(findUtterances(seconds, gate))).filter(({ speech }) => speech);
  expect([heard[0].startS, heard.at(-1).endS]).toEqual([expect.closeTo(18, 0), expect.closeTo(20, 0)]);
  expect(runs).toBeLessThan((0.4 * 22 * 16_000) / 512);
});
