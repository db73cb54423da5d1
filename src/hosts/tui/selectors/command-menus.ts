import type { Option } from "../../../shared/dialog.ts";
import { COMMANDS, findOtherView, listViewCommands } from "../commands.ts";
import { type AppState, type Command, keyLabel } from "../context.ts";
import { selectToolList } from "./lists.ts";
import { VIEWS } from "./views.ts";

/** The option's value is the command's index in `COMMANDS`. */
function toCommandOption(command: Command, scene: AppState): Option {
  const { view, marks } = scene.ui;
  const actsOnMarks = command.marksView === view && marks.size > 0;

  return {
    value: String(COMMANDS.indexOf(command)),
    label: command.title,
    key: command.keys[0],
    unavailable: command.unavailable?.(scene),
    detail: actsOnMarks ? `for the ${marks.size} marked` : undefined,
  };
}

/** What can be done now to the selected server or tool. */
export function selectActionMenu(scene: AppState): { title: string; options: Option[] } {
  const { state, ui, server } = scene;
  const subject =
    ui.view === "tools" ? selectToolList(state, ui).selected?.tool.name : server?.name;
  const actions = listViewCommands(ui.view).filter(({ isAction }) => isAction);

  // A tool's own actions come first. Its server's are those that work in every view.
  if (ui.view === "tools") actions.sort((a, b) => Number(!a.views) - Number(!b.views));

  const options = actions
    .map((command) => toCommandOption(command, scene))
    .filter(({ unavailable }) => !unavailable);

  return { title: subject ?? "Actions", options };
}

/** Every command, with those of the current view first. */
export function selectAllCommands(scene: AppState): Option[] {
  const commands = new Set([...listViewCommands(scene.ui.view), ...COMMANDS]);

  return [...commands].map((command) => {
    const option = {
      ...toCommandOption(command, scene),
      key: command.keys.map(keyLabel).join(" "),
    };
    const otherView = findOtherView(command, scene.ui.view);
    if (!otherView) return option;

    // A server's command runs at once. Any other only opens its view, which is always possible.
    const unavailable = otherView === "servers" ? option.unavailable : undefined;

    return { ...option, unavailable, detail: `in ${VIEWS[otherView].title}` };
  });
}
