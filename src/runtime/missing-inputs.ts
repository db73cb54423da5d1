// A server whose file describes its variables waits for them. It doesn't start and fail.
import type { Input } from "../config/inputs.ts";
import { findUnsetVariables, type ResolveContext } from "../config/resolve.ts";
import { type Definition, isActive } from "../config/server.ts";
import { isSecretName } from "../secrets/secret-names.ts";
import type { Problem } from "../shared/problem.ts";
import { quoteShellWord } from "../shared/shell-quote.ts";

const describeInput = ({ name, description }: Input): string =>
  description ? `${name} (${description.replace(/\.$/, "")})` : name;

export function holdForMissingInputs(server: Definition, scope: ResolveContext): Definition {
  const { inputs = [] } = server;
  if (inputs.length === 0 || !isActive(server)) return server;

  const unset = findUnsetVariables(server.config.target, scope);
  if (!inputs.some(({ name }) => unset.includes(name))) return server;

  const missing = unset.map(
    (name): Input =>
      inputs.find((input) => input.name === name) ?? {
        name,
        description: undefined,
        isSecret: isSecretName(name),
      },
  );
  const [first = ""] = unset;
  const problem: Problem = {
    summary: `It needs ${missing.map(describeInput).join(" and ")}`,
    next: `Press K in the manager, or run \`mcp-manager secret set ${quoteShellWord(server.name)} ${first}\`.`,
    unsetVariable: first,
  };
  const kind = missing.some(({ isSecret }) => isSecret) ? "needs-key" : "needs-value";

  return { ...server, hold: { kind, problem, missing } };
}
