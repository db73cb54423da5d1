// Ends questions. Several files can ask about one tool, and each is answered in the narrowest place.

import { addNotes, type ChangeSet, type FileEdit } from "../../changes/change-set.ts";
import { editConfigText, toEditedConfigFile } from "../../changes/context.ts";
import { type Server, type Source, toServerTools } from "../../config/server.ts";
import { findRulesHolder } from "../../config/sources.ts";
import { parseDocument } from "../../config/text/document.ts";
import { applyPatches } from "../../config/text/json-edit.ts";
import { listQuestions } from "../../policy/inspect.ts";
import type { Intent, QuestionScope } from "../../policy/intents/intent.ts";
import { asksInScope, canEndWrites } from "../../policy/intents/questions.ts";
import { exceptFromSetting } from "../../policy/intents/settings.ts";
import { listQuestionLayers } from "../../policy/layers.ts";
import { type QuestionLayer, WRITES } from "../../policy/types.ts";
import type { ConfigContext } from "../../runtime/interfaces.ts";
import { findWrittenKey } from "../../shared/fields.ts";
import { objectOr } from "../../shared/json.ts";
import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";
import { describeScope, noteArgumentRules } from "./asking.ts";
import { editRules, findEditableSource, getPolicy } from "./edit-rules.ts";
import { createLoosening } from "./plan-intent.ts";
import type { EditOptions } from "./targets.ts";
import { resolveToolNames } from "./tool-names.ts";

/** How one layer's questions are ended, and in which file. */
interface QuestionRemoval {
  way: "entry" | "setting" | "never-ask";
  source: Source;
}

/** A layer that asks. It has no removal if we can't edit it from here. */
export interface Asker {
  layer: QuestionLayer;
  removal: QuestionRemoval | undefined;
}

function findRemoval(
  context: ConfigContext,
  server: Server,
  layer: QuestionLayer,
  scope: QuestionScope,
): QuestionRemoval | undefined {
  const { targets } = context;
  const own = server.origin.source;
  const source = findEditableSource(context, server, layer);
  if (!source) return undefined;

  // An exception in the user's own files would free every project's server of this name.
  if (own.project && !source.project && layer.scope !== "private")
    return { way: "never-ask", source: targets.private };

  if (layer.scope !== "setting") return { way: "entry", source };

  const isFallback = getPolicy(server).fallback?.file === layer.file;

  // The server's own value takes the place of the setting.
  if (isFallback && !Array.isArray(scope)) return { way: "entry", source: own };
  if (source.project) return { way: "setting", source };

  return { way: "never-ask", source: findRulesHolder(own, targets) };
}

export function listAskers(context: ConfigContext, name: string, scope: QuestionScope): Asker[] {
  const server = context.server(name);

  return listQuestionLayers(getPolicy(server))
    .filter((layer) => asksInScope(layer, scope, toServerTools(server)))
    .map((layer) => {
      const removal = findRemoval(context, server, layer, scope);
      const isPossible = scope !== WRITES || (removal?.way === "entry" && canEndWrites(layer));

      return { layer, removal: isPossible ? removal : undefined };
    });
}

function createEdit(
  context: ConfigContext,
  name: string,
  scope: QuestionScope,
  { way, source }: QuestionRemoval,
): FileEdit {
  const keys = Array.isArray(scope) ? scope : ["*"];

  if (way === "entry") return editRules(context, name, source, { kind: "stop-asking", scope });
  if (way === "never-ask") return editRules(context, name, source, { kind: "never-ask", keys });

  return editConfigText(toEditedConfigFile(context, source), (text, path) => {
    const { value } = parseDocument(text, path);
    const key = findWrittenKey("settings", value);
    const patches = exceptFromSetting(
      objectOr(value[key]),
      keys,
      toServerTools(context.server(name)),
    );

    return applyPatches(
      text,
      patches.map((patch) => ({ ...patch, path: [key, ...patch.path] })),
      path,
    );
  });
}

/** With `-l`, the private file for this project may be edited too. */
const isWithin = ({ to }: EditOptions, { source }: QuestionRemoval): boolean =>
  !to || to.path === source.path || (to.project !== undefined && source.privateTo === "project");

/** Edits each file that asks, or only `options.to`. Fails when others ask and nothing could be changed. */
export async function planStopAsking(
  context: ConfigContext,
  name: string,
  typed: QuestionScope,
  options: EditOptions,
): Promise<ChangeSet> {
  const existing = listQuestions(getPolicy(context.server(name)));
  const scope = Array.isArray(typed)
    ? (await resolveToolNames(context, name, typed, existing)).keys
    : typed;

  const summary = `No longer asks before ${describeScope(name, scope)}`;
  const intent: Intent = { kind: "stop-asking", scope };
  const files: FileEdit[] = [];
  const stillAsking: string[] = [];

  for (const { layer, removal } of listAskers(context, name, scope)) {
    if (layer.awaitsReview)
      throw new Failure(
        `${name} asks until you have reviewed a change from outside`,
        `Nothing was changed. Run \`mcp-manager review ${quoteShellWord(name)}\`.`,
      );

    if (removal && isWithin(options, removal))
      files.push(createEdit(context, name, scope, removal));
    else stillAsking.push(`${layer.field} in ${layer.file} still asks`);
  }

  if (files.length === 0 && stillAsking[0])
    throw new Failure(
      `Nothing was changed: ${stillAsking[0]}`,
      scope === WRITES
        ? `\`mcp-manager ask ${quoteShellWord(name)} --off\` ends all its questions.`
        : "Edit that file to stop the question. A project can only add questions.",
    );

  // With nothing to end, the user is still told which file was looked at.
  if (files.length === 0) {
    const file = toEditedConfigFile(
      context,
      options.to ?? context.server(name).origin.source,
      name,
    );

    return [{ summary, files: [{ file, editText: (text) => text }] }];
  }

  const changeSet = [{ summary, files, mayLoosen: [createLoosening(name, intent)] }];

  return addNotes(changeSet, () => [
    ...stillAsking.map((note) => `${note}.`),
    ...noteArgumentRules(context.server(name), scope, "ask"),
  ]);
}
