// One dimension, valence or arousal: its levels, the person's temperament, and what each sensor means for them.
import { clamp } from "../../shared/numbers.ts";
import {
  ageChannel,
  type ChannelPrior,
  type ChannelState,
  calibrate,
  initialChannel,
  LASTING_HOURS,
  learnNoise,
  noiseOf,
} from "./channel.ts";
import type { ChannelPriors, Readings } from "./evidence.ts";
import { type Estimate, entry, type Sum } from "./gaussian.ts";
import {
  affectSum,
  age,
  copyTracker,
  estimate,
  forget,
  initialTracker,
  type LevelDiagnostics,
  MOOD_SUM,
  metaLearn,
  observe,
  offsetName,
  pass,
  quantity,
  type Tracker,
} from "./levels.ts";
import { CHANNELS, type Channel, LEVELS, type Level, type MindSettings } from "./settings.ts";
import {
  feelingScale,
  forecastScale,
  initialTemperament,
  learnTemperament,
  reportNoise,
  type Temperament,
} from "./temperament.ts";

const CONTEXT_SHIFT_VARIANCE = 0.04;
const FORM_OFFSET_VARIANCE = 0.04;
const OFFSET_DRIFT_VARIANCE_PER_DAY = 0.0002;
/** Vaguer than this, a minute's sensors say nothing. */
const MAX_EVIDENCE_SD = 10;

const NO_FORECASTS = { withSensors: { mean: 0, variance: 1 }, fromReports: { mean: 0, variance: 1 } };

const named = (name: (channel: Channel) => string) =>
  Object.fromEntries(CHANNELS.map((channel) => [channel, name(channel)])) as Record<Channel, string>;
const [OFFSET, LASTING] = [named(offsetName), named((channel) => `lasting ${channel}`)];

const shiftName = (channel: Channel, context: number) => offsetName(`${channel} ${context}`);

export interface DimensionState {
  tracker: Tracker;
  /** The same model, told only what the person says. It is brought up to date when they say something. */
  shadow: Tracker;
  shadowHoursBehind: number;
  temperament: Temperament;
  channels: Partial<Record<Channel, ChannelState>>;
}

export interface Evidence {
  readings?: Readings;
  /** `variance` is what a coarse scale adds to the person's own noise. */
  report?: Estimate;
  /** A questionnaire speaks of mood, with an offset of its own. */
  form?: Estimate & { name: string };
}

export interface DimensionOutcome {
  /** Of this moment's self-report, made before it; with no report they claim nothing. */
  forecasts: { withSensors: Estimate; fromReports: Estimate };
  /** This moment's sensors alone, corrected for the person. The variance is infinite when none of them has a say. */
  sensed?: Estimate;
  affect: Estimate;
  mood: Estimate;
  levels: Record<Level, LevelDiagnostics>;
}

export interface Step {
  hours: number;
  /** The local time of day. */
  hour: number;
  priors: ChannelPriors;
  settings: MindSettings;
}

export function initialDimension(settings: MindSettings): DimensionState {
  return {
    tracker: initialTracker(settings),
    shadow: initialTracker(settings),
    shadowHoursBehind: 0,
    temperament: initialTemperament(),
    channels: {},
  };
}

export function stepDimension(
  before: DimensionState,
  evidence: Evidence,
  step: Step,
): { state: DimensionState; outcome: DimensionOutcome } {
  const state = aged(before, step.hours, step.settings);
  const sensed = evidence.readings && sense(state, evidence.readings, step);
  const told = evidence.report !== undefined || evidence.form !== undefined;
  const forecasts = (told && listen(state, evidence, step)) || NO_FORECASTS;
  const source = told ? "person" : sensed && "sensors";
  const levels = metaLearn(state.tracker, source, noises(state, step.settings), step.settings);
  const affect = estimate(state.tracker, affectSum(step.hour));
  return { state, outcome: { forecasts, sensed, affect, mood: estimate(state.tracker, MOOD_SUM), levels } };
}

/** A copy that may be changed. Offsets do not drift here, so a slow decline can only be put down to mood. */
export function aged(before: DimensionState, hours: number, settings: MindSettings): DimensionState {
  const tracker = copyTracker(before.tracker);
  age(tracker, hours, feelingScale(before.temperament), settings);
  const channels: DimensionState["channels"] = {};
  for (const name of CHANNELS) {
    const channel = before.channels[name];
    if (!channel) continue;
    channels[name] = ageChannel(channel, hours);
    const lasting = { variance: channel.lastingVariance, hours: LASTING_HOURS };
    pass(tracker, quantity(tracker, LASTING[name], lasting.variance), hours, lasting);
  }
  return {
    tracker,
    shadow: before.shadow,
    shadowHoursBehind: before.shadowHoursBehind + hours,
    temperament: { ...before.temperament, hoursSinceReport: before.temperament.hoursSinceReport + hours },
    channels,
  };
}

/**
 * The generative model of one sensor: `sum` is what it should read, given all that the others have shown.
 * On its first use the sensor is added to the state, which must be a copy.
 */
