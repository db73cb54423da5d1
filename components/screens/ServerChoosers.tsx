import { type ReactElement, useMemo } from "react";
import type { Server } from "../../src/config/server.ts";
import { type AskingChoice, setAsking } from "../../src/hosts/tui/asking.ts";
import { getCommandKey } from "../../src/hosts/tui/commands.ts";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { removeServer } from "../../src/hosts/tui/remove.ts";
import { save, saveServerEdits, skipHiddenItems } from "../../src/hosts/tui/save.ts";
import {
  describeRemoval,
  hasAllowList,
  selectAskingMenu,
  selectCurrentExposure,
  selectExposureOptions,
} from "../../src/hosts/tui/selectors/rule-screens.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import type { Exposure } from "../../src/policy/types.ts";
import type { Option } from "../../src/shared/dialog.ts";
import { abbreviateHome, type Line, plural, withTone } from "../../src/shared/text.ts";
import { useHome, useSelector, useServer } from "../context.ts";
import { ConsentPanel, MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel } from "../parts/PagePanel.tsx";

const useServers = (names: string[]): Server[] =>
  useSelector(({ state }) =>
    names.flatMap((name) => state.servers.get(name) ?? []).filter(({ config }) => config),
  );

const describeServers = (servers: Server[]): string =>
  servers.length === 1 ? (servers[0]?.name ?? "") : plural(servers.length, "server");

/** Names the marked servers, since a filter may be hiding some of them in the list. */
const listMarkedNames = (servers: Server[]): Line[] =>
  servers.length > 1 ? [[withTone("bold", servers.map(({ name }) => name).join(", "))]] : [];

export function ExposureChooser({ servers: names }: ScreenRoute<"exposure">): ReactElement {
  const servers = useServers(names);
  const options = useMemo(() => selectExposureOptions(servers), [servers]);
  const [first] = servers;
  if (!first) return <MissingPanel name={names.join(", ")} />;

  const explanation = servers.some(hasAllowList)
    ? `This applies to the tools on its allow-list, and the rest stay hidden. ${getCommandKey("keep-read-only")} in the Tools view exposes them all.`
    : "How the model finds the tools. A rule for a single tool wins over this.";

  const onPick = (context: CommandContext, { value }: Picked): Promise<boolean> => {
    const { rest, noted } = skipHiddenItems(
      servers,
      (server) => value !== "hidden" && selectCurrentExposure(server) === "hidden",
    );

    return saveServerEdits(
      context,
      rest.map(({ name }) => name),
      (editor, { name }, editOptions) =>
        noted(editor.setExposure(name, value as Exposure, editOptions)),
    );
  };
  return (
    <MenuPanel
      title={`Exposure of ${describeServers(servers)}`}
      body={[
        ...listMarkedNames(servers),
        explanation,
        [
          withTone(
            "dim",
            "The numbers are the tokens that each choice adds to every model request.",
          ),
        ],
      ]}
      options={options}
      initial={selectCurrentExposure(first)}
      onPick={onPick}
    />
  );
}

export function AskingChooser({ servers: names }: ScreenRoute<"asking">): ReactElement {
  const home = useHome();
  const servers = useServers(names);
  const [first] = servers;
  if (!first) return <MissingPanel name={names.join(", ")} />;

  const { options, initial, now } = selectAskingMenu(servers);

  return (
    <MenuPanel
      title={`Ask before the tools of ${describeServers(servers)} run`}
      body={[
        ...listMarkedNames(servers),
        `You see the tool and its arguments, and say yes or no. ${getCommandKey("ask-tool")} in the Tools view picks single tools.`,
        ...now.map((line) => [withTone("dim", `Now: ${abbreviateHome(line, home)}`)]),
      ]}
      options={options}
      initial={initial}
      onPick={(context, { value }) => setAsking(context, names, value as AskingChoice)}
    />
  );
}

const LIFECYCLE_OPTIONS: Option[] = [
  { value: "", label: "default", detail: "starts when first needed; stays once a tool was called" },
  { value: "lazy", label: "lazy", detail: "starts when needed; stops after 10 idle minutes" },
  { value: "eager", label: "eager", detail: "starts with Pi, and stays" },
  {
    value: "keep-alive",
    label: "keep-alive",
    detail: "starts with Pi; checked, and restarted if it dies",
  },
];

export function LifecycleChooser({ server: name }: ScreenRoute<"lifecycle">): ReactElement {
  const server = useServer(name);
  if (!server?.config) return <MissingPanel name={name} />;

  const onPick = (context: CommandContext, { value }: Picked): Promise<boolean> =>
    save(context, (editor) =>
      editor.update(server, `Gave ${name} the ${value || "default"} lifecycle`, [
        { path: ["lifecycle"], value: value || undefined },
      ]),
    );

  return (
    <MenuPanel
      title={`Lifecycle of ${name}`}
      body={["When the server starts and stops in the Pi coding agent."]}
      options={LIFECYCLE_OPTIONS}
      initial={server.config.lifecycle ?? ""}
      onPick={onPick}
    />
  );
}

export function RemoveServer({ server: name }: ScreenRoute<"remove">): ReactElement {
  const server = useServer(name);
  const home = useHome();
  if (!server) return <MissingPanel name={name} />;

  return (
    <ConsentPanel
      title={`Remove ${name}?`}
      body={describeRemoval(server).map((line) => abbreviateHome(line, home))}
      yes="Remove it"
      onYes={(context) => removeServer(context, name)}
    />
  );
}
