import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Places } from "../files/places.ts";
import { updateFile } from "../files/write.ts";
import { Failure } from "../model/problem.ts";

/** The file holds the token alone, so that a client's config can read it. Its prefix is the format's version. */
const TOKEN = /^mm1_[\w-]{43}$/;

export const tokenPath = ({ dataDir }: Places): string => join(dataDir, "serve-token");

/** It lasts, so that clients are set up once. Deleting the file makes a new one. */
export async function serveToken(places: Places): Promise<string> {
  const path = tokenPath(places);
  const { after } = await updateFile(path, (text) =>
    text?.trim() ? text : `mm1_${randomBytes(32).toString("base64url")}\n`,
  );
  if (TOKEN.test(after?.trim() ?? "")) return after?.trim() ?? "";
  throw new Failure(`${path} is damaged`, "Delete it, and a new token is made.");
}
