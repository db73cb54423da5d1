import { type ReactElement, useMemo } from "react";
import type { CommandContext } from "../../src/hosts/tui/context.ts";
import type { Picked } from "../../src/hosts/tui/controls.ts";
import { showResource } from "../../src/hosts/tui/resources.ts";
import { selectRunLines } from "../../src/hosts/tui/selectors/run.ts";
import { selectServerProblem } from "../../src/hosts/tui/selectors/server-state.ts";
import {
  expandTemplate,
  isTemplate,
  listTemplateFields,
} from "../../src/hosts/tui/selectors/uri-template.ts";
import type { ScreenRoute } from "../../src/hosts/tui/store/routes.ts";
import type { Values } from "../../src/shared/form.ts";
import { describeProblem } from "../../src/shared/problem.ts";
import { withTone } from "../../src/shared/text.ts";
import { useSelector } from "../context.ts";
import { FormPanel } from "../parts/FormPanel.tsx";
import { MenuPanel } from "../parts/MenuPanel.tsx";
import { MissingPanel, PagePanel } from "../parts/PagePanel.tsx";

export function ResourceBrowser({ server, listed }: ScreenRoute<"resources">): ReactElement {
  const problem = useSelector((scene) => selectServerProblem(scene, server));
  const options = useMemo(
    () => listed?.map(({ uri, name }) => ({ value: uri, label: name, detail: uri })),
    [listed],
  );
  const title = `Resources of ${server}`;

  if (!options) return <PagePanel title={title} body={["Listing…"]} />;
  if (options.length === 0)
    return <PagePanel title={title} body={[`${server} lists no resources.`]} />;

  const onPick = (context: CommandContext, { value: uri }: Picked): unknown =>
    isTemplate(uri)
      ? context.open({ kind: "template", server, template: uri })
      : showResource(context, server, uri);

  return (
    <MenuPanel
      isFull
      searchable
      staysOpen
      title={title}
      body={problem ? [[withTone("bad", describeProblem(problem))]] : undefined}
      options={options}
      preview={(value) => [listed?.find(({ uri }) => uri === value)?.description ?? ""]}
      enter="read"
      onPick={onPick}
    />
  );
}

export function TemplateForm({ server, template }: ScreenRoute<"template">): ReactElement {
  const exists = useSelector(({ state }) => state.servers.has(server));
  if (!exists) return <MissingPanel name={server} />;

  const onSubmit = (context: CommandContext, values: Values): Promise<void> => {
    context.screen?.close();

    return showResource(context, server, expandTemplate(template, values));
  };

  return (
    <FormPanel
      title="Read a resource"
      body={[template]}
      fields={listTemplateFields(template)}
      preview={(values) => [expandTemplate(template, values)]}
      enter="read"
      onSubmit={onSubmit}
    />
  );
}

export function ResourceReader({ title, run }: ScreenRoute<"resource">): ReactElement {
  const body = useMemo(() => selectRunLines(run), [run]);

  return <PagePanel title={title} body={body} copy={run.kind === "ended" ? run.text : undefined} />;
}
