import { type ReactElement, useMemo } from "react";
import type { Context } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { showResource } from "../../src/hosts/tui/resources.ts";
import { selectRunLines } from "../../src/hosts/tui/selectors/run.ts";
import { selectServerProblem } from "../../src/hosts/tui/selectors/server-state.ts";
import type { RouteOf } from "../../src/hosts/tui/store/routes.ts";
import type { Field, Values } from "../../src/shared/form.ts";
import { describeProblem, Failure } from "../../src/shared/problem.ts";
import { toned } from "../../src/shared/text.ts";
import { useScene } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { Gone, PagePanel } from "../parts/PagePanel.tsx";

/** A template is a URI such as `repo://{owner}/{name}`. */
const isTemplate = (uri: string): boolean => uri.includes("{");

export function ResourceBrowser({ server, listed }: RouteOf<"resources">): ReactElement {
  const problem = useScene((scene) => selectServerProblem(scene, server));
  const options = useMemo(
    () => listed?.map(({ uri, name }) => ({ value: uri, label: name, detail: uri })),
    [listed],
  );
  const title = `Resources of ${server}`;

  if (!options) return <PagePanel title={title} body={["Listing…"]} />;
  if (options.length === 0)
    return <PagePanel title={title} body={[`${server} lists no resources.`]} />;

  const onPick = (context: Context, { value: uri }: Picked): unknown =>
    isTemplate(uri)
      ? context.open({ kind: "template", server, template: uri })
      : showResource(context, server, uri);

  return (
    <MenuPanel
      isFull
      searchable
      staysOpen
      title={title}
      body={problem ? [[toned("bad", describeProblem(problem))]] : undefined}
      options={options}
      preview={(value) => [listed?.find(({ uri }) => uri === value)?.description ?? ""]}
      enter="read"
      onPick={onPick}
    />
  );
}

export function TemplateForm({ server, template }: RouteOf<"template">): ReactElement {
  const exists = useScene(({ state }) => state.servers.has(server));
  if (!exists) return <Gone name={server} />;

  const field: Field = {
    name: "uri",
    label: "URI",
    kind: "text",
    required: true,
    initial: template,
    help: "Replace each {part} with a value",
  };

  const onSubmit = (context: Context, { uri = "" }: Values): Promise<void> => {
    if (isTemplate(uri))
      throw new Failure("There is still a {part} to fill in", "Put a value in its place.");

    context.screen?.close();

    return showResource(context, server, uri);
  };

  return <FormPanel title="Read a resource" fields={[field]} enter="read" onSubmit={onSubmit} />;
}

export function ResourceReader({ uri, run }: RouteOf<"resource">): ReactElement {
  const body = useMemo(() => selectRunLines(run), [run]);

  return <PagePanel title={uri} body={body} copy={run.kind === "ended" ? run.text : undefined} />;
}
