// What the user can do with a change that waits for a review.
import type { ChangeSet } from "../../changes/change-set.ts";
import { getReviewedTool, type ReviewItem } from "../../config/review/items.ts";
import { canAcceptAlone, planAccept } from "../../features/review/accept.ts";
import { createItemDiff, summarizeItem } from "../../features/review/describe.ts";
import type { Option } from "../../shared/dialog.ts";
import { type Line, plural, withTone } from "../../shared/text.ts";
import type { Editor } from "../editor.ts";
import type { CommandContext } from "./context.ts";
import { save } from "./save.ts";
import { diffLines } from "./selectors/line-parts.ts";
import type { ScreenRoute } from "./store/routes.ts";

type ItemRoute = ScreenRoute<"review-item">;

export function listReviewOptions(items: ReviewItem[]): Option[] {
  const each = items.map((item, index) => ({ value: String(index), label: summarizeItem(item) }));

  return items.length > 1
    ? [...each, { value: "all", label: `Read all ${items.length} together` }]
    : each;
}

export const previewItem = (item: ReviewItem | undefined): Line[] =>
  diffLines(item ? createItemDiff(item) : []);

const listChosen = ({ shown, index }: ItemRoute): ReviewItem[] =>
  index === "all" ? shown : shown.slice(index, index + 1);

export function describeChosen(route: ItemRoute): Line[] {
  return listChosen(route).flatMap((item) => [
    [withTone("bold", `${summarizeItem(item)}.`)],
    ...previewItem(item),
    "",
  ]);
}

export function listDecisions(route: ItemRoute): Option[] {
  const chosen = listChosen(route);
  const [item] = chosen;
  const later = { value: "later", label: "Decide later" };
  if (!item || chosen.length > 1)
    return [later, { value: "accept", label: `Accept ${plural(chosen.length, "change")}` }];

  const unavailable = canAcceptAlone(item, route.shown)
    ? undefined
    : "Decide for the tools first, or read all together";
  const forTool = [
    { value: "ask", label: "Ask before it runs" },
    { value: "hide", label: "Hide it" },
  ];

  return [
    later,
    { value: "accept", label: "Accept it", unavailable },
    ...(getReviewedTool(item) ? forTool : []),
  ];
}

/** A rule against a project's change is the user's own, so it stays out of the files that their team shares. */
async function planDecision(
  { manager }: CommandContext,
  editor: Editor,
  route: ItemRoute,
  decision: string,
): Promise<ChangeSet> {
  const chosen = listChosen(route);
  const [item] = chosen;
  const server = manager.server(route.server);
  const accept = planAccept(manager.places, server, route.shown, chosen);
  const tool = item && getReviewedTool(item);
  if (decision === "accept" || !tool) return accept;

  const isShared = item.cause === "project" || server.origin.source.project !== undefined;
  const options = isShared ? { to: manager.targets.private } : {};

  if (decision === "ask")
    return [...(await editor.setAsking(server.name, [tool], true, options)), ...accept];

  // A hidden tool needs no review. If it is exposed again, it waits again.
  return editor.setToolExposure(server.name, [tool], "hidden", options);
}

export async function decide(
  context: CommandContext,
  route: ItemRoute,
  decision: string,
): Promise<void> {
  if (decision === "later") return;

  await save(context, (editor) => planDecision(context, editor, route, decision));

  if (!context.manager.server(route.server).review) context.closeAll("review");
}
