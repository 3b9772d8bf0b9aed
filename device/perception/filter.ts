/** A second-order Butterworth filter, run in place. It starts settled on the first value, so a level causes no ringing. */
export function butterworth(
  values: Float32Array | Float64Array,
  kind: "lowpass" | "highpass",
  cornerHz: number,
  rateHz: number,
): void {
  const k = Math.tan((Math.PI * cornerHz) / rateHz);
  const norm = 1 / (1 + Math.SQRT2 * k + k * k);
  const b0 = kind === "lowpass" ? k * k * norm : norm;
  const b1 = kind === "lowpass" ? 2 * b0 : -2 * b0;
  const a1 = 2 * (k * k - 1) * norm;
  const a2 = (1 - Math.SQRT2 * k + k * k) * norm;
  let x1 = values[0];
  let x2 = x1;
  let y1 = kind === "lowpass" ? x1 : 0;
  let y2 = y1;
  for (let i = 0; i < values.length; i++) {
    const y = b0 * (values[i] + x2) + b1 * x1 - a1 * y1 - a2 * y2;
    x2 = x1;
    x1 = values[i];
    y2 = y1;
    y1 = y;
    values[i] = y;
  }
}
