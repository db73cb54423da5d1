import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { followGuide } from "../support/guides.ts";
import { sandbox } from "../support/sandbox.ts";
import { ROOT } from "../support/servers.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");

const listPages = (folder) =>
  readdirSync(join(ROOT, folder), { recursive: true })
    .filter((name) => name.endsWith(".md"))
    .map((name) => join(folder, name));

const readWithoutCodeBlocks = (page) => read(page).replace(/^ *```[\s\S]*?^ *```$/gm, "");

/** The anchors that GitHub gives to a page's headings. A repeated heading gets `-1`, `-2` and so on. */
function listAnchors(page) {
  const anchors = [];

  for (const [, heading] of readWithoutCodeBlocks(page).matchAll(/^#+ (.+)$/gm)) {
    const slug = heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-");

    let anchor = slug;
    for (let count = 1; anchors.includes(anchor); count++) anchor = `${slug}-${count}`;
    anchors.push(anchor);
  }

  return anchors;
}

function listRelativeLinks(page) {
  const prose = readWithoutCodeBlocks(page).replace(/`[^`\n]*`/g, "");

  return [...prose.matchAll(/\]\(([^)\s]+)/g)]
    .map(([, link]) => link)
    .filter((link) => !URL.canParse(link));
}

function isBrokenLink(page, link) {
  const [path, anchor] = link.split("#");
  const target = path ? join(dirname(page), path) : page;

  if (!existsSync(join(ROOT, target))) return true;

  return anchor !== undefined && !listAnchors(target).includes(anchor);
}

test.each(listPages("docs/guides"))("%s works as written", async (guide) => {
  using box = sandbox();

  await followGuide(box, read(guide));
});

test("every relative link in the docs leads to a file, and to its heading", () => {
  const brokenLinks = ["README.md", "CHANGELOG.md", ...listPages("docs")].flatMap((page) =>
    listRelativeLinks(page)
      .filter((link) => isBrokenLink(page, link))
      .map((link) => `${page}: ${link}`),
  );

  expect(brokenLinks).toEqual([]);
});
