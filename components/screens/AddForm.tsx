import type { ReactElement } from "react";
import type { Destination } from "../../src/config/server.ts";
import { openSearch, openSnippet, submitAddForm } from "../../src/hosts/tui/add.ts";
import { selectReplacedServers, selectTakenNames } from "../../src/hosts/tui/store/add-screens.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { abbreviateHome, type Line, withTone } from "../../src/shared/text.ts";
import { useHome, useSelector } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { ConsentPanel } from "../parts/MenuPanel.tsx";

export const DESTINATIONS: { value: Destination; label: string }[] = [
  { value: "user", label: "your own mcp.json" },
  { value: "project", label: "this project's .pi/mcp.json" },
  { value: "team", label: "this project's .mcp.json, which Claude Code reads too" },
  { value: "private", label: "your private file for this project, which nobody else sees" },
];

export const createDestinationField = (initial: Destination): Field => ({
  name: "to",
  label: "Save to",
  kind: "choice",
  required: true,
  initial,
  options: DESTINATIONS,
});

const FIELDS: Field[] = [
  {
    name: "address",
    label: "Command or URL",
    kind: "text",
    required: true,
    secret: "values",
    help: "Such as postgres, npx -y some-server, or https://example.com/mcp",
  },
  {
    name: "name",
    label: "Name",
    kind: "text",
    help: "Leave it empty to take one from the command or URL",
  },
  {
    name: "pairs",
    label: "Variables or headers",
    kind: "text",
    secret: "values",
    help: "NAME=value, separated by spaces; quote a value that has spaces",
  },
  createDestinationField("user"),
];

export const useTakenNames = (): string[] => useSelector(({ state }) => selectTakenNames(state));

export function AddForm(): ReactElement {
  const takenNames = useTakenNames();

  const warnOfTakenName = (values: Values): Line[] => {
    const name = values.name?.trim() ?? "";
    if (!takenNames.includes(name)) return [];

    return [[withTone("warn", `There is a ${name} already, which this would replace.`)]];
  };

  return (
    <FormPanel
      title="Add a server"
      body={["Type a server's name to find it, fill this in, or paste what its README gives."]}
      fields={FIELDS}
      preview={warnOfTakenName}
      enter="save and connect"
      onSnippet={openSnippet}
      keys={{
        "ctrl+f": { label: "find", run: (context, { address }) => openSearch(context, address) },
      }}
      onSubmit={submitAddForm}
    />
  );
}

export function ReplaceConsent({ servers }: ScreenRoute<"replace">): ReactElement {
  const body = useSelector(({ state }) => selectReplacedServers(state, servers));

  return <ConsentPanel title="Replace what has that name now?" body={body} yes="Replace it" />;
}

export function SecretConsent({ path }: ScreenRoute<"secret">): ReactElement {
  const file = abbreviateHome(path, useHome());
  const body = [
    `${file} is often shared through version control. A \${VARIABLE} in its place keeps the secret out of it.`,
  ];

  return (
    <ConsentPanel
      title="Write a secret into the project's file?"
      body={body}
      yes="Write it anyway"
    />
  );
}
