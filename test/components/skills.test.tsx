import { expect, test } from "vitest";
import { launch } from "../support/app.tsx";
import { createSkill, publishSkills, skillServer } from "../support/extensions.ts";
import { sandbox } from "../support/sandbox.ts";

test("the manager lists a skill with its cost, and shows, allows, revokes and hides it", async () => {
  using box = sandbox({ docs: skillServer() });
  publishSkills(box, { style: createSkill("style", "Write plainly.") });
  await using app = await launch(box);

  await app.press("Y");
  expect(app.cursor()).toMatch(/style.*asks first.*tokens/);

  await app.press("enter", "enter");
  await app.sees("Write plainly.");

  await app.press("escape", "down", "enter");
  await expect.poll(app.cursor).toContain("allowed");

  await app.press("enter", "down", "enter");
  await expect.poll(app.cursor).toContain("asks first");

  await app.press("enter", "end", "enter");
  await expect.poll(app.cursor).toContain("hidden");
});
