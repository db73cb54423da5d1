import { appUriOf } from "../../shared/catalog.ts";
import { messageOf } from "../../shared/problem.ts";
import type { Calling, Requests, User } from "../interfaces.ts";
import type { AppHost } from "./host.ts";

const watched = new WeakSet<Calling & Requests & User>();

/** From now on, a call to a tool that has an MCP App opens the app beside it, if there is a user. */
export function openAppsFor(manager: Calling & Requests & User): void {
  if (watched.has(manager)) return;
  watched.add(manager);
  let host: Promise<AppHost> | undefined;
  manager.calls.listen(async ({ sent, result }) => {
    const { server, tool, args, caller } = await sent;
    const isWanted = caller.kind !== "app" && appUriOf(tool);
    if (!isWanted || !manager.offers(server, "extensions")) return;
    host ??= import("./host.ts").then(({ AppHost }) => new AppHost(manager));
    const tell = (what: string): void =>
      caller.onNotice?.(`The app of ${server}/${tool.name} ${what}`);
    // The result doesn't wait for the app, so by the time that opens there may be nobody to tell.
    host
      .then((apps) => apps.open({ server, tool, args, result }, caller.signal))
      .then(
        (url) => url && tell(`is open at ${url}`),
        (error: unknown) => tell(`did not open: ${messageOf(error)}`),
      )
      .catch(() => {});
  });
}
