// A command's side of a session.

import { PROFILE_VARIABLE } from "../../config/session-variables.ts";
import { findPlaces, type Places } from "../../shared/files/places.ts";
import type { Operations, ShellCaller } from "../cli/operations.ts";
import type { GlobalOptions } from "../cli/run.ts";
import { type OpenSession, openCurrentRelease, sendRequest } from "./connection.ts";
import type { OperationRequest, Request } from "./messages.ts";
import { getRecordPath, readRecord } from "./records.ts";

async function openOrStart(
  places: Places,
  name: string,
  caller: ShellCaller,
): Promise<OpenSession> {
  const running = await openCurrentRelease(readRecord(getRecordPath(places, name)));

  return running ?? (await import("./start.ts")).startSession(places, name, caller);
}

export function createSessionOperations(
  name: string,
  { approve, profile }: GlobalOptions,
  caller: ShellCaller,
): Operations {
  const env = { ...process.env, ...(profile !== undefined && { [PROFILE_VARIABLE]: profile }) };
  const places = findPlaces(process.cwd(), env);

  const forward =
    <Result>(operation: keyof Operations) =>
    async (...args: OperationRequest["args"]): Promise<Result> => {
      const request: Request = {
        kind: "operation",
        operation,
        args,
        env,
        approve,
        canAsk: caller.ask !== undefined,
      };

      return (await sendRequest(
        await openOrStart(places, name, caller),
        request,
        caller,
      )) as Result;
    };

  return {
    callTool: forward("callTool"),
    listResources: forward("listResources"),
    readResource: forward("readResource"),
    listPrompts: forward("listPrompts"),
    getPrompt: forward("getPrompt"),
  };
}
