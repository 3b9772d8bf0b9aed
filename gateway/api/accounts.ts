import { z } from "zod";
import { ROLES, SCOPE_NAMES, SHORTEST_PASSWORD } from "../../shared/access.ts";
import { DAY_MS } from "../../shared/time.ts";
import { accountSchema, auditEntrySchema, meSchema, tokenSchema } from "../../shared/views.ts";
import { addAccount, findAccount, listAccounts, removeAccount, setPassword, setRole } from "../store/accounts.ts";
import { readAudit } from "../store/audit.ts";
import { isInSight } from "../store/people.ts";
import { populationOf } from "../store/store.ts";
import { issueToken, listApiTokens, revokeApiToken } from "../store/tokens.ts";
import { type Api, type Context, done, nameSchema, pagingSchema, Refusal } from "./context.ts";
import { NO_SUCH_PERSON, type Viewer } from "./guard.ts";
import { checkPassword, startSession } from "./sign-in.ts";

const accountParams = z.object({ name: z.string() });
const newPassword = z.object({ password: z.string().describe("Shown only this once") });

export function addAccountRoutes(api: Api, context: Context): void {
  addOwnRoutes(api, context);
  addTokenRoutes(api, context);
  addAdminRoutes(api, context);
}

function addOwnRoutes(api: Api, context: Context): void {
  const { store } = context;
  const hasPassword = async (name: string) => Boolean((await findAccount(store, name))?.passwordHash);

  api.get(
    "/me",
    {
      config: { needs: "anyone" },
      schema: { summary: "Who you are, and what you may do", response: { 200: meSchema } },
    },
    async ({ viewer: { account, role, scopes } }) => ({
      name: account,
      role,
      scopes,
      hasPassword: await hasPassword(account),
      simulated: (await populationOf(store)) === "simulated",
    }),
  );

  api.put(
    "/me/password",
    {
      config: { needs: "session", action: "Changed their password" },
      schema: {
        summary: "Change your password, which ends your other sessions",
        body: z.object({
          current: z.string().max(200).default(""),
          password: z.string().min(SHORTEST_PASSWORD).max(200),
        }),
        response: done,
      },
    },
    async ({ viewer: { account }, body }, reply) => {
      if ((await hasPassword(account)) && !(await checkPassword(context, account, body.current)))
        throw new Refusal(403, "That is not your current password.");
      await setPassword(store, account, body.password);
      await startSession(context, reply, account);
      return reply.code(204).send();
    },
  );
}

function addTokenRoutes(api: Api, { store, clock }: Context): void {
  const tokensSeenBy = ({ role, account }: Viewer) =>
    listApiTokens(store, clock.utcMs(), role === "admin" ? undefined : account);

  api.get(
    "/tokens",
    {
      config: { needs: "session" },
      schema: { summary: "Your API tokens; for an admin, everyone's", response: { 200: z.array(tokenSchema) } },
    },
    ({ viewer }) => tokensSeenBy(viewer),
  );

  api.post(
    "/tokens",
    {
      config: { needs: "session", action: "Made a token" },
      schema: {
        summary: "Make an API token, which can do no more than you",
        body: z.object({
          label: nameSchema,
          scopes: z.array(z.enum(SCOPE_NAMES)).min(1, "choose at least one"),
          personId: z.string().nullish(),
          days: z.int().min(1).max(730).default(90),
        }),
        response: { 201: z.object({ token: z.string().describe("Shown only this once") }) },
      },
    },
    async ({ viewer, audited, body: { days, ...grant } }, reply) => {
      const beyond = grant.scopes.find((scope) => !viewer.scopes.includes(scope));
      if (beyond) throw new Refusal(403, `A ${viewer.role} may not have the scope ${beyond}.`);
      if (typeof grant.personId === "string") {
        if (!(await isInSight(store, viewer.sight, grant.personId))) throw new Refusal(404, NO_SUCH_PERSON);
        audited.people.push(grant.personId);
      }
      const token = await issueToken(
        store,
        { ...grant, purpose: "api", account: viewer.account, lifeMs: days * DAY_MS },
        clock.utcMs(),
      );
      return reply.code(201).send({ token });
    },
  );

  api.delete(
    "/tokens/:id",
    {
      config: { needs: "session", action: "Revoked a token" },
      schema: { summary: "Revoke an API token", params: z.object({ id: z.string() }), response: done },
    },
    async ({ viewer, params }, reply) => {
      if (!(await tokensSeenBy(viewer)).some(({ id }) => id === params.id))
        throw new Refusal(404, "There is no such token.");
      await revokeApiToken(store, params.id);
      return reply.code(204).send();
    },
  );
}

function addAdminRoutes(api: Api, { store }: Context): void {
  const config = { needs: "admin" } as const;
  /** Never one's own, so that there is always an admin left. */
  async function requireAnother(viewer: Viewer, name: string): Promise<void> {
    if (name === viewer.account) throw new Refusal(409, "Ask another admin to change your own account.");
    if (!(await findAccount(store, name))) throw new Refusal(404, "There is no such account.");
  }

  api.get("/accounts", { config, schema: { summary: "All accounts", response: { 200: z.array(accountSchema) } } }, () =>
    listAccounts(store),
  );

  api.post(
    "/accounts",
    {
      config,
      schema: {
        summary: "Make an account with a random password",
        body: z.object({ name: nameSchema, role: z.enum(ROLES) }),
        response: { 201: newPassword },
      },
    },
    async ({ audited, body: { name, role } }, reply) => {
      if (!(await addAccount(store, name, role))) throw new Refusal(409, "That name is taken. Choose another.");
      audited.action = `Made the account ${name} (${role})`;
      return reply.code(201).send({ password: await setPassword(store, name) });
    },
  );

  api.post(
    "/accounts/:name/password",
    {
      config,
      schema: {
        summary: "Give an account a new random password",
        params: accountParams,
        response: { 200: newPassword },
      },
    },
    async ({ viewer, audited, params: { name } }) => {
      await requireAnother(viewer, name);
      audited.action = `Reset the password of ${name}`;
      return { password: await setPassword(store, name) };
    },
  );

  api.put(
    "/accounts/:name/role",
    {
      config,
      schema: {
        summary: "Change an account's role",
        params: accountParams,
        body: z.object({ role: z.enum(ROLES) }),
        response: done,
      },
    },
    async ({ viewer, audited, params: { name }, body: { role } }, reply) => {
      await requireAnother(viewer, name);
      await setRole(store, name, role);
      audited.action = `Gave ${name} the role ${role}`;
      return reply.code(204).send();
    },
  );

  api.delete(
    "/accounts/:name",
    {
      config,
      schema: { summary: "Remove an account, with its sessions and tokens", params: accountParams, response: done },
    },
    async ({ viewer, audited, params: { name } }, reply) => {
      await requireAnother(viewer, name);
      await removeAccount(store, name);
      audited.action = `Removed the account ${name}`;
      return reply.code(204).send();
    },
  );

  api.get(
    "/audit",
    {
      config: { needs: "admin", action: "Saw the audit log" },
      schema: {
        summary: "Who saw or did what, newest first",
        querystring: pagingSchema.extend({ person: z.string().optional(), account: z.string().optional() }),
        response: { 200: z.array(auditEntrySchema) },
      },
    },
    ({ query }) => readAudit(store, query),
  );
}
