import { randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Places } from "../../shared/files/places.ts";
import { readText } from "../../shared/files/read.ts";
import { updateCredentialFile } from "../../shared/files/transaction/credential-file.ts";
import { Failure } from "../../shared/problem.ts";

/** The file holds only the token, so that a client's config can read it. The prefix is the format's version. */
const TOKEN_PATTERN = /^mm1_[\w-]{43}$/;

export const tokenPath = ({ dataDir }: Places): string => join(dataDir, "serve-token");

/** The token is kept between runs, so that clients are set up only once. If the file is missing, it is created. */
export async function serveToken(places: Places): Promise<string> {
  const path = tokenPath(places);
  const newToken = `mm1_${randomBytes(32).toString("base64url")}\n`;
  const text =
    readText(path) ?? (await updateCredentialFile(places, path, (old) => old ?? newToken));
  const token = text?.trim() ?? "";

  if (TOKEN_PATTERN.test(token)) return token;

  throw new Failure(
    `${path} is damaged`,
    "Delete the file, and run `mcp-manager serve --http` again to get a new token.",
  );
}
