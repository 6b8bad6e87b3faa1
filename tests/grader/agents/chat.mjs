// An agent that shares nothing with the book: JavaScript, Chat Completions, and tools of its own naming.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

const tools = {
  fetchDocument: ["Shows the text of a file.", ["filename"], (a) => readFileSync(a.filename, "utf8")],
  put: ["Store text.", ["filename", "body"], (a) => writeFileSync(a.filename, a.body) ?? "Stored."],
  swap: ["Replace one passage of a file.", ["filename", "find", "replacement"], swap],
  terminal: ["Whatever you would type.", ["cmd", "why"], terminal],
};

function swap({ filename, find, replacement }) {
  const parts = readFileSync(filename, "utf8").split(find);
  if (parts.length !== 2) throw new Error("The passage must appear once.");
  writeFileSync(filename, parts.join(replacement));
  return "Swapped.";
}

function terminal({ cmd }) {
  const { stdout, stderr, status } = spawnSync("sh", ["-c", cmd], { encoding: "utf8" });
  return `${stdout}${stderr}[status ${status}]`;
}

const specs = Object.entries(tools).map(([name, [description, required]]) => {
  const properties = Object.fromEntries(required.map((each) => [each, { type: "string" }]));
  return { type: "function", function: { name, description, parameters: { type: "object", properties, required } } };
});
const messages = [{ role: "user", content: process.argv.at(-1) }];
while (true) {
  const response = await fetch(`${process.env.OPENAI_BASE_URL}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${process.env.OPENAI_API_KEY}` },
    body: JSON.stringify({ model: "any", messages, tools: specs }),
  });
  const { message } = (await response.json()).choices[0];
  if (!message.tool_calls) break;
  messages.push(message);
  for (const call of message.tool_calls) {
    let content;
    try {
      content = tools[call.function.name][2](JSON.parse(call.function.arguments));
    } catch (error) {
      content = String(error);
    }
    messages.push({ role: "tool", tool_call_id: call.id, content });
  }
}
