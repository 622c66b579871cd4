// Graphile Worker's burst, until it has stored every job as complete. Arguments: DATABASE_URL JOBS NAME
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

const ran = new Set();
let firstAt;
const taskList = {
  noop({ n }) {
    firstAt ??= Date.now();
    ran.add(n);
  },
};

// Each of these starts the worker, and returns the time from which it is measured.
async function fromCron(connectionString, total) {
  // Its cron has no seconds.
  const due = new Date(Math.ceil((Date.now() + 4000) / 60000) * 60000);
  const match = `${due.getUTCMinutes()} ${due.getUTCHours()} * * *`;
  const items = Array.from({ length: total }, (_, n) => ({ task: "noop", match, identifier: `s${n}`, payload: { n } }));
  await run({ connectionString, logger, taskList, parsedCronItems: parseCronItems(items), preset: { worker } });
  assert(Date.now() < due, "starting ran into the due time");
  await sleep(due - Date.now());
  return due;
}

async function fromStoredJobs(connectionString, total, db) {
  const add = "SELECT count(graphile_worker.add_job('noop', json_build_object('n', n))) FROM generate_series(1, $1) AS n";
  await db.query(add, [total]);
  await db.query("ANALYZE graphile_worker._private_jobs");
  await run({ connectionString, logger, taskList, parsedCronItems: [], preset: { worker } });
  while (!firstAt) await sleep(1);
  return firstAt;
}

async function measure(connectionString, total, begin) {
  await runMigrations({ connectionString, logger });
  const db = new Client(connectionString);
  await db.connect();
  const start = await begin(connectionString, total, db);
  while (ran.size < total || (await db.query("SELECT FROM graphile_worker._private_jobs LIMIT 1")).rowCount) {
    assert(Date.now() - start < 180000, `only ${ran.size} ran`);
    await sleep(10);
  }
  console.log((1000 * total) / (Date.now() - start));
  process.exit(0);
}

const [url, total, name] = process.argv.slice(2);
measure(url, Number(total), name === "graphile" ? fromCron : fromStoredJobs).catch((error) => {
  console.error(error);
  process.exit(1);
});
