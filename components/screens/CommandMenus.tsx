import type { ReactElement } from "react";
import { type Command, type Context, keyLabel, type Scene } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { toolList } from "../../src/hosts/tui/store/lists.ts";
import { VIEWS } from "../../src/hosts/tui/store/views.ts";
import { COMMANDS, commandsIn, otherViewOf, runCommand } from "../../src/hosts/tui/table.ts";
import type { Option } from "../../src/shared/dialog.ts";
import { useScene } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";

const optionFor = (command: Command, scene: Scene): Option => ({
  value: String(COMMANDS.indexOf(command)),
  label: command.title,
  key: command.keys[0],
  unavailable: command.unavailable?.(scene),
  detail:
    command.marksIn === scene.ui.view && scene.ui.marks.size > 0
      ? `for the ${scene.ui.marks.size} marked`
      : undefined,
});

function onPick(context: Context, { value }: Picked): unknown {
  const command = COMMANDS[Number(value)];
  return command && runCommand(context, command);
}

/** What can be done to the selected server or tool. */
export function Actions(): ReactElement {
  const { title, options } = useScene((scene) => {
    const { state, ui, server } = scene;
    const subject = ui.view === "tools" ? toolList(state, ui).selected?.tool.name : server?.name;
    const all = commandsIn(ui.view)
      .filter(({ isAction }) => isAction)
      // What is done to a tool comes before what is done to its server.
      .toSorted((a, b) => (ui.view === "tools" ? Number(!a.views) - Number(!b.views) : 0))
      .map((command) => optionFor(command, scene));
    return {
      title: subject ?? "Actions",
      options: all.filter(({ unavailable }) => !unavailable),
    };
  });
  return <MenuPanel title={title} options={options} enter="run" onPick={onPick} />;
}

/** Every command, with this view's first. */
export function KeySearch(): ReactElement {
  const options = useScene((scene) => {
    const here = commandsIn(scene.ui.view);
    return [...new Set([...here, ...COMMANDS])].map((command): Option => {
      const view = otherViewOf(command, scene.ui.view);
      const option = { ...optionFor(command, scene), key: command.keys.map(keyLabel).join(" ") };
      if (!view) return option;
      return {
        ...option,
        unavailable: view === "servers" ? option.unavailable : undefined,
        detail: `in ${VIEWS[view].title}`,
      };
    });
  });
  return <MenuPanel title="Keys" options={options} searchable enter="run" onPick={onPick} />;
}
