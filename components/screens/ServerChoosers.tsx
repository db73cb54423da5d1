import { type ReactElement, useMemo } from "react";
import { describeAccess, removalNotes } from "../../src/config/describe.ts";
import { EXPOSURE_HELP, serverExposure } from "../../src/config/exposure.ts";
import { isAllowList, listedExposure, WRITES } from "../../src/config/rules.ts";
import { EXPOSURES, type Exposure } from "../../src/config/schema.ts";
import { locate, type Server, type ServerConfig } from "../../src/config/server.ts";
import { type AskingChoice, setAsking } from "../../src/hosts/tui/asking.ts";
import type { Context } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { save, saveForEach, withoutHidden } from "../../src/hosts/tui/save.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import { keyFor } from "../../src/hosts/tui/table.ts";
import { EXPOSURE_KEYS } from "../../src/hosts/tui/tools.ts";
import { costWith, type ToolRow, toolRows } from "../../src/runtime/store/tools.ts";
import { effectOf } from "../../src/shared/catalog.ts";
import type { Option } from "../../src/shared/dialog.ts";
import { formatTokens, type Line, plural, tildePath, toned } from "../../src/shared/text.ts";
import { useHome, useScene, useServer } from "../context.ts";
import { Consent, MenuPanel } from "../parts/MenuPanel.tsx";
import { Gone } from "../parts/PagePanel.tsx";

const useServers = (names: string[]): Server[] =>
  useScene(({ state }) =>
    names.flatMap((name) => state.servers.get(name) ?? []).filter(({ config }) => config),
  );

const subjectOf = (servers: Server[]): string =>
  servers.length === 1 ? (servers[0]?.name ?? "") : plural(servers.length, "server");

/** A filter may be hiding some of the marked ones. */
const namesOf = (servers: Server[]): Line[] =>
  servers.length > 1 ? [[toned("bold", servers.map(({ name }) => name).join(", "))]] : [];

const currentExposure = (config: ServerConfig): Exposure =>
  isAllowList(config) ? listedExposure(config) : serverExposure(config);

export function ExposureChooser({ servers: names }: RouteOf<"exposure">): ReactElement {
  const servers = useServers(names);
  const options = useMemo(() => {
    const isKnown = servers.every(({ catalog }) => catalog);
    return EXPOSURES.map((value): Option => {
      const cost = servers.reduce((sum, server) => sum + costWith(server, value), 0);
      return {
        value,
        key: EXPOSURE_KEYS[value],
        label: `${value.padEnd(8)} ${(isKnown ? formatTokens(cost) : "?").padStart(5)}`,
        detail: EXPOSURE_HELP[value],
      };
    });
  }, [servers]);
  const config = servers[0]?.config;
  if (!config) return <Gone name={names.join(", ")} />;
  const about = servers.some((server) => server.config && isAllowList(server.config))
    ? `It is an allow-list: this moves the listed tools, and the rest stay hidden. ${keyFor("keep-read-only")} in the Tools view opens it.`
    : "How its tools reach the model, unless a rule names them.";
  const onPick = (context: Context, { value }: Picked): Promise<boolean> => {
    const { rest, noted } = withoutHidden(
      servers,
      (server) => value !== "hidden" && currentExposure(server.config as ServerConfig) === "hidden",
    );
    return saveForEach(
      context,
      rest.map(({ name }) => name),
      (editor, { name }, to) => noted(editor.setExposure(name, value as Exposure, to)),
    );
  };
  return (
    <MenuPanel
      title={`Exposure of ${subjectOf(servers)}`}
      body={[
        ...namesOf(servers),
        about,
        [toned("dim", "The figure is what that adds to each request, in tokens.")],
      ]}
      options={options}
      initial={currentExposure(config)}
      onPick={onPick}
    />
  );
}

export function AskingChooser({ servers: names }: RouteOf<"asking">): ReactElement {
  const home = useHome();
  const servers = useServers(names);
  const [first] = servers;
  if (!first) return <Gone name={names.join(", ")} />;
  const open = servers.flatMap(toolRows).filter(({ access }) => access !== "refuse");
  const count = (rows: ToolRow[]): string =>
    servers.every(({ catalog }) => catalog) ? `: ${plural(rows.length, "tool")} now` : "";
  const writes = open.filter(({ tool }) => effectOf(tool) !== "read-only");
  const now = servers.length === 1 ? describeAccess(first) : [];
  return (
    <MenuPanel
      title={`Ask before the tools of ${subjectOf(servers)} run`}
      body={[
        ...namesOf(servers),
        `You see the tool and its arguments, and say yes or no. ${keyFor("ask-tool")} in the Tools view picks single tools.`,
        ...now.map((line) => [toned("dim", `Now: ${tildePath(line, home)}`)]),
      ]}
      options={[
        {
          value: WRITES,
          key: "w",
          label: "writes",
          detail: `any that isn't marked read-only${count(writes)}`,
        },
        { value: "all", key: "a", label: "all", detail: `every call${count(open)}` },
        { value: "never", key: "n", label: "never", detail: "calls run unasked, as in Pi" },
      ]}
      initial={first.config?.asking.some((asking) => asking.names.includes("*")) ? "all" : WRITES}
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

export function LifecycleChooser({ server: name }: RouteOf<"lifecycle">): ReactElement {
  const server = useServer(name);
  if (!server?.config) return <Gone name={name} />;
  const onPick = (context: Context, { value }: Picked): Promise<boolean> =>
    save(context, (editor) =>
      editor.update(server, `Gave ${name} the ${value || "default"} lifecycle`, [
        { path: ["lifecycle"], value: value || undefined },
      ]),
    );
  return (
    <MenuPanel
      title={`Lifecycle of ${name}`}
      options={LIFECYCLE_OPTIONS}
      initial={server.config.lifecycle ?? ""}
      onPick={onPick}
    />
  );
}

export function RemoveServer({ server: name }: RouteOf<"remove">): ReactElement {
  const [server, home] = [useServer(name), useHome()];
  if (!server) return <Gone name={name} />;
  const body = [
    `Its entry is deleted from ${locate(server.origin)}. You can undo this.`,
    ...removalNotes(server),
  ];
  return (
    <Consent
      title={`Remove ${name}?`}
      body={body.map((line) => tildePath(line, home))}
      yes="Remove it"
      onYes={(context) => save(context, (editor) => editor.remove(name))}
    />
  );
}
