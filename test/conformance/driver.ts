// Plays the user for the conformance suite: it writes a config, signs in when asked, accepts forms and calls tools.

import { readSkillFile } from "../../src/runtime/skills/files.ts";
import { listSkillPaths } from "../../src/shared/skills.ts";
import { createTestManager } from "../support/manager.ts";
import { sandbox } from "../support/sandbox.ts";

const {
  MCP_CONFORMANCE_CONTEXT,
  MCP_CONFORMANCE_SCENARIO = "",
  MCP_CONFORMANCE_PROTOCOL_VERSION,
} = process.env;
const context = JSON.parse(MCP_CONFORMANCE_CONTEXT ?? "{}");
/** A real user would give up on a server that never accepts the sign-in. */
const MOST_SIGN_INS = 3;

const box = sandbox({
  suite: {
    url: process.argv.at(-1),
    protocol:
      MCP_CONFORMANCE_PROTOCOL_VERSION === "2026-07-28"
        ? MCP_CONFORMANCE_PROTOCOL_VERSION
        : undefined,
    oauth: {
      clientId: context.client_id,
      clientSecret: context.client_secret,
      privateKey: context.private_key_pem,
      signingAlgorithm: context.signing_algorithm,
      grantType: MCP_CONFORMANCE_SCENARIO.includes("client-credentials")
        ? "client_credentials"
        : undefined,
    },
  },
});

function fillField({ initial, required, options, kind }) {
  if (initial !== undefined) return initial;
  if (!required) return "";
  if (options) return options[0].value;

  return kind === "text" ? "test" : "1";
}

const manager = createTestManager(box, {
  clientDocuments: () => "https://conformance-test.local/client-metadata.json",
  ask: async ({ fields = [] }) => {
    return {
      key: "enter",
      value: "yes",
      ticked: [],
      values: Object.fromEntries(fields.map((field) => [field.name, fillField(field)])),
    };
  },
  openUrl: async () => {},
});

let signIns = 0;
async function retryAfterSignIn(work) {
  try {
    return await work();
  } catch (error) {
    if (manager.getServerState("suite") !== "needs-auth" || ++signIns > MOST_SIGN_INS) throw error;
  }

  const visit = async (url, offer) =>
    offer((await fetch(url, { redirect: "manual" })).headers.get("location") ?? "");
  await manager.signIns
    .signIn("suite", { signal: AbortSignal.timeout(60_000), onAuthorize: visit })
    .catch((error) => {
      if (!error.message.startsWith("Needs sign-in")) throw error;
    });

  return retryAfterSignIn(work);
}

function sampleArguments(
  { inputSchema: { properties = {}, required = Object.keys(properties) } },
  tools,
) {
  const samples = {
    string: "test",
    number: 2,
    integer: 2,
    boolean: true,
    object: tools[0].inputSchema,
  };
  return Object.fromEntries(required.map((name) => [name, samples[properties[name]?.type]]));
}

try {
  await retryAfterSignIn(() => manager.connect("suite"));
  const { tools, prompts, skills, capabilities } = manager.server("suite").catalog;
  const calls =
    context.toolCalls ??
    tools.map((tool) => ({ name: tool.name, arguments: sampleArguments(tool, tools) }));
  for (const call of calls)
    await retryAfterSignIn(() => manager.call("suite", call.name, call.arguments)).catch((error) =>
      console.error(error.message),
    );

  // A user who has only connected wants no skill yet. Otherwise they load one, and then a file of it.
  for (const skill of MCP_CONFORMANCE_SCENARIO.endsWith("no-prefetch") ? [] : (skills ?? []))
    try {
      for (const path of listSkillPaths(skill))
        await readSkillFile(manager, { server: "suite", skill }, path);
    } catch (error) {
      console.error(error.message);
    }

  const browsesResources = capabilities.resources && !skills;
  const request = (method, params = {}) => manager.connection("suite").request(method, params);
  for (const { uri } of browsesResources ? (await request("resources/list")).resources : [])
    await request("resources/read", { uri });
  for (const { name } of prompts) await request("prompts/get", { name });
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await manager.close();
  box[Symbol.dispose]();
}
