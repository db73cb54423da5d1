// A server may offer other tools to a client that can ask questions or show apps. A lock must cover every kind of client.
import type { ActiveServer } from "../../config/server.ts";
import type { Catalog } from "../../shared/catalog.ts";
import type { JsonObject } from "../../shared/json.ts";
import { fingerprintCatalog } from "../catalog/cache.ts";
import { USUAL_CAPABILITIES } from "../client-features/client-features.ts";
import type { TrialRunner } from "../interfaces.ts";

/** Starts the server as the least and as the most capable client. Those in between are tried only if the two differ. */
export async function listAllOffers(
  { connections, closing }: TrialRunner,
  server: ActiveServer,
): Promise<Catalog[]> {
  const scope = connections.createResolveScope(server);
  const list = (capabilities: JsonObject): Promise<Catalog> =>
    connections.runTrial(server.config, scope, closing, capabilities);

  const least = await list({});
  const most = await list(USUAL_CAPABILITIES.at(-1) ?? {});
  if (fingerprintCatalog(least) === fingerprintCatalog(most)) return [most];

  const catalogs = [most, least];
  for (const capabilities of USUAL_CAPABILITIES.slice(0, -1))
    catalogs.push(await list(capabilities));

  return catalogs;
}
