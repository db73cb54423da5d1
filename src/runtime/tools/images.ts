import type { LlmContent } from "@earendil-works/pi-mcp";
import type { SaveOutput } from "../../shared/files/outputs.ts";
import { getErrorMessage } from "../../shared/problem.ts";

/** The image formats that model providers accept, and how each one starts, in hex. */
const FORMATS: [mimeType: string, start: RegExp][] = [
  ["image/png", /^89504e470d0a1a0a/],
  ["image/jpeg", /^ffd8ff/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
];

/**
 * Returns the image if providers accept its format. They reject any other, and then every later request in that
 * conversation. So such an image is saved to a file, and the model gets a note instead.
 */
export async function toSupportedImage(
  image: Extract<LlmContent, { type: "image" }>,
  saveOutput: SaveOutput,
): Promise<LlmContent> {
  const bytes = Buffer.from(image.data.replace(/^data:[^,]*,/, ""), "base64");
  const [mimeType] = FORMATS.find(([, start]) => start.test(bytes.toString("hex", 0, 12))) ?? [];

  if (mimeType) return { ...image, mimeType, data: bytes.toString("base64") };
  if (bytes.length === 0) return { type: "text", text: "[An empty image]" };

  const outcome = await saveOutput(bytes, image.mimeType.includes("svg") ? ".svg" : ".bin").then(
    (path) => `saved to ${path}`,
    (error: unknown) => `and could not be saved: ${getErrorMessage(error)}`,
  );

  return {
    type: "text",
    text: `[An image (${image.mimeType}) that models can't view, ${outcome}]`,
  };
}
