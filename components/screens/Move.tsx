import type { ReactElement } from "react";
import type { Destination } from "../../src/config/server.ts";
import { save } from "../../src/hosts/tui/save.ts";
import { selectMoveIntroduction, selectMoveOptions } from "../../src/hosts/tui/selectors/move.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { useAppEnvironment, useHome, useServer } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel } from "../parts/PagePanel.tsx";
import { DESTINATIONS } from "./AddForm.tsx";

export function MoveServer({ server: name }: ScreenRoute<"move">): ReactElement {
  const server = useServer(name);
  const home = useHome();
  const { targets } = useAppEnvironment().controller.manager;
  if (!server) return <MissingPanel name={name} />;

  return (
    <MenuPanel
      title={`Move ${name} to`}
      body={[selectMoveIntroduction(server, home)]}
      options={selectMoveOptions(server, DESTINATIONS, targets)}
      enter="move"
      onPick={(context, { value }) =>
        save(context, (editor) => editor.move(name, targets[value as Destination]))
      }
    />
  );
}
