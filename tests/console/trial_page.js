// A page for test_app.py, which serves it from pages/.

import { post } from "../api.js";
import { button } from "../dialogs.js";
import { parse } from "../exact.js";
import { filters, selectFilter } from "../filters.js";
import { Form } from "../forms.js";
import { list } from "../list.js";
import { fold, heading, json, link } from "../widgets.js";

export async function open(page) {
  let shuffled = false;
  const matching = ({ kind }) => Array.from({ length: 120 }, (_, id) => ({ id })).filter(({ id }) => !kind || id % 2);
  async function read(query, { limit, cursor = 0 }) {
    const end = Number(cursor) + limit;
    const items = matching(query).slice(cursor, end);
    return { items: shuffled ? items.reverse() : items, next_cursor: end < matching(query).length ? String(end) : null };
  }
  const things = await list(page, { noun: "thing", read, total: async (query) => ({ count: matching(query).length }) });
  window.shuffle = () => {
    shuffled = true;
    return page.refresh();
  };
  const form = new Form({ name: "", timeout: "PT30S" });
  async function submit() {
    await post("/v1/jobs", {}, { ...form.values, handler: "echo" });
    page.go("/saved");
  }
  return () => [
    heading("Things", { note: ["<b class=planted>bold", parse('{"tag": "b", "attributes": {"class": "planted"}}')] }),
    json(parse('{"a": [19.990, 12345678901234567890, 1E5, -0], "b": "\\" 1.0"}')),
    form.view([form.text("name", "Name"), fold("More", form.duration("timeout", "Timeout"))], { action: "Save", submit }),
    filters(selectFilter(page, "kind", "Kind", [["", "All"], ["odd", "Odd"]])),
    things.view({ columns: { Thing: ({ id }) => link("/nowhere", `Thing ${id}`) }, actions: () => button("Use", () => {}) }),
  ];
}
