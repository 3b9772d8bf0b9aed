import { AUDIO_RATE_HZ } from "../../perception/voice/spectrum.ts";
import { createResampler } from "../resample.ts";
import type { Sound } from "../samples.ts";
import { type Capture, type Captures, inPieces } from "./captures.ts";
import type { Driver, Feed } from "./driver.ts";
import type { MicrophoneSource } from "./sources.ts";

const PIECE_S = 0.1;
/** All that the usual overlay, googlevoicehat-soundcard, offers. */
const I2S = { card: "hw:CARD=sndrpigooglevoi", rateHz: 48_000, channels: 2 };
/** An I2S microphone has no amplifier, and hears talk across a room at about -60 dBFS. This adds 24 dB. */
const I2S_GAIN = 16;

export function microphoneDriver({ kind, name }: MicrophoneSource, captures: Captures): Driver<Sound> {
  return kind === "i2s" ? i2sMicrophone(name ?? I2S.card, captures) : plainMicrophone(name ?? "default", captures);
}

function plainMicrophone(name: string, captures: Captures): Driver<Sound> {
  return (feed, signal) => {
    const onData = inPieces(AUDIO_RATE_HZ * PIECE_S * 2, ({ buffer }) =>
      feed.reading(Float32Array.from(new Int16Array(buffer), (value) => value / 2 ** 15)),
    );
    const command =
      process.platform === "darwin" ? avfoundation(name) : arecord(name, "S16_LE", AUDIO_RATE_HZ, 1, feed);
    return captures.run({ ...command, onData }, signal);
  };
}

function i2sMicrophone(name: string, captures: Captures): Driver<Sound> {
  return async (feed, signal) => {
    const resampler = await createResampler(I2S.rateHz);
    const liveChannel = liveChannelPicker();
    const onData = inPieces(I2S.rateHz * PIECE_S * I2S.channels * 4, ({ buffer }) =>
      feed.reading(resampler.full(liveChannel(new Int32Array(buffer)))),
    );
    try {
      await captures.run({ ...arecord(name, "S32_LE", I2S.rateHz, I2S.channels, feed), onData }, signal);
    } finally {
      resampler.destroy();
    }
  };
}

/** The microphone's L/R pin puts it on one channel of the two. The live one varies more, and may sit on a large offset. */
export function liveChannelPicker(): (interleaved: Int32Array) => Float32Array {
  const channels = [0, 1].map((index) => ({ index, offset: Number.NaN, power: 0 }));
  return (interleaved) => {
    const [left, right] = channels.map((channel) => {
      const sound = new Float32Array(interleaved.length / 2);
      if (Number.isNaN(channel.offset)) channel.offset = interleaved[channel.index];
      let power = 0;
      for (let i = 0; i < sound.length; i++) {
        const value = interleaved[2 * i + channel.index] - channel.offset;
        channel.offset += 0.002 * value;
        sound[i] = Math.max(-1, Math.min(1, (I2S_GAIN * value) / 2 ** 31));
        power += sound[i] * sound[i];
      }
      channel.power = 0.98 * channel.power + power;
      return sound;
    });
    return channels[1].power > channels[0].power ? right : left;
  };
}

function arecord(
  name: string,
  format: string,
  rateHz: number,
  channels: number,
  feed: Feed<Sound>,
): Omit<Capture, "onData"> {
  return {
    program: "arecord",
    options: ["-q", "-D", name, "-t", "raw", "-f", format, "-r", `${rateHz}`, "-c", `${channels}`],
    // This line is the only sign that sound was lost.
    onComplaint: (text) => text.includes("overrun") && feed.loss(),
  };
}

function avfoundation(name: string): Omit<Capture, "onData"> {
  const output = [
    "-af",
    `aresample=${AUDIO_RATE_HZ}:async=1`,
    "-ac",
    "1",
    "-f",
    "s16le",
    "-flush_packets",
    "1",
    "pipe:1",
  ];
  return {
    program: "ffmpeg",
    options: ["-nostdin", "-v", "error", "-f", "avfoundation", "-i", `none:${name}`, ...output],
  };
}
