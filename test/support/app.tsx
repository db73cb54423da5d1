import { stripVTControlCharacters } from "node:util";
import { render } from "ink-testing-library";
import { expect } from "vitest";
import { App } from "../../components/App.tsx";
import { mountInMemory } from "../../components/mounts/memory.tsx";
import { terminalPaint } from "../../components/mounts/paint.ts";
import { Controller } from "../../src/commands/controller.ts";
import { begin } from "../../src/commands/open.ts";
import { bytesOf, pasted, rowIn } from "./keys.ts";
import { managerIn } from "./manager.ts";

/** ink-testing-library is 100 columns wide, so wider screens are drawn through the bridge's streams. */
function mount(surroundings, columns, rows) {
  if (columns <= 100) {
    const ink = render(<App surroundings={surroundings} />);
    return { frame: ink.lastFrame, input: ink.stdin.write, unmount: ink.unmount };
  }
  const screen = mountInMemory(surroundings, {
    onFrame() {},
    onError: (error) => expect.unreachable(String(error)),
  });
  return { ...screen, frame: () => screen.frame(columns, rows).join("\n") };
}

/** The manager on a sandbox, driven by keys, once its servers have settled. */
export async function launch(box, { columns = 80, rows = 24, settle = true, host = {} } = {}) {
  const manager = managerIn(box, { ask: (...question) => controller.ask(...question), ...host });
  const controller = new Controller(manager);
  const terminal = { copied: [], closed: false };
  controller.terminal = {
    copy: (text) => terminal.copied.push(text),
    lend: (work) => work(),
    close: () => Object.assign(terminal, { closed: true }),
  };
  controller.ui.setState({ size: { columns, rows } });
  const ink = mount({ controller, paint: terminalPaint(true) }, columns, rows);
  const rest = async () => {
    for (let turn = 0; turn < 2; turn++) {
      await new Promise(setImmediate);
      await controller.idle();
    }
    await new Promise(setImmediate);
  };
  manager.start("all");
  await begin(controller, { kind: "manager" });
  if (settle) await manager.settled();
  manager.fleet.logbook.flush();
  await rest();

  const app = {
    manager,
    terminal,
    raw: () => ink.frame(),
    screen: () => stripVTControlCharacters(ink.frame()),
    /** The screen as one line, for text that may wrap. */
    text: () => app.screen().replace(/\s+/g, " "),
    row: (name) => rowIn(app.screen(), name),
    cursor: () =>
      app
        .screen()
        .split("\n")
        .find((line) => line.startsWith(">")) ?? "",
    sees: (text) => expect.poll(app.text).toContain(text),
    async press(...keys) {
      for (const key of keys) ink.input(bytesOf(key));
      await rest();
    },
    paste: (text) => app.press(pasted(text)),
    async [Symbol.asyncDispose]() {
      controller.close();
      await controller.idle();
      ink.unmount();
      await manager.close();
    },
  };
  return app;
}
