import type { Places } from "../places.ts";
import { readText, realPath } from "../read.ts";
import type { Queue } from "./transaction.ts";

/** A refreshed token is often the only valid one. It has its own queue, so that it never waits for a keychain's dialog. */
export const CREDENTIALS_QUEUE: Queue = { name: "credentials" };

/**
 * Replaces the text of a file of sign-ins or tokens, under the lock that Pi takes too, and returns the new text.
 * `change` gets undefined if there is no file, and returns undefined to delete it.
 * `change` runs again if another program saves meanwhile.
 */
export async function updateCredentialFile(
  places: Places,
  path: string,
  change: (text: string | undefined) => string | undefined,
): Promise<string | undefined> {
  const { inTransaction } = await import("./transaction.ts");
  const options = { queue: CREDENTIALS_QUEUE, locks: [{ path: realPath(path) }] };

  return inTransaction(places, options, async (transaction) => {
    const before = readText(path);
    const after = change(before);

    if (after !== before) transaction.write([{ path, before, after }]);

    return after;
  });
}
