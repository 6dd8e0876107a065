// A tool loop that streams its replies, with the npm package openai.
import { text } from "node:stream/consumers";
import OpenAI from "openai";

const orderStatus = {
  name: "order_status",
  description: "Says where an order is.",
  parameters: { type: "object", properties: { order: { type: "string" } }, required: ["order"] },
  parse: JSON.parse,
  function: ({ order }) => `Order ${order} was shipped on Monday.`,
};

const runner = new OpenAI().chat.completions.runTools({
  model: "gpt-5.4-mini",
  stream: true,
  messages: [{ role: "user", content: await text(process.stdin) }],
  tools: [{ type: "function", function: orderStatus }],
});
console.log(await runner.finalContent());
