// Uses an official TypeScript client as its users do, and prints what it saw as JSON.
// Usage: client.mjs 1|2 PAGE stdio COMMAND ARG... or client.mjs 1|2 PAGE http|sse ADDRESS
const [generation, page, kind, address, ...args] = process.argv.slice(2);

const modules = {
  1: ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js", "sdk/client/sse.js"],
  2: ["client", "client/stdio"],
}[generation];
const sdk = Object.assign({}, ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))));

const transport = {
  stdio: () => new sdk.StdioClientTransport({ command: address, args, env: process.env }),
  http: () => new sdk.StreamableHTTPClientTransport(new URL(address)),
  sse: () => new sdk.SSEClientTransport(new URL(address)),
}[kind]();
const client = new sdk.Client({ name: "typescript", version: generation }, { versionNegotiation: { mode: "auto" } });
await client.connect(transport);

const progress = [];
const options = { onprogress: (notice) => progress.push(notice.message) };
const call = (name, values) =>
  generation === "1" ? client.callTool({ name, arguments: values }, undefined, options) : client.callTool({ name, arguments: values }, options);

console.log(
  JSON.stringify({
    protocol: client.getNegotiatedProtocolVersion?.(),
    tools: (await client.listTools()).tools.map((tool) => tool.name),
    opened: (await call("browser_navigate", { url: page })).content[0].text,
    clicked: (await call("browser_click", { target: "Ring" })).content[0].text,
    refused: (await call("browser_click", { target: "e999" })).isError,
    picture: (await call("browser_take_screenshot", {})).content[1].mimeType,
    task: (await call("browser_agent", { task: "Ring again" })).structuredContent,
    progress,
  }),
);
await client.close();
