// Signs up through the official MCP SDK, and prints what it saw. Arguments: the binary, the form's address, the SDK's negotiation mode.
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [command, url, mode] = process.argv.slice(2);
const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
await client.connect(new StdioClientTransport({ command, args: ["mcp"], env: process.env }));

/**
 * @param {string} name
 * @param {object} args
 */
async function call(name, args) {
  const result = await client.callTool({ name, arguments: args });
  if (result.isError) throw new Error(result.content[0].text);
  return result.content;
}

const { tools } = await client.listTools();
await call("navigate", { url });
const [{ text: page }] = await call("snapshot", {});
const ref = (/** @type {string} */ name) => page.slice(page.indexOf(name)).match(/@e\d+/)[0];
await call("fill", { selector: ref("Name"), value: "Zoë 中" });
const [, picture] = await call("screenshot", {});
const [{ text: result }] = await call("click", { selector: ref("Join") });
console.log(JSON.stringify({ tools, result, picture, instructions: client.getInstructions() }));
await client.close();
