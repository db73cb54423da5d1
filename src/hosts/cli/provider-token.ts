import { once } from "node:events";
import { text } from "node:stream/consumers";
import { spawnProgram } from "../../runtime/connection/spawn.ts";
import type { Places } from "../../shared/files/places.ts";
import { Failure } from "../../shared/problem.ts";

async function runPiAuth(
  { env, home }: Places,
  verb: string,
  provider: string,
): Promise<string | undefined> {
  const child = spawnProgram("pi", ["auth", verb, "--provider", provider], {
    env,
    cwd: home,
    stdio: ["ignore", "pipe", "ignore"],
    // The `timeout` option would keep us running for that long when there is no pi.
    signal: AbortSignal.timeout(30_000),
  });

  const [output, [code]] = await Promise.all([
    text(child.stdout as NodeJS.ReadableStream),
    once(child, "close"),
  ]).catch(() => {
    throw new Failure(
      `The server needs the token of Pi's provider "${provider}", and pi isn't on PATH`,
      "Put pi on PATH. Until then, this server is only available inside Pi.",
    );
  });

  if (code !== 0) return undefined;

  return output.trim() || undefined;
}

/** A provider has either an API key or an OAuth token, and Pi prints each with its own command. */
export async function readProviderToken(
  places: Places,
  provider: string,
): Promise<string | undefined> {
  return (
    (await runPiAuth(places, "print-bearer-token", provider)) ??
    runPiAuth(places, "print-api-key", provider)
  );
}
