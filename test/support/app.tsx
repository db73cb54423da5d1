import assert from "node:assert/strict";
import { stripVTControlCharacters } from "node:util";
import { render } from "ink-testing-library";
import { expect } from "vitest";
import { App } from "../../components/App.tsx";
import { mountInMemory } from "../../components/mounts/memory.tsx";
import { createTerminalPaint } from "../../components/mounts/paint.ts";
import { Controller } from "../../src/hosts/tui/controller.ts";
import { runOpeningCommand } from "../../src/hosts/tui/open.ts";
import { encodeKey, encodePaste, findScreenRow, removeBoxSides } from "./keys.ts";
import { createTestManager } from "./manager.ts";

/** ink-testing-library is 100 columns wide, so wider screens are drawn through the bridge's streams. */
function mount(surroundings, size) {
  if (size.columns <= 100) {
    const ink = render(<App surroundings={surroundings} />);
    return {
      frame: ink.lastFrame,
      frames: ink.frames,
      input: ink.stdin.write,
      unmount: ink.unmount,
    };
  }
  const screen = mountInMemory(surroundings, {
    onFrame() {},
    onError: (error) => expect.unreachable(String(error)),
  });
  return { ...screen, frame: () => screen.frame(size.columns, size.rows).join("\n") };
}

/** Renders the manager in a sandbox, and waits for its servers to settle. Tests control it with keys. */
export async function launch(
  box,
  { columns = 80, rows = 24, settle = true, host = {}, policy = "all", opening = "manager" } = {},
) {
  const manager = createTestManager(box, {
    ask: (...question) => controller.ask(...question),
    ...host,
  });
  const controller = new Controller(manager);

  // The UI state must be plain data after every change, in every test.
  const uncloneable = [];
  controller.ui.subscribe((state) => {
    try {
      assert.deepEqual(structuredClone(state), state);
    } catch (error) {
      uncloneable.push(error);
    }
  });

  const terminal = { copied: [], closed: false };
  controller.terminal = {
    copy: (text) => terminal.copied.push(text),
    lend: (work) => work(),
    close: () => Object.assign(terminal, { closed: true }),
  };
  controller.ui.setState({ size: { columns, rows } });
  const size = { columns, rows };
  const ink = mount({ controller, paint: createTerminalPaint(true) }, size);

  const waitUntilIdle = async () => {
    for (let turn = 0; turn < 2; turn++) {
      await new Promise(setImmediate);
      await controller.idle();
    }
    await new Promise(setImmediate);
  };

  manager.start(policy);
  const begun = runOpeningCommand(controller, { kind: opening });
  // `begin` for any other opening resolves only after its questions are answered.
  if (opening === "manager") await begun;
  if (settle) await manager.settled();
  manager.connections.logs.flush();
  await waitUntilIdle();

  const app = {
    manager,
    terminal,
    ui: controller.ui,
    /** How many frames have been drawn, at up to 100 columns. */
    frames: () => ink.frames.length,
    /** For a screen that began wider than 100 columns. */
    resize: (columns, rows) => Object.assign(size, { columns, rows }),
    raw: () => ink.frame(),
    screen: () => stripVTControlCharacters(ink.frame()),
    /** The screen as one line, for text that may wrap. */
    text: () => removeBoxSides(app.screen()).replace(/\s+/g, " "),
    row: (name) => findScreenRow(app.screen(), name),
    cursor: () =>
      removeBoxSides(app.screen())
        .split("\n")
        .find((line) => line.startsWith(">")) ?? "",
    sees: (text) => expect.poll(app.text).toContain(text),
    async press(...keys) {
      for (const key of keys) ink.input(encodeKey(key));
      await waitUntilIdle();
    },
    paste: (text) => app.press(encodePaste(text)),
    async [Symbol.asyncDispose]() {
      controller.close();
      await controller.idle();
      ink.unmount();
      await manager.close();
      expect(uncloneable).toEqual([]);
    },
  };
  return app;
}
