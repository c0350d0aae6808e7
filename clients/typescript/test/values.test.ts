import assert from "node:assert/strict";
import { test } from "node:test";
import { Mirror, msg, out } from "./generated/echo.js";
import { Cast } from "./support.js";

// As the agent prints them, so that the test itself never parses a number.
const LOOSE = String.raw`{"__proto__":{"a":1},"big":[9007199254740993,-9223372036854775808,18446744073709551615],"floats":[4.0,-0.0,0.1,1e+300],"small":4,"text":"\"1\\ \n 🚚 9007199254740993"}`;
const LINES = `[{"at":"2026-01-31T09:30:00.123456789+01:00","blob":"AP8=","count":9223372036854775807,"currency":"in-kind","extra":${LOOSE},"unit-price":"1234567890123456789.012345670","weight":2.0}]`;

test("values pass through a handler unchanged", async (t) => {
  const cast = await Cast.of(t, "Echo", { Caller: "cal", Mirror: "mia" });
  const mia = cast.agent("mia").on(Mirror, msg.Ping, ({ lines, loose, size }, e) => {
    e.send(out.Pong({ linesBack: lines.map((it) => ({ ...it })), looseBack: loose, sizeBack: size }));
  });
  const [{ url }] = await Promise.all([cast.serve("cal"), mia.start()]);
  const call = async (path: string, body: string | null = null) => {
    const headers = { authorization: "Bearer secret", "content-type": "application/json" };
    return (await fetch(url + path, { method: body ? "POST" : "GET", headers, body })).text();
  };
  const bindings = `{"n":-9223372036854775807,"lines":${LINES},"loose":${LOOSE},"whole":1.0}`;
  assert.match(await call("/v1/send", `{"messages":[{"message":"Ping","bindings":${bindings}}]}`), /accepted/);
  const { cursor } = JSON.parse(await call("/v1/events?after=0")).events[0];
  const pong = await call(`/v1/events?after=${cursor}&wait=60`);
  for (const part of [`"lines-back":${LINES}`, `"loose-back":${LOOSE}`, '"whole":1.0', '"size-back":7', '"lost":5']) {
    assert.ok(pong.includes(part), `${part}\n${pong}`);
  }

  const { lines, loose } = await mia.seen(msg.Ping, { n: -9223372036854775807n }).one();
  assert.deepEqual(lines, [
    {
      at: "2026-01-31T09:30:00.123456789+01:00",
      blob: Uint8Array.of(0, 255),
      count: 9223372036854775807n,
      currency: "in-kind",
      extra: loose,
      unitPrice: "1234567890123456789.012345670",
      weight: 2,
    },
  ]);
  assert.deepEqual(Object.entries(loose ?? {}).slice(0, 4), [
    ["__proto__", { a: 1 }],
    ["big", [9007199254740993n, -9223372036854775808n, 18446744073709551615n]],
    ["floats", [4, -0, 0.1, 1e300]],
    ["small", 4],
  ]);
});

test("a value that the types would have stopped is an error that names its place", () => {
  const good = { n: 1n, lines: [], loose: null, whole: 0 };
  for (const [change, why] of [
    [{ n: 1 }, /`n` of `Ping`: expected a bigint, such as 4n, found 1/],
    [{ lines: [{ at: new Date() }] }, /`lines` of `Ping`: `at` of `Line`: expected a string/],
    [{ loose: [new Map()] }, /expected a JSON value, found Map/],
    [{ loose: { a: Number.NaN } }, /expected a finite number/],
    [{ toString: 1 }, /`Ping` has no field `toString`; it has n, lines/],
  ] as const) {
    assert.throws(() => out.Ping({ ...good, ...change } as never), why);
  }
});
