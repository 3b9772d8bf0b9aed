import { createRequire } from "node:module";
import { dirname } from "node:path";
import cookie from "@fastify/cookie";
import helmet from "@fastify/helmet";
import rateLimit from "@fastify/rate-limit";
import staticFiles from "@fastify/static";
import fastify, { type FastifyInstance } from "fastify";
import { z } from "zod";
import type { Credentials } from "../../shared/bundle.ts";
import type { Clock } from "../../shared/time.ts";
import { RANGES } from "../../shared/views.ts";
import { describePerson, roster } from "../insight/roster.ts";
import { timeline } from "../insight/timeline.ts";
import { hasPerson } from "../store/people.ts";
import type { Store } from "../store/store.ts";
import { addSignInRoutes, signedInAccount } from "./sign-in.ts";

const rangeSchema = z.object({ range: z.enum(RANGES).default("all") });

type OnePerson = { Params: { id: string } };

/** The dashboard and its API; over HTTPS when given credentials. */
export async function createServer(store: Store, clock: Clock, credentials?: Credentials): Promise<FastifyInstance> {
  const app = fastify({
    https: credentials ? { cert: credentials.certificatePem, key: credentials.keyPem } : null,
    forceCloseConnections: true,
    routerOptions: { maxParamLength: 1000 },
  });
  const self = ["'self'"];
  await app.register(helmet, {
    contentSecurityPolicy: {
      useDefaults: false,
      directives: { defaultSrc: self, baseUri: self, formAction: self, frameAncestors: ["'none'"] },
    },
    // With our own authority, this header would lock out a browser that has not imported it yet.
    strictTransportSecurity: false,
  });
  await app.register(cookie);
  await app.register(rateLimit, { global: false });
  await app.register(staticFiles, {
    root: dirname(createRequire(import.meta.url).resolve("#dashboard/index.html")),
    wildcard: false,
  });
  app.get("/healthz", async () => ({ ready: true }));
  addSignInRoutes(app, store, clock);
  await app.register(async (api) => addDataRoutes(api, store, clock), { prefix: "/api" });
  return app;
}

function addDataRoutes(api: FastifyInstance, store: Store, clock: Clock): void {
  api.addHook("onRequest", async (request, reply) => {
    reply.header("cache-control", "no-store");
    if (!(await signedInAccount(store, clock, request))) return reply.code(401).send({ message: "Sign in first." });
    const { id } = request.params as { id?: string };
    if (id !== undefined && !(await hasPerson(store, id)))
      return reply.code(404).send({ message: "There is no such person." });
  });
  api.setNotFoundHandler((_, reply) => reply.code(404).send({ message: "There is no such route." }));

  api.get("/people", () => roster(store));
  api.get<OnePerson>("/people/:id", ({ params }) => describePerson(store, params.id));
  api.get<OnePerson>("/people/:id/timeline", ({ params, query }, reply) => {
    const range = rangeSchema.safeParse(query).data?.range;
    if (!range) return reply.code(400).send({ message: `range must be one of ${RANGES.join(", ")}.` });
    return timeline(store, params.id, range, clock.utcMs());
  });
}
