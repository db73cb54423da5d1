// Runs in the browser, in the page around an app. It relays between the app's frame and `host.ts`.
import {
  AppBridge,
  buildAllowAttribute,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";
import manifest from "../../../package.json" with { type: "json" };

const setText = (id: string, text: string): void =>
  document.getElementById(id)?.replaceChildren(text);

async function fetchJson<T>(path: string, body?: unknown): Promise<T> {
  const response = await fetch(
    path,
    body ? { method: "POST", body: JSON.stringify(body) } : {},
  ).catch(() => {
    throw new Error("The terminal session has ended");
  });

  if (!response.ok) throw new Error(await response.text());

  return response.json();
}

const relay =
  (method: string) =>
  async <T>(params: unknown): Promise<T> => {
    setText("status", "Waiting: the terminal may be asking for your consent");

    try {
      const result = await fetchJson<T>("request", { method, params });

      setText("status", "");

      return result;
    } catch (error) {
      setText("status", (error as Error).message);
      throw error;
    }
  };

interface PageSetup {
  server: string;
  tool: { name: string; inputSchema: { type: "object" } };
  args: Record<string, unknown>;
  permissions: Parameters<typeof buildAllowAttribute>[0];
  canMessage: boolean;
  appUrl: string;
}

const { server, tool, args, permissions, canMessage, appUrl } = await fetchJson<PageSetup>("setup");
document.title = `${server}/${tool.name}`;
setText("title", document.title);

const frame = document.createElement("iframe");
// `allow-same-origin` is safe here: the app runs on its own port, so its origin is not this page's.
frame.sandbox.value = "allow-scripts allow-same-origin allow-forms";
frame.allow = buildAllowAttribute(permissions);
frame.title = document.title;
document.body.append(frame);

const conversationCapabilities = canMessage
  ? { message: { text: {} }, updateModelContext: { text: {} } }
  : {};
const theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
const bridge = new AppBridge(
  null,
  { name: "mcp-manager", version: manifest.version },
  { serverTools: {}, serverResources: {}, openLinks: {}, ...conversationCapabilities },
  {
    hostContext: {
      theme,
      platform: "web",
      displayMode: "inline",
      locale: navigator.language,
      toolInfo: { tool },
    },
  },
);
bridge.oncalltool = relay("tools/call");
bridge.onreadresource = relay("resources/read");
bridge.onlistresources = relay("resources/list");
bridge.onmessage = relay("ui/message");
bridge.onupdatemodelcontext = relay("ui/update-model-context");
bridge.onopenlink = relay("ui/open-link");
bridge.oninitialized = async () => {
  await bridge.sendToolInput({ arguments: args });

  const { value, reason } = await fetchJson<{
    value?: Parameters<typeof bridge.sendToolResult>[0];
    reason?: string;
  }>("result");

  await (value ? bridge.sendToolResult(value) : bridge.sendToolCancelled({ reason }));
};

const appWindow = frame.contentWindow as Window;
await bridge.connect(new PostMessageTransport(appWindow, appWindow));
frame.src = appUrl;
