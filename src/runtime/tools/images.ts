import type { LlmContent } from "@earendil-works/pi-mcp";
import type { SaveOutput } from "../../shared/files/outputs.ts";
import { messageOf } from "../../shared/problem.ts";

/** The formats that providers take, by their first bytes in hex. */
const FORMATS: [mimeType: string, start: RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

/** A provider refuses any other image, and then every later turn that holds it. So that becomes a file and a note. */
export async function checkedImage(
  image: Extract<LlmContent, { type: "image" }>,
  saveOutput: SaveOutput,
): Promise<LlmContent> {
  const bytes = Buffer.from(image.data.replace(/^data:[^,]*,/, ""), "base64");
  const [mimeType] = FORMATS.find(([, start]) => start.test(bytes.toString("hex", 0, 12))) ?? [];
  if (mimeType) return { ...image, mimeType, data: bytes.toString("base64") };
  if (bytes.length === 0) return { type: "text", text: "[An empty image]" };
  const where = await saveOutput(bytes, image.mimeType.includes("svg") ? ".svg" : ".bin").then(
    (path) => `saved to ${path}`,
    (error: unknown) => `and could not be saved: ${messageOf(error)}`,
  );
  return { type: "text", text: `[An image (${image.mimeType}) that models can't view, ${where}]` };
}
