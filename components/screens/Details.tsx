import { type ReactElement, useMemo } from "react";
import { getCommandKey } from "../../src/hosts/tui/commands.ts";
import type { PageControls } from "../../src/hosts/tui/controls.ts";
import { save } from "../../src/hosts/tui/save.ts";
import { diffLines } from "../../src/hosts/tui/selectors/line-parts.ts";
import { selectLogRows } from "../../src/hosts/tui/selectors/log-rows.ts";
import { selectExchangeLines } from "../../src/hosts/tui/selectors/logs.ts";
import { selectServerPage } from "../../src/hosts/tui/selectors/server-details.ts";
import { selectToolPage } from "../../src/hosts/tui/selectors/tool-details.ts";
import { restartFromScreen } from "../../src/hosts/tui/servers.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import { toPlainText } from "../../src/shared/text.ts";
import { useHome, useSelector } from "../context.ts";
import { ConsentPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel, PagePanel } from "../parts/PagePanel.tsx";

const MOST_SCHEMA_LINES = 5000;

export function ServerDetails({ server }: ScreenRoute<"details">): ReactElement {
  const home = useHome();
  const page = useSelector((scene) => selectServerPage(scene, server, home));
  if (!page) return <MissingPanel name={server} />;

  const keys: PageControls["keys"] = {
    [getCommandKey("reconnect")]: {
      label: "reconnect",
      run: (context) => restartFromScreen(context, server),
    },
    [getCommandKey("versions")]: {
      label: "versions",
      run: ({ open }) => open({ kind: "versions", server }),
    },
  };

  return <PagePanel {...page} keys={keys} />;
}

export function ToolDetails(route: ScreenRoute<"tool">): ReactElement {
  const home = useHome();
  const details = useSelector((scene) => selectToolPage(scene, route, home));
  const page = useMemo(() => {
    if (!details) return undefined;

    const schema = JSON.stringify(details.schema ?? {}, null, 2);

    return { copy: schema, body: [...details.lines, "", ...schema.split("\n", MOST_SCHEMA_LINES)] };
  }, [details]);
  const title = `${route.server}/${route.tool}`;

  return page ? <PagePanel title={title} {...page} /> : <MissingPanel name={title} />;
}

export function LogLineDetails({ server, channel, id }: ScreenRoute<"log-line">): ReactElement {
  const row = useSelector(({ state }) =>
    selectLogRows(state, server, channel).find((line) => line.id === id),
  );
  const body = useMemo(
    () => (row && channel === "protocol" ? selectExchangeLines(row) : []),
    [row?.id, row?.answer?.id, channel],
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

  return (
    <PagePanel title={`${server} · protocol`} body={body} copy={body.map(toPlainText).join("\n")} />
  );
}

export function ChangeDetails({ id }: ScreenRoute<"change">): ReactElement {
  const change = useSelector(({ state }) => state.changes.find((past) => past.id === id));
  if (!change) return <MissingPanel name="That change" />;

  return (
    <ConsentPanel
      title={change.summary}
      body={[change.path, ...diffLines(change.diff)]}
      no="Back"
      yes={change.undone ? "Redo this change" : "Undo this change"}
      onYes={(context) => save(context, (editor) => editor.reverse({ id }))}
    />
  );
}
