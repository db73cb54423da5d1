// Which questions an allow rule is an exception to, once every file has had its say about a server.
import { attachAllowRules, listArgumentLayers } from "../../policy/arguments/layers.ts";
import type { RuleFolders } from "../../policy/arguments/types.ts";
import type { Policy } from "../../policy/types.ts";
import type { ConfigFile } from "../file.ts";
import type { Source } from "../server.ts";

/** The allow rules of a private file for another folder, such as a parent, don't reach the user's questions here. */
function speaksForUser({ isFile, project, privateTo, defines }: Source, server: Source): boolean {
  if (privateTo === "everywhere") return !server.isFile;

  return isFile && project === undefined && defines;
}

/**
 * An allow rule is an exception to the questions of its own file. A private file counts as the user's own.
 * `server` is the source that defines the server.
 */
export function isExceptionTo(ruleFile: Source, questionFile: Source, server: Source): boolean {
  if (ruleFile.path === questionFile.path) return true;

  const involvesPrivateFile =
    ruleFile.privateTo !== undefined || questionFile.privateTo !== undefined;

  return (
    involvesPrivateFile && questionFile.project === undefined && speaksForUser(ruleFile, server)
  );
}

export function activateArgumentRules(
  policy: Policy,
  server: Source,
  files: ConfigFile[],
  folders: RuleFolders,
): Policy {
  if (listArgumentLayers(policy).length === 0) return policy;

  const sources = new Map(files.map(({ source }) => [source.path, source]));

  return attachAllowRules({ ...policy, folders }, (rule, questions) => {
    const [ruleFile, questionFile] = [sources.get(rule.file), sources.get(questions.file)];

    return (
      ruleFile !== undefined &&
      questionFile !== undefined &&
      isExceptionTo(ruleFile, questionFile, server)
    );
  });
}
