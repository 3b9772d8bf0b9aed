import { AUDIO_RATE_HZ } from "../perception/voice/spectrum.ts";

/** To the rate that perception hears at. It keeps its place between calls; destroy it when done. */
export async function createResampler(fromHz: number) {
  const { create, ConverterType } = (await import("@alexanderolsen/libsamplerate-js")).default;
  return create(1, fromHz, AUDIO_RATE_HZ, { converterType: ConverterType.SRC_SINC_FASTEST });
}
