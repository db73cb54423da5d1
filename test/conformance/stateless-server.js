// The tools and the prompt that the official suite's `input-required` scenarios ask for, on the stateless revision.
import { inputRequired, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

const text = (value) => ({ type: "text", text: value });

const form = (name, type = "string") =>
  inputRequired.elicit({
    message: `Give a ${name}`,
    requestedSchema: { type: "object", properties: { [name]: { type } }, required: [name] },
  });
const sampling = inputRequired.createMessage({
  messages: [{ role: "user", content: text("Name a capital") }],
  maxTokens: 100,
});
const roots = inputRequired.listRoots();

/** For each tool, its rounds of questions. */
const ROUNDS = {
  elicitation: [{ user_name: form("name") }],
  sampling: [{ capital_question: sampling }],
  list_roots: [{ client_roots: roots }],
  request_state: [{ confirm: form("ok", "boolean") }],
  tampered_state: [{ confirm: form("ok", "boolean") }],
  capabilities: [{ greeting: sampling }],
  multiple_inputs: [{ user_name: form("name"), greeting: sampling, client_roots: roots }],
  multi_round: [{ step1: form("name") }, { step2: form("color") }],
};

/** The next round of questions, or else what `finish` makes of the last answers. */
function continueRounds(rounds, { mcpReq }, finish) {
  const round = Number(mcpReq.requestState() ?? 0);
  if (round >= rounds.length)
    return finish(text(`state-ok ${JSON.stringify(mcpReq.inputResponses)}`));

  return inputRequired({ inputRequests: rounds[round], requestState: String(round + 1) });
}

function createServer() {
  const server = new McpServer({ name: "stateless", version: "1" });

  for (const [name, rounds] of Object.entries(ROUNDS))
    server.registerTool(`test_input_required_result_${name}`, { description: name }, (context) =>
      continueRounds(rounds, context, (block) => ({ content: [block] })),
    );

  server.registerPrompt("test_input_required_result_prompt", { description: "Asks" }, (context) =>
    continueRounds([{ user_context: form("context") }], context, (content) => ({
      messages: [{ role: "user", content }],
    })),
  );

  return server;
}

serveStdio(createServer, { legacy: "reject" });
