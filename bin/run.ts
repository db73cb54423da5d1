import { main } from "../src/hosts/cli/program.ts";

/** React and Ink load only when there is something to draw. */
export function run(): Promise<void> {
  return main(async () => (await import("../components/mounts/terminal.tsx")).mountInTerminal);
}
