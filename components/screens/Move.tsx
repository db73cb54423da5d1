import type { ReactElement } from "react";
import type { Destination } from "../../src/config/server.ts";
import { save } from "../../src/hosts/tui/save.ts";
import { selectMoveIntroduction, selectMoveOptions } from "../../src/hosts/tui/selectors/move.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { useHome, useServer, useSurroundings } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { Gone } from "../parts/PagePanel.tsx";
import { DESTINATIONS } from "./AddForm.tsx";

export function MoveServer({ server: name }: RouteOf<"move">): ReactElement {
  const server = useServer(name);
  const home = useHome();
  const { targets } = useSurroundings().controller.manager;
  if (!server) return <Gone name={name} />;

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
