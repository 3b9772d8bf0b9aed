/** Standard deviations either side of the mean that hold 90% of a normal belief. */
export const INTERVAL_90 = 1.645;

export function clamp(value: number, low: number, high: number): number {
  return Math.min(high, Math.max(low, value));
}

export function round(value: number, decimals: number): number {
  const scale = 10 ** decimals;
  // Adding zero turns -0 into 0.
  return Math.round(value * scale) / scale + 0;
}

export function roundOrNull(value: number | null | undefined, decimals: number): number | null {
  return value === null || value === undefined ? null : round(value, decimals);
}

/** For the -1..1 scales: always a sign and two decimals. */
export function signed(value: number): string {
  const rounded = round(value, 2);
  return `${rounded < 0 ? "" : "+"}${rounded.toFixed(2)}`;
}
