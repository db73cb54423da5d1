// An allow rule is an exception to the questions of its own file only. This chooses the files that must have it.

import { type Server, type Source, toServerTools } from "../../config/server.ts";
import { findRulesHolder } from "../../config/sources.ts";
import { isExceptionTo } from "../../config/stack/argument-rules.ts";
import { asksInScope } from "../../policy/intents/questions.ts";
import { listQuestionLayers } from "../../policy/layers.ts";
import type { QuestionLayer } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { getPolicy } from "./edit-rules.ts";
import type { EditOptions } from "./targets.ts";

export interface AllowTargets {
  sources: Source[];
  /** A file that asks about the tool, and to whose question we can save no exception. */
  blockedBy: string | undefined;
  warnings: string[];
}

/** The narrowest of the user's own files that can have a rule for this server. */
function findUsersFile(
  { targets }: ConfigContext,
  { origin }: Server,
  { to }: EditOptions,
): Source {
  const own = origin.source;

  if (to?.project || own.project) return targets.private;

  return findRulesHolder(own, targets);
}

function findTarget(
  context: ConfigContext,
  server: Server,
  layer: QuestionLayer,
  options: EditOptions,
): Source | undefined {
  const { targets, store } = context;
  const own = server.origin.source;
  const asking = [own, ...store.getState().sources].find(({ path }) => path === layer.file);
  if (!asking || layer.isUntrusted) return undefined;

  if (asking.project) {
    const canHaveRule = asking.path === own.path || asking.path === targets.project.path;
    const isAllowedHere = !options.to || options.to.path === asking.path;

    return canHaveRule && isAllowedHere ? asking : undefined;
  }

  const usual = findUsersFile(context, server, options);

  return isExceptionTo(usual, asking, own) ? usual : targets.private;
}

export function chooseAllowTargets(
  context: ConfigContext,
  name: string,
  tool: string,
  options: EditOptions,
): AllowTargets {
  const server = context.server(name);
  const asking = listQuestionLayers(getPolicy(server)).filter((layer) =>
    asksInScope(layer, [tool], toServerTools(server)),
  );

  const targets = asking.map((layer) => ({
    layer,
    source: findTarget(context, server, layer, options),
  }));
  const found = targets.flatMap(({ source }) => source ?? []);
  const sources = [...new Map(found.map((source) => [source.path, source])).values()];
  const blocking = targets.filter(({ source }) => !source).map(({ layer }) => layer);

  const warnings = blocking.map(({ field, file }) => `${field} in ${file} still asks.`);
  if (asking.length === 0)
    warnings.push(
      `Nothing asks about ${tool} yet, so all its calls run. An allow rule is an exception to a question, which \`mcp-manager ask ${quoteShellWord(name)} ${quoteShellWord(tool)}\` adds.`,
    );

  // With no question yet, it goes where `ask` would put one.
  const usual = server.origin.source.project
    ? (options.to ?? server.origin.source)
    : findUsersFile(context, server, options);

  return {
    sources: sources.length > 0 ? sources : [usual],
    blockedBy: blocking[0]?.file,
    warnings,
  };
}
