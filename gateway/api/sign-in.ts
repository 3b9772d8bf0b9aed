import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import { type Clock, HOUR_MS, MINUTE_MS } from "../../shared/time.ts";
import { accountOfToken, isPassword, issueToken, revokeToken } from "../store/accounts.ts";
import type { Store } from "../store/store.ts";

const COOKIE = "insula_session";
const SESSION_MS = 12 * HOUR_MS;
const ATTEMPTS = { max: 10, timeWindow: MINUTE_MS };

const credentialsSchema = z.object({ name: z.string().max(200), password: z.string().max(200) });
const linkSchema = z.object({ token: z.string() });

export function signedInAccount(store: Store, clock: Clock, request: FastifyRequest): Promise<string | undefined> {
  return accountOfToken(store, "session", request.cookies[COOKIE] ?? "", clock.utcMs());
}

export function addSignInRoutes(app: FastifyInstance, store: Store, clock: Clock): void {
  async function startSession(reply: FastifyReply, account: string): Promise<void> {
    const token = await issueToken(store, "session", account, clock.utcMs(), SESSION_MS);
    reply.setCookie(COOKIE, token, { path: "/", httpOnly: true, sameSite: "strict", secure: "auto" });
  }

  app.get("/login", async (request, reply) => {
    const token = linkSchema.safeParse(request.query).data?.token ?? "";
    const account = await accountOfToken(store, "link", token, clock.utcMs());
    if (account) await startSession(reply, account);
    return reply.redirect(account || !token ? "/" : "/?link=expired");
  });

  app.post("/login", { config: { rateLimit: ATTEMPTS } }, async (request, reply) => {
    const credentials = credentialsSchema.safeParse(request.body).data;
    if (!credentials || !(await isPassword(store, credentials.name, credentials.password))) {
      return reply.code(401).send({ message: "That name and password do not match." });
    }
    await startSession(reply, credentials.name);
    return reply.code(204).send();
  });

  app.post("/logout", async (request, reply) => {
    await revokeToken(store, request.cookies[COOKIE] ?? "");
    return reply.clearCookie(COOKIE).code(204).send();
  });
}
