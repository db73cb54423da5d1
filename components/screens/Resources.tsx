import { type ReactElement, useMemo } from "react";
import { problemIn } from "../../src/config/state.ts";
import type { Context } from "../../src/hosts/tui/context.ts";
import { showResource } from "../../src/hosts/tui/resources.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { describeProblem, Failure } from "../../src/shared/problem.ts";
import { toned } from "../../src/shared/text.ts";
import { useScene } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { Gone, PagePanel } from "../parts/PagePanel.tsx";
import { runLines } from "./run-lines.ts";

export function ResourceBrowser({ server: name, listed }: RouteOf<"resources">): ReactElement {
  const problem = useScene(({ state }) => {
    const server = state.servers.get(name);
    return server && problemIn(server.state);
  });
  const options = useMemo(
    () => listed?.map(({ uri, name: label }) => ({ value: uri, label, detail: uri })),
    [listed],
  );
  const title = `Resources of ${name}`;
  if (!options?.length)
    return (
      <PagePanel title={title} body={[options ? `${name} lists no resources.` : "Listing…"]} />
    );
  return (
    <MenuPanel
      isFull
      searchable
      staysOpen
      title={title}
      body={problem && [[toned("bad", describeProblem(problem))]]}
      options={options}
      preview={(value) => [listed?.find(({ uri }) => uri === value)?.description ?? ""]}
      enter="read"
      onPick={(context, { value }) =>
        value.includes("{")
          ? context.open({ kind: "template", server: name, template: value })
          : showResource(context, name, value)
      }
    />
  );
}

export function TemplateForm({ server, template }: RouteOf<"template">): ReactElement {
  const isThere = useScene(({ state }) => state.servers.has(server));
  if (!isThere) return <Gone name={server} />;
  const onSubmit = (context: Context, { uri = "" }: Values): Promise<void> => {
    if (uri.includes("{"))
      throw new Failure("There is still a {part} to fill in", "Put a value in its place.");
    context.screen?.close();
    return showResource(context, server, uri);
  };
  const fields: Field[] = [
    {
      name: "uri",
      label: "URI",
      kind: "text",
      required: true,
      initial: template,
      help: "Replace each {part} with a value",
    },
  ];
  return <FormPanel title="Read a resource" fields={fields} enter="read" onSubmit={onSubmit} />;
}

export function ResourceReader({ uri, run }: RouteOf<"resource">): ReactElement {
  const body = useMemo(() => runLines(run), [run]);
  return <PagePanel title={uri} body={body} copy={run.kind === "ended" ? run.text : undefined} />;
}
