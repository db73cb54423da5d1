import { chromium } from "playwright-core";
import { expect, test } from "vitest";
import { call, scriptedModel } from "../support/model.ts";
import { interactivePi } from "../support/pi.ts";
import { findProgram } from "../support/programs.ts";
import { sandbox } from "../support/sandbox.ts";
import { basicApp } from "../support/servers.ts";
import { CHROMIUM } from "./check-programs.ts";

const executablePath = findProgram(CHROMIUM);

test("a real app renders the result, calls a tool and writes to the conversation, and stops with Pi", async () => {
  using box = sandbox({ clock: basicApp({ exposure: "direct" }) });
  using model = await scriptedModel(box, [call("mcp__clock__get_time"), "Shown"]);
  await using pi = await interactivePi(box);

  await pi.submit("Go");
  await pi.sees("Shown");
  await expect.poll(() => box.opened()).toHaveLength(1);

  await using browser = await chromium.launch({ executablePath, args: ["--disable-quic"] });
  const page = await browser.newPage();
  await page.goto(box.opened()[0]);
  const app = page.frameLocator("iframe");
  const time = () => app.locator("#server-time").textContent();
  await expect.poll(time).toBe(model.results()[0]);

  await app.locator("#get-time-btn").click();
  await pi.sees('The app of the MCP server "clock" wants to call get-time');
  pi.press("down", "enter");
  await expect
    .poll(async () => Date.parse(await time()))
    .toBeGreaterThan(Date.parse(model.results()[0]));

  await app.locator("#message-text").fill("Hello from the page");
  await app.locator("#send-message-btn").click();
  await pi.sees("wants to add this to the conversation");
  pi.press("down", "enter");
  await pi.sees("Finished");
  expect(model.messages("user").at(-1)).toContain("Hello from the page");

  const [, frame] = page.frames();
  await expect(frame.evaluate(() => parent.document.title)).rejects.toThrow(/cross-origin/);
  await expect(frame.evaluate(() => fetch(location.href))).rejects.toThrow(/Failed to fetch/);

  pi.press("ctrl+d");
  await pi.exited;
  await expect(fetch(box.opened()[0])).rejects.toThrow();
});
