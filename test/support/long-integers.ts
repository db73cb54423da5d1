/** JavaScript rounds this to 1234567890123450000, which still looks like a real id. */
export const ID = "1234567890123450037";
export const ROUNDED = "may have been rounded";

const integer = { type: "integer" };
const properties = {
  id: integer,
  key: { type: "string" },
  ids: { type: "array", items: integer },
  mass: { type: "number" },
};
export const GET_TOOL = { name: "get", inputSchema: { type: "object", properties } };

/** The text of the arguments of each call to `get` that an HTTP fixture has received. */
export const receivedArguments = (server) =>
  server.requests
    .filter(({ message }) => message.params?.name === "get")
    .map(({ body }) => /"arguments":(\{.*?\})/.exec(body)[1]);

/** Makes an HTTP fixture ask for an id during a call to `ask`, and take the answer. */
export function createIdQuestion({ stateless }) {
  const requestedSchema = { type: "object", properties: { id: integer } };
  const question = { method: "elicitation/create", params: { message: "Which?", requestedSchema } };
  const answered = Promise.withResolvers();

  async function intercept({ message, body }, response) {
    const send = (data) =>
      response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", ...data })}\n\n`);

    if (message.id === "question" || message.params?.inputResponses) answered.resolve(body);
    if (message.params?.name !== "ask") return false;

    response.writeHead(200, { "content-type": "text/event-stream" });
    if (stateless && !message.params.inputResponses) {
      send({
        id: message.id,
        result: { resultType: "input_required", inputRequests: { question } },
      });
    } else {
      if (!stateless) send({ id: "question", ...question });
      await answered.promise;
      send({ id: message.id, result: { content: [] } });
    }

    return response.end();
  }

  return { intercept, answer: answered.promise };
}
