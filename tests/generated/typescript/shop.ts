// A partner's program. Its first argument names a step, which tests/generated/clients.py judges.
import { readFileSync } from "node:fs";
import createClient from "openapi-fetch";
import { Webhook } from "standardwebhooks";
import type { components, paths } from "./duely.js";

const client = createClient<paths>({
  baseUrl: process.env.DUELY_URL,
  headers: { Authorization: `Bearer ${process.env.DUELY_KEY}` },
});

type Call = components["schemas"]["RunCall"];

function verifyCall(secret: string, body: Buffer, headers: Record<string, string>): Call {
  const call = new Webhook(secret).verify(body, headers) as Call;
  if (call.type !== "run") throw new Error("not a run");
  if (Date.now() > Date.parse(call.deadline)) throw new Error("past its deadline");
  return call;
}

function accepted<T>({ data, error }: { data?: T; error?: unknown }): T {
  if (data === undefined) throw new Error(JSON.stringify(error));
  return data;
}

const [step, id] = process.argv.slice(2);
const params = { path: { id } };
const plan = { job: "order", external_id: "plan", recurrence: { every: "P1M" } };

if (step === "create") {
  accepted(await client.POST("/v1/jobs", { body: { name: "order", handler: "echo" } }));
  const ends = { max_runs: 12, start_at: "2040-01-31T09:00", end_at: "2042-01-01", paused_until: "2040-06-01" };
  const body = { ...plan, ...ends, payload: { price: "10.00" }, calendar: { holidays: "GB-ENG" } };
  console.log(accepted(await client.POST("/v1/schedules", { body })).id);
} else if (step === "price") {
  const reply = await client.PATCH("/v1/schedules/{id}", { params: { path: { id } }, body: { payload: { price: "12.00" } } });
  accepted(reply);
} else if (step === "bulk") {
  const schedules = [{ ...plan, payload: { price: "14.00" } }];
  accepted(await client.POST("/v1/schedules/bulk", { body: { schedules, on_conflict: "update" } }));
} else if (step === "clear") {
  accepted(await client.PATCH("/v1/schedules/{id}", { params, body: { max_runs: null } }));
} else if (step === "edit-job") {
  accepted(await client.PATCH("/v1/jobs/{job}", { params: { path: { job: id } }, body: { concurrency: 7 } }));
} else if (step === "cancel") {
  accepted(await client.POST("/v1/runs/cancel", { body: { external_id: id } }));
} else if (step === "verify") {
  console.log(verifyCall(process.env.SIGNING_SECRET!, readFileSync(0), JSON.parse(id)).run_id);
} else {
  throw new Error(`there is no step ${step}`);
}
