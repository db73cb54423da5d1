import { type ReactElement, useMemo } from "react";
import { STATE_LOOKS } from "../../src/config/state.ts";
import type { Context } from "../../src/hosts/tui/context.ts";
import { save } from "../../src/hosts/tui/save.ts";
import { restartRunning } from "../../src/hosts/tui/servers.ts";
import { logRows } from "../../src/hosts/tui/store/lists.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import type { LogLine } from "../../src/runtime/store/store.ts";
import { toolRow } from "../../src/runtime/store/tools.ts";
import { parseJson } from "../../src/shared/json.ts";
import { clock, formatDuration, type Line, plain, toned } from "../../src/shared/text.ts";
import { useHome, useScene } from "../context.ts";
import { Consent } from "../parts/MenuPanel.tsx";
import { Gone, PagePanel } from "../parts/PagePanel.tsx";
import { diffLines, serverDetails, toolDetails } from "../views/details.ts";

export function ServerDetails({ server: name }: RouteOf<"details">): ReactElement {
  const home = useHome();
  const page = useScene((scene) => {
    const server = scene.state.servers.get(name);
    return (
      server && {
        title: `${name} · ${STATE_LOOKS[server.state.kind].word}`,
        body: serverDetails(server, scene, home),
      }
    );
  });
  const restart = { label: "reconnect", run: (context: Context) => restartRunning(context, name) };
  const versions = {
    label: "versions",
    run: ({ open }: Context) => open({ kind: "versions", server: name }),
  };
  return page ? (
    <PagePanel
      {...page}
      keys={{ [keyFor("reconnect")]: restart, [keyFor("versions")]: versions }}
    />
  ) : (
    <Gone name={name} />
  );
}

export function ToolDetails({ server, tool }: RouteOf<"tool">): ReactElement {
  const home = useHome();
  const shown = useScene(({ state }) => {
    const row = toolRow(state, server, tool);
    return row && { lines: toolDetails(row, state, home), schema: row.tool.inputSchema };
  });
  const page = useMemo(() => {
    const copy = JSON.stringify(shown?.schema ?? {}, null, 2);
    return shown && { copy, body: [...shown.lines, "", ...copy.split("\n", 5000)] };
  }, [shown]);
  return page ? (
    <PagePanel title={`${server}/${tool}`} {...page} />
  ) : (
    <Gone name={`${server}/${tool}`} />
  );
}

/** A protocol message is an arrow and its JSON. One that was cut short stays on its line. */
function formatted(heading: string, { at, text }: LogLine): Line[] {
  const json = parseJson(text.slice(2));
  return [
    [toned("bold", `${text.slice(0, 2)}${heading}`), toned("dim", `  ${clock(at)}`)],
    ...(json ? JSON.stringify(json, null, 2) : text.slice(2)).split("\n"),
  ];
}

export function LogLineDetails({ server, channel, id }: RouteOf<"log-line">): ReactElement {
  const row = useScene(({ state }) =>
    logRows(state, server, channel).find((each) => each.id === id),
  );
  if (!row)
    return (
      <PagePanel
        title={channel}
        body={["The line has been dropped, to make room for newer ones."]}
      />
    );
  const { text, at, exchange, answer } = row;
  if (channel !== "protocol") return <PagePanel title={channel} body={[text]} copy={text} />;
  const awaited = exchange?.part === "request" ? ["", [toned("dim", "No answer yet.")]] : [];
  const body = [
    ...formatted(exchange?.part ?? "notification", row),
    ...(answer
      ? [
          "",
          ...formatted(`${answer.exchange?.part}, after ${formatDuration(answer.at - at)}`, answer),
        ]
      : awaited),
  ];
  return <PagePanel title={`${server} · protocol`} body={body} copy={body.map(plain).join("\n")} />;
}

export function ChangeDetails({ id }: RouteOf<"change">): ReactElement {
  const change = useScene(({ state }) => state.changes.find((each) => each.id === id));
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
