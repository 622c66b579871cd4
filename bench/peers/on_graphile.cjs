// Graphile Worker's burst, until it has stored every job as complete. Arguments: DATABASE_URL SCHEDULES
const assert = require("node:assert");
const { setTimeout: sleep } = require("node:timers/promises");
const { Logger, parseCronItems, run, runMigrations } = require("graphile-worker");
const { Client } = require("pg");

const logger = new Logger(() => (level, message) => level === "error" && console.error(message));
const worker = {
  concurrentJobs: 24,
  maxPoolSize: 25,
  localQueue: { size: 500 },
  completeJobBatchDelay: 0,
  failJobBatchDelay: 0,
};

async function burst(connectionString, total) {
  await runMigrations({ connectionString, logger });
  const db = new Client(connectionString);
  await db.connect();

  // Its cron has no seconds.
  const due = new Date(Math.ceil((Date.now() + 4000) / 60000) * 60000);
  const match = `${due.getUTCMinutes()} ${due.getUTCHours()} * * *`;
  const items = Array.from({ length: total }, (_, n) => ({ task: "noop", match, identifier: `s${n}`, payload: { n } }));
  const ran = new Set();
  const taskList = { noop: ({ n }) => void ran.add(n) };
  await run({ connectionString, logger, taskList, parsedCronItems: parseCronItems(items), preset: { worker } });
  assert(Date.now() < due, "starting ran into the due time");

  await sleep(due - Date.now());
  while (ran.size < total || (await db.query("SELECT FROM graphile_worker._private_jobs LIMIT 1")).rowCount) {
    assert(Date.now() - due < 180000, `only ${ran.size} ran`);
    await sleep(10);
  }
  console.log((1000 * total) / (Date.now() - due));
  process.exit(0);
}

burst(process.argv[2], Number(process.argv[3])).catch((error) => {
  console.error(error);
  process.exit(1);
});
