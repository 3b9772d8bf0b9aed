import type { Person } from "../../shared/views.ts";
import { populationOf, type Store } from "../store/store.ts";

export async function roster(store: Store): Promise<Person[]> {
  const people = await store.selectFrom("people").select("id").orderBy("id").execute();
  return Promise.all(people.map(({ id }) => describePerson(store, id)));
}

export async function describePerson(store: Store, id: string): Promise<Person> {
  const newestFirst = store.selectFrom("summaries").where("personId", "=", id).orderBy("startMs", "desc").limit(1);
  const latest = await newestFirst
    .innerJoin("records", "records.id", "recordId")
    .select(["startMs", "zone", "calibrated", "clockTrusted", "source"])
    .executeTakeFirst();
  const mood = await newestFirst
    .select(["moodValence as mean", "moodValenceSd as sd", "startMs as atMs"])
    .where("moodValence", "is not", null)
    .$narrowType<{ mean: number; sd: number }>()
    .executeTakeFirst();
  const { count } = await store
    .selectFrom("setAside")
    .select((query) => query.fn.countAll<number>().as("count"))
    .where("deviceId", "in", store.selectFrom("assignments").select("deviceId").where("personId", "=", id))
    .executeTakeFirstOrThrow();
  return {
    id,
    simulated: (await populationOf(store)) === "simulated",
    latest: latest
      ? { ...latest, calibrated: Boolean(latest.calibrated), clockTrusted: Boolean(latest.clockTrusted) }
      : null,
    mood: mood ?? null,
    setAsideRecords: count,
  };
}
