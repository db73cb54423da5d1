import { type ReactElement, useMemo } from "react";
import type { PageControls } from "../../src/hosts/tui/controls.ts";
import { save } from "../../src/hosts/tui/save.ts";
import { diffLines } from "../../src/hosts/tui/selectors/line-parts.ts";
import { selectLogRows } from "../../src/hosts/tui/selectors/log-rows.ts";
import { selectExchangeLines } from "../../src/hosts/tui/selectors/logs.ts";
import { selectServerPage } from "../../src/hosts/tui/selectors/server-details.ts";
import { selectToolPage } from "../../src/hosts/tui/selectors/tool-details.ts";
import { restartRunning } from "../../src/hosts/tui/servers.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import { plain } from "../../src/shared/text.ts";
import { useHome, useScene } from "../context.ts";
import { Consent } from "../parts/MenuPanel.tsx";
import { Gone, PagePanel } from "../parts/PagePanel.tsx";

const MOST_SCHEMA_LINES = 5000;

export function ServerDetails({ server }: RouteOf<"details">): ReactElement {
  const home = useHome();
  const page = useScene((scene) => selectServerPage(scene, server, home));
  if (!page) return <Gone name={server} />;

  const keys: PageControls["keys"] = {
    [keyFor("reconnect")]: {
      label: "reconnect",
      run: (context) => restartRunning(context, server),
    },
    [keyFor("versions")]: {
      label: "versions",
      run: ({ open }) => open({ kind: "versions", server }),
    },
  };

  return <PagePanel {...page} keys={keys} />;
}

export function ToolDetails(route: RouteOf<"tool">): ReactElement {
  const home = useHome();
  const details = useScene((scene) => selectToolPage(scene, route, home));
  const page = useMemo(() => {
    if (!details) return undefined;

    const schema = JSON.stringify(details.schema ?? {}, null, 2);

    return { copy: schema, body: [...details.lines, "", ...schema.split("\n", MOST_SCHEMA_LINES)] };
  }, [details]);
  const title = `${route.server}/${route.tool}`;

  return page ? <PagePanel title={title} {...page} /> : <Gone name={title} />;
}

export function LogLineDetails({ server, channel, id }: RouteOf<"log-line">): ReactElement {
  const row = useScene(({ state }) =>
    selectLogRows(state, server, channel).find((line) => line.id === id),
  );

  if (!row)
    return (
      <PagePanel
        title={channel}
        body={["The line has been dropped, to make room for newer ones."]}
      />
    );
  if (channel !== "protocol")
    return <PagePanel title={channel} body={[row.text]} copy={row.text} />;

  const body = selectExchangeLines(row);

  return <PagePanel title={`${server} · protocol`} body={body} copy={body.map(plain).join("\n")} />;
}

export function ChangeDetails({ id }: RouteOf<"change">): ReactElement {
  const change = useScene(({ state }) => state.changes.find((past) => past.id === id));
  if (!change) return <Gone name="That change" />;

  return (
    <Consent
      title={change.summary}
      body={[change.path, ...diffLines(change.diff)]}
      no="Back"
      yes={change.undone ? "Redo this change" : "Undo this change"}
      onYes={(context) => save(context, (editor) => editor.reverse({ id }))}
    />
  );
}
