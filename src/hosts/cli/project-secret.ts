import { Failure } from "../../shared/problem.ts";
import { quoteShellWord } from "../../shared/shell-quote.ts";

/** For a secret that would go into the project's file when there is no terminal to ask in. */
export function refuseProjectSecret(server: string): Failure {
  return new Failure(
    `Nothing was saved: ${server} holds a secret that can't be stored for you, and the project's file is often shared`,
    `Put a \${VARIABLE} in its place, and store the value with \`mcp-manager secret set ${quoteShellWord(server)} VARIABLE\`. To write it anyway, run this in a terminal.`,
  );
}
