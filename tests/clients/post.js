// Posts each line of stdin to an address with Node's fetch, and prints each reply on a line.
import { createInterface } from "node:readline";

for await (const body of createInterface({ input: process.stdin })) {
  const reply = await fetch(process.argv[2], { method: "POST", headers: { "Content-Type": "application/json" }, body });
  console.log(await reply.text());
}
