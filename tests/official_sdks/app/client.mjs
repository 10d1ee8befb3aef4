// The same commands as in ../orders.py. Each prints its result as JSON.
import { getRun, resumeHook, start } from "workflow/api";
import { getWorld } from "workflow/runtime";

const commands = {
  start: async (name, ...input) =>
    (await start({ workflowId: `workflow//./workflows/orders//${name}` }, input, { namespace: process.env.START_IN })).runId,
  resume: async (token, by) => (await resumeHook(token, { by })).runId,
  result: (runId) => getRun(runId).returnValue,
  async stream(runId) {
    const words = [];
    for await (const word of getRun(runId).getReadable()) words.push(word);
    return words;
  },
};

if (process.env.LOSE_MESSAGES) (await getWorld()).queue = async () => ({ messageId: null });
const [command, ...rest] = process.argv.slice(2);
console.log(JSON.stringify(await commands[command](...rest)));
