import type { Tool } from "../shared/catalog.ts";
import { isPattern } from "../shared/patterns.ts";
import { ACCESSES, accessDecider } from "./access.ts";
import { describeReason } from "./reason.ts";
import { isException } from "./rules.ts";
import type { ServerConfig } from "./server.ts";
import { isForAnother, withoutServer } from "./spelling.ts";

export interface Configured {
  name: string;
  config: ServerConfig;
}

/** What an edit may make freer, because the user named it. */
export interface Named {
  /** The server's off switch. */
  switch?: boolean;
  tool?(name: string): boolean;
}

export const EVERYTHING: Named = { switch: true, tool: () => true };

/** Stands for whatever a server may put where a rule has `*`. */
const ANYTHING = "…";
const MOST_CROSSED = 30;

const supposed = (name: string, readOnlyHint: boolean): Tool => ({
  name,
  inputSchema: {},
  annotations: { readOnlyHint },
  tokens: 0,
  fingerprint: "",
  declarable: true,
});

/** The tools that the rules speak of, and one that they don't, so that a lift shows without the server's list. */
function supposedTools({ name, config }: Configured): Tool[] {
  const rules = [
    ...[config, ...config.fromAbove, config.replaced ?? []]
      .flat()
      .flatMap(({ toolExposure }) => Object.keys(toolExposure)),
    ...[...config.filters, ...config.asking].flatMap(({ names }) =>
      names.filter((each) => !isException(each)),
    ),
  ];
  const bare = [
    ...new Set(
      ["*", ...rules]
        .filter((rule) => !isForAnother(name, rule))
        .map((rule) => withoutServer(name, rule)),
    ),
  ];
  // Two patterns can meet in one name, as `drop_*` and `*_row` do.
  const patterns = bare.filter(isPattern).slice(0, MOST_CROSSED);
  const crossed = patterns.flatMap((first) => patterns.map((second) => first + second));
  const names = new Set([...bare, ...crossed].map((rule) => rule.replace(/\*+/g, ANYTHING)));
  return [...names].flatMap((each) => [supposed(each, true), supposed(each, false)]);
}

/** Describes a restriction that ends between two configs of a server, and that the user didn't name. */
export function unnamedLift(
  before: Configured,
  after: Configured,
  tools: readonly Tool[],
  named: Named,
): string | undefined {
  if (after.config.enabled && !before.config.enabled && !named.switch)
    return `turn ${before.name} on`;
  const decideBefore = accessDecider(before.name, before.config);
  const decideAfter = accessDecider(after.name, after.config);
  for (const tool of [...tools, ...supposedTools(before)]) {
    const was = decideBefore(tool);
    if (was.access === "allow" || named.tool?.(tool.name)) continue;
    if (ACCESSES.indexOf(decideAfter(tool).access) >= ACCESSES.indexOf(was.access)) continue;
    const what =
      tool.name === ANYTHING ? `new tools of ${before.name}` : `${before.name}/${tool.name}`;
    return `${was.access === "ask" ? "stop asking about" : "expose"} ${what} (${describeReason(was.because)})`;
  }
  return undefined;
}
