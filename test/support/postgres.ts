import { execFileSync } from "node:child_process";
import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { freePort, handOver, startServer, UNPRIVILEGED } from "./servers.ts";

export const PASSWORD = "s3cret-of-the-database";

/** Debian's newest PostgreSQL, on loopback. It sorts text as a dictionary does, as most servers are set to. */
export async function startPostgres(settings = []) {
  const version = Math.max(...readdirSync("/usr/lib/postgresql").map(Number));
  const program = (name) => `/usr/lib/postgresql/${version}/bin/${name}`;
  const [folder, port] = [mkdtempSync(join(tmpdir(), "insula-postgres-")), await freePort()];
  const as = { cwd: folder, ...UNPRIVILEGED };
  handOver(folder);
  writeFileSync(join(folder, "password"), PASSWORD, { mode: 0o644 });
  const sorting = ["--encoding=UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en"];
  execFileSync(
    program("initdb"),
    ["-D", "data", "-N", "-A", "scram-sha-256", "-U", "root", "--pwfile=password", ...sorting],
    as,
  );
  const options = [
    "-D",
    "data",
    "-h",
    "127.0.0.1",
    "-p",
    `${port}`,
    "-k",
    "",
    ...settings.flatMap((each) => ["-c", each]),
  ];
  const start = () => startServer(program("postgres"), options, /ready to accept connections/, as);
  const urlOf = (user, name) => `postgres://${user}:${PASSWORD}@127.0.0.1:${port}/${name}`;
  async function administer(statement) {
    const client = new pg.Client(urlOf("root", "postgres"));
    await client.connect();
    return (await client.query(statement).finally(() => client.end())).rows;
  }

  let made = 0;
  const postgres = {
    running: await start(),
    folder: join(folder, "data"),
    administer,
    /** The address of an empty database, for an owner with no other rights. */
    async newDatabase() {
      const name = `insula${++made}`;
      await administer(`create database ${name} owner insula`);
      return urlOf("insula", name);
    },
    /** With no checkpoint and no goodbye, so that it must recover from its log. */
    crash: () => postgres.running.stop("SIGQUIT"),
    async startAgain() {
      postgres.running = await start();
    },
    async close() {
      await postgres.crash();
      rmSync(folder, { recursive: true, force: true });
    },
  };
  await administer(`create role insula login password '${PASSWORD}'`);
  return postgres;
}
