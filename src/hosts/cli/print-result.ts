// Prints what a server gave, and saves its binary parts where the user asks.
import { accessSync, constants, mkdirSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import { formatResultText } from "../../runtime/tools/content.ts";
import type { ToolResult } from "../../shared/catalog.ts";
import { getOwn, type JsonObject, objectOr, stringOr } from "../../shared/json.ts";
import { errorCode, Failure, getErrorMessage } from "../../shared/problem.ts";
import { print, printJson, warn, writeOutput } from "./output.ts";

export interface OutputFlags {
  json?: boolean;
  /** A folder. */
  save?: string;
}

const EXTENSIONS = { "audio/mpeg": "mp3", "image/jpeg": "jpg", "text/plain": "txt" };

/** The type comes from a server, so only a short word of it is used. */
function chooseExtension(mimeType: string): string {
  const subtype = /^\w+\/(?:x-)?([a-z\d]{1,5})(?:[+;]|$)/.exec(mimeType)?.[1];

  return getOwn(EXTENSIONS, mimeType) ?? subtype ?? "bin";
}

/** Call it before the request, so that a bad folder doesn't cost the result. */
export function prepareSaveFolder({ save }: OutputFlags): void {
  if (save === undefined) return;

  try {
    mkdirSync(save, { recursive: true });
    accessSync(save, constants.W_OK);
  } catch (error) {
    throw new Failure(
      `Files can't be saved in "${save}" (${errorCode(error)})`,
      "Give --save another folder.",
    );
  }
}

/** Takes the first free number, and so never writes over a file. */
async function writeNewFile(base: string, extension: string, data: Buffer): Promise<string> {
  for (let number = 1; ; number++) {
    const path = `${base}-${number}.${extension}`;

    try {
      await writeFile(path, data, { flag: "wx" });

      return path;
    } catch (error) {
      if (errorCode(error) === "EEXIST") continue;

      await rm(path, { force: true });
      throw new Failure(
        `${path} could not be saved (${errorCode(error)})`,
        "Free some space, or give --save another folder.",
      );
    }
  }
}

const getBase64 = (block: JsonObject): string | undefined =>
  stringOr(block.data ?? objectOr(block.resource).blob);

/** Gives the path of each saved block. */
async function saveBinaryBlocks(
  { content }: ToolResult,
  folder: string,
  name: string,
): Promise<Map<JsonObject, string>> {
  const base = resolve(
    folder,
    name
      .replace(/[^\w-]+/g, "-")
      .replace(/^-/, "")
      .slice(-60) || "result",
  );
  const paths = new Map<JsonObject, string>();

  for (const block of content) {
    const base64 = getBase64(block);
    const mimeType = String(block.mimeType ?? objectOr(block.resource).mimeType);

    if (base64 !== undefined)
      paths.set(
        block,
        await writeNewFile(base, chooseExtension(mimeType), Buffer.from(base64, "base64")),
      );
  }

  return paths;
}

/** A pipe gets the text exactly. Only a terminal would act on its control characters. */
function printText(text: string): void {
  if (process.stdout.isTTY) print(text.replace(/\n$/, ""));
  else writeOutput(text);
}

export interface Printable {
  server: string;
  /** Saved files are named after it. */
  name: string;
  result: ToolResult;
  /** What `--json` prints. */
  data: object;
}

export async function printResult(
  { server, name, result, data }: Printable,
  { json, save }: OutputFlags,
): Promise<void> {
  let paths = new Map<JsonObject, string>();

  // The request has run, so the rest of its result is printed even if a file can't be saved.
  try {
    if (save !== undefined) paths = await saveBinaryBlocks(result, save, name);
  } catch (error) {
    warn(getErrorMessage(error));
    process.exitCode = 1;
  }

  if (json) return printJson(save === undefined ? data : { ...data, saved: [...paths.values()] });

  const content = result.content.map((block) =>
    paths.has(block) ? { type: "text", text: paths.get(block) } : block,
  );
  const text = await formatResultText(server, { ...result, content });

  printText(paths.size > 0 && !text.endsWith("\n") ? `${text}\n` : text);

  if (save !== undefined && paths.size === 0 && !process.exitCode)
    warn("The result has only text, so no file was saved.");

  if (save === undefined && content.some((block) => block.data !== undefined))
    warn("To keep its images and sounds, add --save FOLDER.");
}
