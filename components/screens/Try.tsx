import { type ReactElement, useEffect, useMemo } from "react";
import { getCommandKey } from "../../src/hosts/tui/commands.ts";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { PageControls } from "../../src/hosts/tui/controls.ts";
import { selectRunLines } from "../../src/hosts/tui/selectors/run.ts";
import {
  argumentFields,
  hasRestartedSinceCall,
  hasUnlistedArgument,
  jsonArgumentsField,
  selectCallWarning,
  selectLastArguments,
  selectServerSinceCall,
  selectToolRow,
} from "../../src/hosts/tui/selectors/try.ts";
import { restartFromScreen, setWatched } from "../../src/hosts/tui/servers.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import {
  copyCall,
  rememberArguments,
  rerunCall,
  setRepeats,
  tryTool,
} from "../../src/hosts/tui/try.ts";
import type { ToolRow } from "../../src/runtime/store/tools.ts";
import { type Field, type Values, validateField, valuesToJson } from "../../src/shared/form.ts";
import { isObject, type JsonObject, objectOr } from "../../src/shared/json.ts";
import { Failure } from "../../src/shared/problem.ts";
import { firstLine } from "../../src/shared/text.ts";
import { useAppEnvironment, useHome, useOpenScreen, useSelector, useServer } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { ConsentPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel, PagePanel } from "../parts/PagePanel.tsx";

const useToolRow = (server: string, tool: string): ToolRow | undefined =>
  useSelector((scene) => selectToolRow(scene, server, tool));

/** Leaves out each field that doesn't hold a valid value yet. */
function readValidFields(fields: Field[], values: Values): JsonObject {
  const valid = fields.filter((field) => !validateField(field, values[field.name] ?? ""));

  return valuesToJson(valid, values);
}

/** A form made from the tool's schema, filled with the arguments of its last try. */
export function TryForm(route: ScreenRoute<"try">): ReactElement {
  const { server, tool } = route;
  const row = useToolRow(server, tool);
  const lastArgs = useSelector((scene) => selectLastArguments(scene, server, tool));

  const asJson = route.asJson ?? (row !== undefined && hasUnlistedArgument(row.tool, lastArgs));
  const fields = useMemo(() => {
    if (!row) return [];

    return asJson ? [jsonArgumentsField(row.tool, lastArgs)] : argumentFields(row.tool, lastArgs);
  }, [row, lastArgs, asJson]);

  if (!row) return <MissingPanel name={`${server}/${tool}`} />;

  const readArguments = (values: Values): unknown => {
    const typed = readValidFields(fields, values);

    return asJson ? (typed.json ?? lastArgs) : typed;
  };

  const onSubmit = (context: CommandContext, values: Values): Promise<void> => {
    const args = readArguments(values);
    if (!isObject(args))
      throw new Failure("The arguments must be a JSON object", 'Write them as {"name": "value"}.');

    return tryTool(context, server, tool, args);
  };

  const switchForm = (context: CommandContext, values: Values): void => {
    rememberArguments(context, server, tool, objectOr(readArguments(values)));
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

export function CallConsent({ server, tool, args }: ScreenRoute<"confirm-call">): ReactElement {
  const row = useToolRow(server, tool);
  const owner = useServer(server);
  const home = useHome();
  if (!row) return <MissingPanel name={`${server}/${tool}`} />;

  return (
    <ConsentPanel
      title={`Run ${tool}?`}
      body={selectCallWarning(owner, row, args, home)}
      yes="Run it"
    />
  );
}

/** The result of a call that the user made by hand, with keys for someone who is writing its server. */
export function TryResult(route: ScreenRoute<"result">): ReactElement {
  const { server, tool, run, repeats } = route;
  const { controller } = useAppEnvironment();
  const open = useOpenScreen();

  const status = useSelector((scene) => selectServerSinceCall(scene, route));
  const isWatched = useSelector(({ state }) => state.watched.has(server));
  const hasRestarted = useSelector((scene) => hasRestartedSinceCall(scene, route));
  const body = useMemo(() => [...status, ...selectRunLines(run)], [status, run]);

  const rerun = (context: CommandContext): unknown => rerunCall(context, route);
  const shouldRerun = repeats && hasRestarted && run.kind === "ended";

  useEffect(() => {
    if (shouldRerun) void controller.run({ run: rerun }, open);
  }, [shouldRerun]);

  const rerunsOnSave = isWatched && repeats;
  const keys: PageControls["keys"] = {
    ".": { label: "again", run: rerun },
    t: {
      label: "args",
      run(context) {
        context.screen?.close();
        context.open({ kind: "try", server, tool });
      },
    },
    [getCommandKey("reconnect")]: {
      label: "restart",
      run: (context) => restartFromScreen(context, server),
    },
    [getCommandKey("watch")]: {
      label: rerunsOnSave ? "unwatch" : "watch",
      async run(context) {
        await setWatched(context, server, !rerunsOnSave);
        setRepeats(context, !rerunsOnSave);
      },
    },
    a: {
      label: repeats ? "no auto-run" : "auto-run",
      run: (context) => setRepeats(context, !repeats),
    },
    c: { label: "copy call", run: (context) => copyCall(context, route) },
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
