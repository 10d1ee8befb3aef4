import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { getWorld } from "workflow/runtime";
import { POST } from "./.well-known/workflow/v1/flow.mjs";

createServer(async (request, response) => {
  const init = { method: "POST", headers: request.headers, body: await buffer(request) };
  const answer = await POST(new Request(`http://localhost${request.url}`, init));
  response.writeHead(answer.status, Object.fromEntries(answer.headers));
  for await (const chunk of answer.body) response.write(chunk);
  response.end();
}).listen(process.env.PORT, "127.0.0.1");

await (await getWorld()).start();
console.log("Worker is ready");
