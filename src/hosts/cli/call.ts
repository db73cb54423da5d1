// The command `call`.
import { text as readAll } from "node:stream/consumers";
import { formatResultText } from "../../runtime/tools/results.ts";
import { isObject, type JsonObject } from "../../shared/json.ts";
import { parseExactJson } from "../../shared/long-integers.ts";
import { UsageFailure } from "../../shared/problem.ts";
import type { Operations } from "./operations.ts";
import { print, printJson } from "./output.ts";

/** `-` reads them from stdin. */
export async function readCallArguments(text: string): Promise<JsonObject> {
  const args = parseExactJson(text === "-" ? await readAll(process.stdin) : text);
  if (isObject(args)) return args;

  throw new UsageFailure(
    "The arguments are not a JSON object",
    `Write them as '{"name": "value"}'.`,
  );
}

export async function call(
  operations: Operations,
  server: string,
  tool: string,
  argumentsText: string,
  { json }: { json?: boolean },
): Promise<void> {
  const result = await operations.callTool(server, tool, await readCallArguments(argumentsText));

  if (json) printJson(result);
  else print((await formatResultText(server, result)).replace(/\n$/, ""));

  if (result.isError) process.exitCode = 1;
}
