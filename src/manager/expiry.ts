import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Places } from "../files/places.ts";

/** Every run ends with this, so it looks at the dates before it loads anything. A failure waits for the next run. */
export async function sweepExpired(places: Places): Promise<void> {
  const read = (name: string): Promise<string> =>
    readFile(join(places.dataDir, name), "utf8").catch(() => "");
  const [history, keys] = await Promise.all([read("history.json"), read("secrets.json")]);
  const dates = [...(history + keys).matchAll(/"expires": ?(\d+)/g)];
  if (!dates.some(([, date]) => Number(date) < Date.now())) return;
  const { forgetExpired } = await import("../config/history/history.ts");
  await forgetExpired(places).catch(() => {});
}
