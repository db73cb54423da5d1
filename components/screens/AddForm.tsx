import type { ReactElement } from "react";
import { describeTarget } from "../../src/config/describe.ts";
import type { Destination } from "../../src/config/server.ts";
import { addServers, openSearch, openSnippet, typedServer } from "../../src/hosts/tui/add.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import type { Field } from "../../src/shared/form.ts";
import { tildePath, toned } from "../../src/shared/text.ts";
import { useHome, useScene } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { Consent } from "../parts/MenuPanel.tsx";

export const DESTINATIONS: { value: Destination; label: string }[] = [
  { value: "user", label: "your own mcp.json" },
  { value: "project", label: "this project's .pi/mcp.json" },
  { value: "team", label: "this project's .mcp.json, which Claude Code reads too" },
];

export const destinationField = (toProject: boolean): Field => ({
  name: "to",
  label: "Save to",
  kind: "choice",
  required: true,
  initial: toProject ? "project" : "user",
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
  destinationField(false),
];

export const useServerNames = (): string[] => useScene(({ state }) => [...state.servers.keys()]);

/** A command line or an address may hold a key, so only a plain name goes on to a search. */
const wordIn = (text: string = ""): string => (/^[\w@./-]+$/.test(text.trim()) ? text.trim() : "");

export function AddForm(): ReactElement {
  const taken = useServerNames();
  return (
    <FormPanel
      title="Add a server"
      body={["Type a server's name to find it, fill this in, or paste what its README gives."]}
      fields={FIELDS}
      preview={({ name = "" }) =>
        taken.includes(name.trim())
          ? [[toned("warn", `There is a ${name.trim()} already, which this would replace.`)]]
          : []
      }
      enter="save and connect"
      onSnippet={openSnippet}
      keys={{
        "ctrl+f": {
          label: "find",
          run: (context, { address }) => openSearch(context, wordIn(address)),
        },
      }}
      onSubmit={async (context, { address = "", name = "", pairs = "", to }) => {
        const { isNameToFind } = await import("../../src/hosts/tui/find.ts");
        if (!name && !pairs && isNameToFind(address.trim(), context.manager.places))
          return openSearch(context, address.trim());
        return addServers(context, [typedServer(address, name, pairs)], to as Destination);
      }}
    />
  );
}

export function ReplaceConsent({ servers }: RouteOf<"replace">): ReactElement {
  const body = useScene(({ state }) =>
    servers.map((name) => {
      const server = state.servers.get(name);
      return `${name}  ${server ? describeTarget(server) : "has gone meanwhile"}`;
    }),
  );
  return <Consent title="Replace what has that name now?" body={body} yes="Replace it" />;
}

export function SecretConsent({ path }: RouteOf<"secret">): ReactElement {
  const file = tildePath(path, useHome());
  const body = [
    `${file} is often shared through version control. A \${VARIABLE} in its place keeps the secret out of it.`,
  ];
  return (
    <Consent title="Write a secret into the project's file?" body={body} yes="Write it anyway" />
  );
}
