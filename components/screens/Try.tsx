import { type ReactElement, useEffect, useMemo } from "react";
import { argumentLines } from "../../src/config/describe.ts";
import { problemIn } from "../../src/config/state.ts";
import type { Context, Scene, ScreenHandle } from "../../src/hosts/tui/context.ts";
import type { PageControls } from "../../src/hosts/tui/controls.ts";
import { restartRunning, setWatched } from "../../src/hosts/tui/servers.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import { argumentFields, callLine, remember, runCall, tryTool } from "../../src/hosts/tui/try.ts";
import { describeReason } from "../../src/policy/reason.ts";
import { type ToolRow, toolKey, toolRow } from "../../src/runtime/store/tools.ts";
import { maskPasswords } from "../../src/secrets/passwords.ts";
import { effectOf } from "../../src/shared/catalog.ts";
import { type Field, fieldError, type Values, valuesToJson } from "../../src/shared/form.ts";
import { isObject, objectOr } from "../../src/shared/json.ts";
import { describeProblem, Failure } from "../../src/shared/problem.ts";
import { firstLine, type Line, tildePath, toned } from "../../src/shared/text.ts";
import { useHome, useOpenScreen, useScene, useSurroundings } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { Consent } from "../parts/MenuPanel.tsx";
import { Gone, PagePanel } from "../parts/PagePanel.tsx";
import { runLines } from "./run-lines.ts";

const useTool = (server: string, tool: string): ToolRow | undefined =>
  useScene(({ state }) => toolRow(state, server, tool));

/** A form made of the tool's schema, which starts from its last arguments. */
export function TryForm(route: RouteOf<"try">): ReactElement {
  const { server, tool } = route;
  const row = useTool(server, tool);
  const last = useScene(({ ui }) => ui.tried.get(toolKey(server, { name: tool })));
  // The form would drop an argument that the schema doesn't list.
  const listed = row ? argumentFields(row.tool, undefined).map(({ name }) => name) : [];
  const asJson = route.asJson ?? Object.keys(last ?? {}).some((name) => !listed.includes(name));
  const fields = useMemo((): Field[] => {
    if (!asJson) return row ? argumentFields(row.tool, last) : [];
    return [
      {
        name: "json",
        label: "Arguments",
        kind: "json",
        required: true,
        initial: JSON.stringify(last ?? {}),
        bounds: row?.tool.inputSchema ?? {},
      },
    ];
  }, [row, last, asJson]);
  if (!row) return <Gone name={`${server}/${tool}`} />;

  /** Leaves out what isn't a value yet. */
  const argumentsIn = (values: Values): unknown => {
    const typed = valuesToJson(
      fields.filter((field) => !fieldError(field, values[field.name] ?? "")),
      values,
    );
    return asJson ? (typed.json ?? last) : typed;
  };
  const onSubmit = (context: Context, values: Values): Promise<void> => {
    const args = argumentsIn(values);
    if (!isObject(args))
      throw new Failure("The arguments must be a JSON object", 'Write them as {"name": "value"}.');
    return tryTool(context, server, tool, args);
  };
  const switchForm = (context: Context, values: Values): void => {
    remember(context, server, tool, objectOr(argumentsIn(values)));
    context.screen?.close();
    context.open({ ...route, asJson: !asJson });
  };
  return (
    <FormPanel
      title={`Try ${server}/${tool}`}
      body={[
        firstLine(row.tool.description),
        ...(fields.length > 0 ? [] : ["It takes no arguments."]),
      ]}
      fields={fields}
      enter="run"
      keys={{ "ctrl+r": { label: asJson ? "form" : "raw JSON", run: switchForm } }}
      onSubmit={onSubmit}
    />
  );
}

