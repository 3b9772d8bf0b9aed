// Who is asking, whether they may, and the record that they did. Every route under /api passes through here.
import type { FastifyRequest } from "fastify";
import { type Role, SCOPES_OF, type Scope } from "../../shared/access.ts";
import { audit } from "../store/audit.ts";
import { hasPerson, isInSight, type Sight } from "../store/people.ts";
import { holderOf } from "../store/tokens.ts";
import { type Api, type Context, Refusal } from "./context.ts";
import { SESSION_COOKIE } from "./sign-in.ts";

export interface Viewer {
  account: string;
  role: Role;
  scopes: Scope[];
  sight: Sight;
  /** Null for someone who signed in. */
  tokenLabel: string | null;
}

/** No token can do what needs "session" or "admin". */
export type Need = Scope | "anyone" | "session" | "admin";

declare module "fastify" {
  interface FastifyContextConfig {
    needs?: Need;
    /** For the audit log. */
    action?: string;
  }
  interface FastifyRequest {
    viewer: Viewer;
    /** What the audit log will say. A route may add the people whom it showed, or word its own action. */
    audited: { action?: string; people: string[] };
  }
}

export const NO_SUCH_PERSON = "There is no such person, or they are not assigned to you.";

export function may({ role, scopes, tokenLabel }: Viewer, need: Need): boolean {
  if (need === "anyone") return true;
  if (need === "session" || need === "admin") return tokenLabel === null && (need === "session" || role === "admin");
  return scopes.includes(need);
}

export function addGuard(api: Api, { store, clock }: Context): void {
  async function identify({ headers, cookies }: FastifyRequest): Promise<Viewer | undefined> {
    const bearer = /^Bearer +(\S+)$/i.exec(headers.authorization ?? "")?.[1];
    const holder = await holderOf(
      store,
      bearer ? "api" : "session",
      bearer ?? cookies[SESSION_COOKIE] ?? "",
      clock.utcMs(),
    );
    if (!holder) return undefined;
    const { account, role, scopes, personId, label } = holder;
    return {
      account,
      role,
      scopes: scopes.filter((scope) => SCOPES_OF[role].includes(scope)),
      sight: { assignedTo: role === "clinician" ? account : undefined, onlyPersonId: personId ?? undefined },
      tokenLabel: bearer ? label : null,
    };
  }

  function record(
    { viewer: { account, tokenLabel }, method }: FastifyRequest,
    action: string,
    personId: string | null,
  ) {
    const via = tokenLabel === null ? "dashboard" : `token "${tokenLabel}"`;
    return audit(store, { atMs: clock.utcMs(), account, via, action, personId }, method === "GET" ? "look" : "deed");
  }

  api.addHook("onRoute", ({ config, url }) => {
    if (!config?.needs) throw new Error(`${url} does not say what it needs`);
  });

  api.addHook("onRequest", async (request, reply) => {
    reply.header("cache-control", "no-store");
    const viewer = await identify(request);
    if (!viewer) {
      reply.header("www-authenticate", "Bearer");
      throw new Refusal(401, "Sign in first, or send a token.");
    }
    const { needs = "anyone", action } = request.routeOptions.config;
    const { person } = request.params as { person?: string };
    request.viewer = viewer;
    request.audited = { action, people: person === undefined ? [] : [person] };
    const isAllowed = may(viewer, needs);
    if (isAllowed && (person === undefined || (await isInSight(store, viewer.sight, person)))) return;

    const known = person !== undefined && (await hasPerson(store, person)) ? person : null;
    if (!isAllowed || known) await record(request, `Was refused ${request.method} ${request.routeOptions.url}`, known);
    if (isAllowed) throw new Refusal(404, NO_SUCH_PERSON);
    throw new Refusal(
      403,
      viewer.tokenLabel === null
        ? `A ${viewer.role} may not do this.`
        : `This token may not do this; it needs "${needs}".`,
    );
  });

  // Before the answer leaves, so that nothing is shown that could not be logged.
  api.addHook("onSend", async (request, reply) => {
    if (reply.statusCode >= 400 || !request.audited?.action) return;
    const { action, people } = request.audited;
    for (const personId of people.length > 0 ? new Set(people) : [null]) await record(request, action, personId);
  });
}
