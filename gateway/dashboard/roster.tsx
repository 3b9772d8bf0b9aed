import { signed } from "../../shared/numbers.ts";
import type { Person } from "../../shared/views.ts";
import { useApi } from "./api.ts";
import { Labels, SimulationNotice } from "./labels.tsx";
import { ago, interval, intervalText } from "./words.ts";

export function Roster() {
  const { data: people, problem } = useApi<Person[]>("/people");
  return (
    <>
      {problem && <p role="alert">{problem}</p>}
      {people?.some(({ simulated }) => simulated) && <SimulationNotice />}
      {people && <h1>People</h1>}
      {people?.length === 0 && (
        <p class="card">
          Nobody is enrolled yet. Add a person and their device with <code>insula provision add</code>.
        </p>
      )}
      {people && people.length > 0 && (
        <div class="card roster">
          <table>
            <thead>
              <tr>
                <th>Person</th>
                <th>Estimated mood, -1 to +1</th>
                <th>Last summary</th>
              </tr>
            </thead>
            <tbody>
              {people.map((person) => (
                <tr key={person.id}>
                  <th scope="row">
                    <a href={`#${new URLSearchParams({ person: person.id })}`}>{person.id}</a>
                    <Labels person={person} />
                  </th>
                  <td>{person.mood ? <Mood mood={person.mood} /> : <span class="quiet">No estimate yet</span>}</td>
                  <td>{person.latest ? ago(person.latest.startMs) : <span class="quiet">None yet</span>}</td>
                </tr>
              ))}
            </tbody>
          </table>
        </div>
      )}
    </>
  );
}

function Mood({ mood }: { mood: NonNullable<Person["mood"]> }) {
  const x = (value: number) => 85 + 80 * value;
  const [low, high] = interval(mood);
  return (
    <div class="mood">
      <svg width="170" height="20" aria-hidden="true">
        <path class="scale" d="M5 10H165M5 6v8M85 4v12M165 6v8" />
        <rect class="interval" x={x(low)} width={x(high) - x(low)} y="4" height="12" rx="6" />
        <circle class="point" cx={x(mood.mean)} cy="10" r="4" />
      </svg>
      <div>
        <strong>{signed(mood.mean)}</strong> <span class="quiet">(90%: {intervalText(mood)})</span>
        <div class="quiet">{ago(mood.atMs)}</div>
      </div>
    </div>
  );
}
