import type { Conversion } from "./convert-value.ts";
import type { FieldReader } from "./field-reader.ts";

export interface TimeoutConversion extends Conversion {
  /** The client's `timeout` is in milliseconds. */
  millisecondTimeout?: boolean | undefined;
}

const DEFAULT_TIMEOUT_SECONDS = 60;

function readRequestSeconds(
  entry: FieldReader,
  { millisecondTimeout, syntax, notes }: TimeoutConversion,
): number | undefined {
  const timeout = entry.take("timeout");
  const seconds = entry.take("tool_timeout_sec");

  // No server starts in under a second, so a number below 1000 was meant as seconds.
  const isInMilliseconds = (millisecondTimeout || syntax === "any") && Number(timeout) >= 1000;
  const milliseconds = Number(
    entry.take("requestTimeoutMs") ?? (isInMilliseconds ? timeout : undefined),
  );

  if (milliseconds > 0) {
    notes.add(`The timeout of ${milliseconds} ms becomes ${milliseconds / 1000} s`);

    return milliseconds / 1000;
  }

  const requestSeconds = Number(seconds ?? timeout);

  return requestSeconds > 0 ? requestSeconds : undefined;
}

/** Some clients have one timeout for starting and one for requests. Ours covers both, so it is the longer of the two. */
export function convertTimeout(
  entry: FieldReader,
  conversion: TimeoutConversion,
): number | undefined {
  const requestSeconds = readRequestSeconds(entry, conversion);
  const startupMs = Number(entry.take("startup_timeout_ms"));
  const startupSeconds = Number(entry.take("startup_timeout_sec") ?? startupMs / 1000);

  const isStartupLonger = startupSeconds > (requestSeconds ?? DEFAULT_TIMEOUT_SECONDS);
  if (!isStartupLonger) return requestSeconds;

  conversion.notes.add(
    `The ${startupSeconds} s that it has to start become the timeout of each request`,
  );

  return startupSeconds;
}
