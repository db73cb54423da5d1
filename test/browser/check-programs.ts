import { requirePrograms } from "../support/programs.ts";

export const CHROMIUM = process.env.CHROMIUM ?? "chromium";

export function setup() {
  requirePrograms({ [CHROMIUM]: "chromium" });
}
