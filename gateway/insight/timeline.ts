import { greatest, groups, rollups, sum } from "d3-array";
import { sql } from "kysely";
import { round } from "../../shared/numbers.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import type { Bucket, Coverage, RangeName, Sense, Spread, Timeline } from "../../shared/views.ts";
import type { Store } from "../store/store.ts";

const RANGE_MS: Record<RangeName, number> = {
  hour: HOUR_MS,
  day: DAY_MS,
  week: 7 * DAY_MS,
  month: 30 * DAY_MS,
  all: Infinity,
};
const BUCKET_MINUTES = [1, 5, 10, 30, 60, 120, 360, 720, 1440];
const MAX_BUCKETS = 400;

const AVERAGED = [
  "moodValence",
  "moodValenceSd",
  "valence",
  "moodArousal",
  "moodArousalSd",
  "arousal",
  "heartRateBpm",
] as const;
/** A face beside another is present, but is no observation of this person. */
const OBSERVED = { face: "loneFaceSeconds", speech: "speechSeconds", pulse: "pulseSeconds" } as const;
const ADDED = ["durationS", ...Object.values(OBSERVED)] as const;

type Averaged = (typeof AVERAGED)[number];
type Part = Awaited<ReturnType<typeof readParts>>[number];

/** One person's summaries in even buckets. A bucket with no summary is left out, and so is a gap. */
export async function timeline(store: Store, personId: string, range: RangeName, nowMs: number): Promise<Timeline> {
  const edge = async (order: "asc" | "desc") => {
    const query = store.selectFrom("summaries").select("startMs").where("personId", "=", personId);
    return (await query.orderBy("startMs", order).limit(1).executeTakeFirst())?.startMs ?? nowMs;
  };
  const [firstMs, lastMs] = [await edge("asc"), await edge("desc")];
  // A device that has lately gone quiet shows as a gap up to now. Long past data fills the chart instead.
  const isCurrent = nowMs - lastMs < Math.min(RANGE_MS[range], Math.max(HOUR_MS, lastMs - firstMs));
  const endMs = Math.max(lastMs + 1, isCurrent ? nowMs - MINUTE_MS : 0);
  // The time before the first summary is no gap.
  const spanMs = Math.min(RANGE_MS[range], endMs - firstMs);
  const minutes = BUCKET_MINUTES.find((size) => spanMs / (size * MINUTE_MS) <= MAX_BUCKETS);
  const bucketMs = minutes ? minutes * MINUTE_MS : Math.ceil(spanMs / MAX_BUCKETS / DAY_MS) * DAY_MS;
  const fromMs = Math.floor((endMs - spanMs) / bucketMs) * bucketMs;
  const parts = await readParts(store, personId, fromMs, bucketMs);
  return {
    fromMs,
    toMs: Math.ceil(endMs / bucketMs) * bucketMs,
    bucketMs,
    buckets: groups(parts, ({ bucketStartMs }) => bucketStartMs).map(([startMs, own]) => merge(startMs, own)),
  };
}

/** One pass gives sums for each bucket and mix of gap causes. */
function readParts(store: Store, personId: string, fromMs: number, bucketMs: number) {
  return store
    .selectFrom("summaries")
    .select(["faceGap", "speechGap", "pulseGap"])
    .select(({ fn, ref }) => [
      sql<number>`${ref("startMs")} - ${ref("startMs")} % ${sql.lit(bucketMs)}`.as("bucketStartMs"),
      ...[...ADDED, ...AVERAGED].map((column) => fn.sum<number>(column).as(column)),
      ...AVERAGED.map((column) => fn.count<number>(column).as(`${column}Count`)),
    ])
    .where("personId", "=", personId)
    .where("startMs", ">=", fromMs)
    .groupBy(["bucketStartMs", "faceGap", "speechGap", "pulseGap"])
    .orderBy("bucketStartMs")
    .execute();
}

function merge(startMs: number, parts: Part[]): Bucket {
  const total = (column: Averaged | (typeof ADDED)[number]) => sum(parts, (part) => part[column]);
  const mean = (column: Averaged) => {
    const count = sum(parts, (part) => part[`${column}Count`]);
    return count > 0 ? round(total(column) / count, 3) : null;
  };
  // Neighbouring minutes share their error, so the mean of many is no surer than one.
  const spread = (column: "moodValence" | "moodArousal"): Spread | null => {
    const [middle, sd] = [mean(column), mean(`${column}Sd`)];
    return middle === null || sd === null ? null : { mean: middle, sd };
  };
  const coverage = (sense: Sense): Coverage => {
    const withGaps = parts.filter((part) => part[`${sense}Gap`]);
    const causes = rollups(
      withGaps,
      (same) => sum(same, ({ durationS }) => durationS),
      (part) => part[`${sense}Gap`],
    );
    return {
      seconds: round(total(OBSERVED[sense]), 1),
      gap: greatest(causes, ([, seconds]) => seconds)?.[0] ?? null,
    };
  };
  return {
    startMs,
    summarisedSeconds: round(total("durationS"), 1),
    mood: spread("moodValence"),
    affectValence: mean("valence"),
    moodArousal: spread("moodArousal"),
    affectArousal: mean("arousal"),
    heartRateBpm: mean("heartRateBpm"),
    coverage: { face: coverage("face"), speech: coverage("speech"), pulse: coverage("pulse") },
  };
}
