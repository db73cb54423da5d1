import { stringOr } from "../model/json.ts";
import type { Server } from "../model/server.ts";
import { allResources, contentsAsResult, readResource } from "../tools/resources.ts";
import type { Context } from "./context.ts";
import { runAndShow, whileWaiting } from "./running.ts";

async function fillTemplate({ ask }: Context, template: string): Promise<string | undefined> {
  const answer = await ask({
    kind: "form",
    title: "Read a resource",
    enter: "read",
    fields: [
      {
        name: "uri",
        label: "URI",
        kind: "text",
        required: true,
        initial: template,
        help: "Replace each {part} with a value",
      },
    ],
    check: ({ uri = "" }) => (uri.includes("{") ? "There is still a {part} to fill in" : undefined),
  });
  return answer?.values.uri;
}

export async function browseResources(context: Context, { name: server }: Server): Promise<void> {
  const { manager } = context;
  const title = `Resources of ${server}`;
  const lists = await whileWaiting(context, title, ({ signal }) =>
    Promise.all([
      allResources(manager, server, "resources", signal),
      allResources(manager, server, "resourceTemplates", signal),
    ]),
  );
  const options = (lists ?? []).flat().map(({ uri, uriTemplate, name, description }) => {
    const value = String(uri ?? uriTemplate);
    return {
      value,
      label: stringOr(name) ?? value,
      detail: value,
      preview: [stringOr(description) ?? ""],
    };
  });
  if (lists && options.length === 0) context.say(`${server} lists no resources`);
  for (let initial: string | undefined; options.length > 0; ) {
    initial = (
      await context.ask({ kind: "menu", title, options, initial, searchable: true, enter: "read" })
    )?.value;
    if (initial === undefined) return;
    const uri = initial.includes("{") ? await fillTemplate(context, initial) : initial;
    if (uri)
      await runAndShow(context, { server, title: uri }, async ({ signal }) =>
        contentsAsResult(await readResource(manager, server, uri, signal)),
      );
  }
}