export function CallConsent({ server, tool, args }: RouteOf<"confirm-call">): ReactElement {
  const [row, home] = [useTool(server, tool), useHome()];
  if (!row) return <Gone name={`${server}/${tool}`} />;
  const effect = effectOf(row.tool);
  const says =
    effect === "unlabelled" ? "doesn't say what this tool changes" : `marks this tool "${effect}"`;
  const restriction = row.access === "ask" ? "It asks first" : "It is hidden from the model";
  const warnings = [
    ...(effect === "read-only" ? [] : [`The server ${says}.`]),
    ...(row.access === "allow"
      ? []
      : [`${restriction} (${tildePath(describeReason(row.because), home)}).`]),
    "It runs for real.",
  ];
  return (
    <Consent
      title={`Run ${tool}?`}
      body={[warnings.join(" "), "", ...argumentLines(maskPasswords(args, row.tool.inputSchema))]}
      yes="Run it"
    />
  );
}

/** What has become of the server since the call, so that a restart that fails is seen. */
function serverLines({ state }: Scene, { server: name, repeats }: RouteOf<"result">): Line[] {
  const server = state.servers.get(name);
  const problem = server && problemIn(server.state);
  // The last line of stderr that names a place in a file.
  const stderr = (state.logs.get(name)?.stderr ?? [])
    .filter(({ text }) => /\.\w+(?::|", line )\d+/.test(text) && !text.includes("node:"))
    .slice(-1)
    .map(({ text }): Line => [toned("dim", text.trim())]);
  const loop = [
    state.watched.has(name) && "restarts when its code changes",
    repeats && "runs this again after each restart",
  ].filter(Boolean);
  return [
    ...(loop.length > 0 ? [[toned("accent", `${name} ${loop.join(", and ")}`)]] : []),
    ...(problem
      ? [
          [toned("bad", `${name}: ${describeProblem(problem)}`)],
          ...stderr,
          "",
          [toned("dim", "The last call:")],
        ]
      : []),
    ...(server?.state.kind === "connecting" ? [[toned("dim", `${name} is starting…`)]] : []),
  ];
}

/** A call that was made by hand, and the loop for someone who is writing its server. */
export function TryResult(route: RouteOf<"result">): ReactElement {
  const { server, tool, args, run, repeats, attempt } = route;
  const { controller } = useSurroundings();
  const open = useOpenScreen();
  const status = useScene((scene) => serverLines(scene, route));
  const isWatched = useScene(({ state }) => state.watched.has(server));
  const body = useMemo(() => [...status, ...runLines(run)], [status, run]);
  const own = ({ screen }: Context): ScreenHandle<RouteOf<"result">> =>
    screen as ScreenHandle<RouteOf<"result">>;
  const again = (context: Context): unknown =>
    run.kind === "ended" && runCall(context, own(context), route);

  const isRestarted = useScene(({ state }) => {
    const now = state.servers.get(server);
    return now?.state.kind === "connected" && now.attempt !== attempt;
  });
  const isDue = repeats && isRestarted && run.kind === "ended";
  useEffect(() => void (isDue && controller.run({ run: again }, open)), [isDue]);

  const keys: PageControls["keys"] = {
    ".": { label: "again", run: again },
    t: {
      label: "arguments",
      run(context) {
        context.screen?.close();
        context.open({ kind: "try", server, tool });
      },
    },
    [keyFor("reconnect")]: { label: "restart", run: (context) => restartRunning(context, server) },
    [keyFor("watch")]: {
      label: isWatched && repeats ? "unwatch" : "watch",
      async run(context) {
        await setWatched(context, server, !(isWatched && repeats));
        own(context).update({ repeats: !(isWatched && repeats) });
      },
    },
    a: {
      label: repeats ? "no auto" : "auto",
      run: (context) => own(context).update({ repeats: !repeats }),
    },
    c: {
      label: "copy call",
      run({ manager, terminal, say }) {
        const schema = toolRow(manager.store.getState(), server, tool)?.tool.inputSchema;

        terminal.copy(callLine(server, tool, maskPasswords(args, schema)));
        say("Copied the call, for a shell");
      },
    },
  };
  return (
    <PagePanel
      title={`Try ${server}/${tool}`}
      body={body}
      copy={run.kind === "ended" ? run.text : undefined}
      keys={keys}
    />
  );
}
