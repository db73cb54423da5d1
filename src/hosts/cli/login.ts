import type { Manager } from "../../runtime/manager.ts";
import { LONGEST_TIMER_MS } from "../../shared/limits.ts";
import { Failure, UsageFailure } from "../../shared/problem.ts";
import { plural } from "../../shared/text.ts";
import { canPrompt, print, prompt, warn } from "./output.ts";

export async function login(
  manager: Manager,
  name: string,
  { timeout }: { timeout: string },
): Promise<void> {
  if (!(Number(timeout) > 0))
    throw new UsageFailure(
      "--timeout is not a positive number",
      "Give it in seconds, as in --timeout 300.",
    );

  const done = new AbortController();
  const expiry = AbortSignal.timeout(Math.min(Math.ceil(Number(timeout) * 1000), LONGEST_TIMER_MS));
  const signal = AbortSignal.any([done.signal, expiry]);
  const countTools = (): string => plural(manager.server(name).catalog?.tools.length ?? 0, "tool");

  if (await manager.signIns.hasWorkingSignIn(name))
    return print(`Already signed in to ${name} (${countTools()}).`);

  const readPastedAddress = async (
    offer: (address: string) => string | undefined,
  ): Promise<void> => {
    const address = await prompt(
      "If the browser is on another machine, paste the address it ends up at: ",
      signal,
    );
    if (address === undefined) return done.abort();

    const refusal = offer(address);
    if (!refusal) return;

    warn(refusal);

    return readPastedAddress(offer);
  };

  try {
    await manager.signIns.signIn(name, {
      signal,
      onAuthorize(url, offer) {
        print(`Sign in to ${name} in your browser:\n${url}`);
        if (canPrompt()) void readPastedAddress(offer);
      },
    });
  } catch (error) {
    throw expiry.aborted
      ? new Failure(`Sign-in was not finished in ${timeout} s`, "Try again, or raise --timeout.")
      : error;
  } finally {
    done.abort();
  }

  print(`Signed in to ${name} (${countTools()}).`);
}

export async function logout(manager: Manager, name: string): Promise<void> {
  const wasSignedIn = await manager.signIns.signOut(name);

  print(wasSignedIn ? `Signed out of ${name}.` : `You were not signed in to ${name}.`);
}
