import type { ReactElement } from "react";
import { COMMANDS, runCommand } from "../../src/hosts/tui/commands.ts";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import {
  selectActionMenu,
  selectAllCommands,
} from "../../src/hosts/tui/selectors/command-menus.ts";
import { useSelector } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";

function runPickedCommand(context: CommandContext, { value }: Picked): unknown {
  const command = COMMANDS[Number(value)];

  return command ? runCommand(context, command) : undefined;
}

/** What can be done to the selected server or tool. */
export function Actions(): ReactElement {
  const { title, options } = useSelector(selectActionMenu);

  return <MenuPanel title={title} options={options} enter="run" onPick={runPickedCommand} />;
}

export function KeySearch(): ReactElement {
  const options = useSelector(selectAllCommands);

  return (
    <MenuPanel title="Keys" options={options} searchable enter="run" onPick={runPickedCommand} />
  );
}
