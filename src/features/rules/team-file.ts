import { readActionsHere } from "../../changes/history/actions-here.ts";
import type { Source } from "../../config/server.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { Ask } from "../../shared/dialog.ts";
import { abbreviateHome } from "../../shared/text.ts";
import type { EditOptions } from "./targets.ts";

/** The file among these that a whole team shares, if this would be our first edit to it. */
export function findFirstTeamEdit(manager: ConfigContext, sources: Source[]): Source | undefined {
  const shared = sources.find(({ isTeamFile }) => isTeamFile);
  if (!shared) return undefined;

  const edited = readActionsHere(manager).flatMap(({ files }) => files.map(({ path }) => path));

  return edited.includes(shared.path) ? undefined : shared;
}

/**
 * Before our first edit to a file that a whole team shares, offers this project's override instead. `sources` are the
 * files that the edit would go to. Undefined when the user backs out.
 */
export async function chooseTarget(
  manager: ConfigContext,
  sources: Source[],
  ask: Ask | undefined,
): Promise<Pick<EditOptions, "to"> | undefined> {
  const shared = findFirstTeamEdit(manager, sources);
  if (!shared || !ask) return {};
  const { targets, places } = manager;
  const answer = await ask({
    kind: "menu",
    title: `Change ${shared.label} for the whole team?`,
    body: [
      `${abbreviateHome(shared.path, places.home)} is usually committed, and other clients read it too.`,
    ],
    options: [
      { value: "override", label: "Save a project override", detail: "in .pi/mcp.json" },
      { value: "shared", label: `Edit ${shared.label}` },
    ],
  });
  if (!answer) return undefined;
  return answer.value === "override" ? { to: targets.project } : {};
}
