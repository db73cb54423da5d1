import { preview } from "../../changes/preview.ts";
import { listPoliciesElsewhere } from "../../config/other-projects.ts";
import { isActive } from "../../config/server.ts";
import { compareToolVersions, type ToolChanges } from "../../runtime/catalog/tool-changes.ts";
import type { ConfigContext, TrialRunner } from "../../runtime/interfaces.ts";
import { Failure, toProblem } from "../../shared/problem.ts";
import {
  buildNewEntry,
  planVersionChange,
  reloadUnchangedServer,
  type VersionChange,
} from "./version-change.ts";

/** There is nothing to compare with until the old version has listed its tools. */
async function loadOldTools(
  context: ConfigContext,
  change: VersionChange,
  signal: AbortSignal,
): Promise<void> {
  const server = reloadUnchangedServer(context, change);
  if (server.catalog || !isActive(server)) return;

  // The old version may be broken, which is a good reason to update.
  await context.refresh(server.name, signal).catch(() => {});
}

function explainFailedStart(name: string, error: unknown): Failure {
  const { summary, cause } = toProblem(error);

  return new Failure(
    "The new version did not connect",
    `Nothing was saved, and ${name} is as it was.`,
    { cause: cause ? `${summary}: ${cause}` : summary },
  );
}

/** Starts the new version once, and compares its tools with the old one's. Saves nothing. */
export async function tryNewVersion(
  context: ConfigContext & TrialRunner,
  change: VersionChange,
  stop: AbortSignal | undefined,
): Promise<ToolChanges> {
  const signal = stop ? AbortSignal.any([stop, context.closing]) : context.closing;

  await loadOldTools(context, change, signal);

  const server = reloadUnchangedServer(context, change);
  const config = preview(context, planVersionChange(context, change)).loadConfig();
  const updated = config.servers.find(({ name }) => name === server.name);
  if (!updated?.config)
    throw new Failure("The new version's entry is invalid", "Nothing was saved.", {
      cause: updated?.problem?.summary,
    });

  signal.throwIfAborted();

  const scope = context.connections.createResolveScope(updated, buildNewEntry(change, server).keys);
  const catalog = await context.connections
    .runTrial(updated.config, scope, signal)
    .catch((error) => {
      signal.throwIfAborted();
      throw explainFailedStart(server.name, error);
    });

  return compareToolVersions(
    server.name,
    updated.config,
    server.listed,
    catalog,
    listPoliciesElsewhere(context.places, server),
  );
}
