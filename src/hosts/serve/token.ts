import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readText } from "../../shared/files/read.ts";
import { updateCredentialFile } from "../../shared/files/transaction/credential-file.ts";
import { Failure } from "../../shared/problem.ts";

/** The file holds the token alone, so that a client's config can read it. Its prefix is the format's version. */
const TOKEN = /^mm1_[\w-]{43}$/;

export const tokenPath = ({ dataDir }: Places): string => join(dataDir, "serve-token");

/** It lasts, so that clients are set up once. Deleting the file makes a new one. */
export async function serveToken(places: Places): Promise<string> {
  const path = tokenPath(places);
  const newToken = `mm1_${randomBytes(32).toString("base64url")}\n`;
  const text =
    readText(path) ?? (await updateCredentialFile(places, path, (old) => old ?? newToken));
  const token = text?.trim() ?? "";

  if (TOKEN.test(token)) return token;

  throw new Failure(`${path} is damaged`, "Delete it, and a new token is made.");
}
