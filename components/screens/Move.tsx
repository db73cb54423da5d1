import type { ReactElement } from "react";
import { type Destination, locate } from "../../src/config/server.ts";
import { save } from "../../src/hosts/tui/save.ts";
import { whyNotMovable } from "../../src/hosts/tui/secrets.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { tildePath } from "../../src/shared/text.ts";
import { useHome, useServer, useSurroundings } from "../context.ts";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { Gone } from "../parts/PagePanel.tsx";
import { DESTINATIONS } from "./AddForm.tsx";

export function MoveServer({ server: name }: RouteOf<"move">): ReactElement {
  const [server, home] = [useServer(name), useHome()];
  const { targets } = useSurroundings().controller.manager;
  if (!server) return <Gone name={name} />;
  const options = DESTINATIONS.filter(
    ({ value }) => targets[value].path !== server.origin.source.path,
  );
  return (
    <MenuPanel
      title={`Move ${name} to`}
      body={[`It is in ${tildePath(locate(server.origin), home)}. Its secrets go to the store.`]}
      options={options.map((option) => ({
        ...option,
        unavailable: whyNotMovable(server, targets[option.value])?.[0],
      }))}
      enter="move"
      onPick={(context, { value }) =>
        save(context, (editor) => editor.move(name, targets[value as Destination]))
      }
    />
  );
}