export function likelihood(state: DimensionState, name: Channel, context: number, hour: number, prior: ChannelPrior) {
  const { tracker, channels } = state;
  channels[name] ??= initialChannel(prior);
  const channel = channels[name];
  const offset = quantity(tracker, OFFSET[name], prior.offsetVariance);
  const sum = affectSum(hour, channel.gain);
  sum.push([offset, 1], [quantity(tracker, LASTING[name], channel.lastingVariance), 1]);
  const shift = context > 0 ? quantity(tracker, shiftName(name, context), CONTEXT_SHIFT_VARIANCE) : undefined;
  if (shift !== undefined) sum.push([shift, 1]);
  return { channel, sum, offset, shift };
}

export function forgetContext(before: DimensionState, name: Channel, context: number): DimensionState {
  const tracker = copyTracker(before.tracker);
  const shift = quantity(tracker, shiftName(name, context), CONTEXT_SHIFT_VARIANCE);
  pass(tracker, shift, Infinity, { variance: CONTEXT_SHIFT_VARIANCE, hours: 1 });
  return { ...before, tracker };
}

function sense(state: DimensionState, readings: Readings, { hour, priors }: Step): Estimate | undefined {
  let [precision, weighted, any] = [0, 0, false];
  for (const name of CHANNELS) {
    const [reading, prior] = [readings[name], priors[name]];
    if (!reading || !prior) continue;
    const { channel, sum, offset, shift } = likelihood(state, name, reading.context, hour, prior);
    const variance = noiseOf(channel, reading, prior);
    const squaredError = observe(state.tracker, sum, { mean: reading.value, variance });
    const { mean } = state.tracker.belief;
    const unshifted = reading.value - (shift === undefined ? 0 : mean[shift]);
    learnNoise(channel, reading.context, { mean: unshifted, variance }, squaredError, prior);
    const weight = channel.gain / (variance + channel.lastingVariance);
    precision += weight * channel.gain;
    weighted += weight * (unshifted - mean[offset]);
    any = true;
  }
  if (!any) return undefined;
  return precision * MAX_EVIDENCE_SD ** 2 < 1
    ? { mean: 0, variance: Infinity }
    : { mean: weighted / precision, variance: 1 / precision };
}

function listen(state: DimensionState, { report, form }: Evidence, step: Step) {
  const { settings } = step;
  const shadow = copyTracker(state.shadow);
  age(shadow, state.shadowHoursBehind, feelingScale(state.temperament), settings);
  Object.assign(state, { shadow, shadowHoursBehind: 0 });
  if (form) {
    for (const tracker of [state.tracker, shadow])
      observe(tracker, [...MOOD_SUM, [quantity(tracker, offsetName(form.name), FORM_OFFSET_VARIANCE), 1]], form);
  }
  const forecasts = report && hearReport(state, report, step);
  metaLearn(shadow, "person", noises(state, settings), settings);
  return forecasts;
}

function hearReport(state: DimensionState, report: Estimate, { hour, priors, settings }: Step) {
  const { temperament } = state;
  const sum = affectSum(hour);
  const noise = reportNoise(temperament, settings);
  const hear = (tracker: Tracker): Estimate => {
    const { mean, variance } = estimate(tracker, sum);
    for (const level of LEVELS) forget(tracker, level, settings.levels[level].fadePerReport);
    observe(tracker, sum, { mean: report.mean, variance: noise + report.variance });
    return { mean, variance: (variance + noise) * forecastScale(temperament, mean, settings) + report.variance };
  };
  loosenOffsets(state, temperament.hoursSinceReport, priors);
  const [withSensors, fromReports] = [hear(state.tracker), hear(state.shadow)];
  const error = (report.mean - fromReports.mean) / Math.sqrt(fromReports.variance);
  state.temperament = learnTemperament(temperament, error, settings);
  learnGains(state, sum, priors);
  return { withSensors, fromReports };
}

/** Sensors do drift, but only a self-report can show that it was they and not the person. */
function loosenOffsets({ tracker, channels }: DimensionState, hours: number, priors: ChannelPriors): void {
  const { names, covariance } = tracker.belief;
  for (const name of CHANNELS) {
    if (!channels[name]) continue;
    const at = entry(names.indexOf(OFFSET[name]), names.indexOf(OFFSET[name]));
    const room = (priors[name]?.offsetVariance ?? 0) - covariance[at];
    covariance[at] += clamp(room, 0, (OFFSET_DRIFT_VARIANCE_PER_DAY * hours) / 24);
  }
}

function learnGains({ tracker, shadow, channels }: DimensionState, sum: Sum, priors: ChannelPriors): void {
  const affect = estimate(shadow, sum);
  for (const name of CHANNELS) {
    const [before, prior] = [channels[name], priors[name]];
    if (!before || !prior) continue;
    const after = calibrate(before, affect, prior);
    if (after === before) continue;
    // The line turns about the middle of the reports, which is where they have pinned it.
    const pivot = after.pairs.a / after.pairs.weight;
    tracker.belief.mean[tracker.belief.names.indexOf(OFFSET[name])] -= (after.gain - before.gain) * pivot;
    channels[name] = after;
  }
}

function noises({ temperament }: DimensionState, settings: MindSettings): Record<Level, number> {
  const affect = reportNoise(temperament, settings);
  return { affect, mood: affect + feelingScale(temperament) * (settings.swing.variance + settings.stir.variance) };
}
