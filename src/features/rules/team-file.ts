import { readActionsHere } from "../../changes/history/actions-here.ts";
import type { Source } from "../../config/server.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import type { Ask } from "../../shared/dialog.ts";
import { abbreviateHome } from "../../shared/text.ts";
import type { EditOptions } from "./targets.ts";

/** The file among these that a whole team shares, if this would be our first edit to it. */
export function findFirstTeamEdit(context: ConfigContext, sources: Source[]): Source | undefined {
  const teamFile = sources.find(({ isTeamFile }) => isTeamFile);
  if (!teamFile) return undefined;

  const editedPaths = readActionsHere(context).flatMap(({ files }) =>
    files.map(({ path }) => path),
  );

  return editedPaths.includes(teamFile.path) ? undefined : teamFile;
}

/**
 * Before our first edit to a file that a whole team shares, offers a project override instead.
 * `sources` are the files that the edit would go to. Returns undefined when the user cancels.
 */
export async function chooseTeamFileOrOverride(
  context: ConfigContext,
  sources: Source[],
  ask: Ask | undefined,
): Promise<Pick<EditOptions, "to"> | undefined> {
  const teamFile = findFirstTeamEdit(context, sources);
  if (!teamFile || !ask) return {};

  const { targets, places } = context;
  const answer = await ask({
    kind: "menu",
    title: `Change ${teamFile.label} for the whole team?`,
    body: [
      `${abbreviateHome(teamFile.path, places.home)} is usually committed, and other clients read it too.`,
    ],
    options: [
      {
        value: "override",
        label: "Leave it, and save the change separately",
        detail: "in .pi/mcp.json",
      },
      { value: "shared", label: `Edit ${teamFile.label}` },
    ],
  });
  if (!answer) return undefined;

  return answer.value === "override" ? { to: targets.project } : {};
}
