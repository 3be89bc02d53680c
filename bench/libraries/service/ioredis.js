// Serves one row through ioredis, which sends all commands over one connection. See main.go.
const fs = require("node:fs");
const http = require("node:http");
const Redis = require("ioredis");

const { REDIS, DATABASE, PORT, VARIANT } = process.env;
const redis = new Redis(`redis://${REDIS}`, { keyPrefix: "shop:" });
redis.defineCommand("setIfNewer", {
  numberOfKeys: 1,
  lua: `local held = redis.call('GET', KEYS[1])
        if not held or cjson.decode(held).version < cjson.decode(ARGV[1]).version then redis.call('SET', KEYS[1], ARGV[1], 'EX', 60) end`,
});

// The database is a log, and a row's version is its line.
function query(name) {
  const lines = fs.readFileSync(DATABASE, "utf8").split("\n");
  const version = name ? lines.lastIndexOf(name) : lines.length - 1;
  return JSON.stringify({ version, name: lines[version] });
}

async function read() {
  let row = await redis.get("product:1");
  if (row === null) {
    row = query();
    await (VARIANT === "versioned" ? redis.setIfNewer("product:1", row) : redis.multi().set("product:1", row).expire("product:1", 60).exec());
  }
  return row;
}

async function write(name) {
  fs.appendFileSync(DATABASE, "\n" + name);
  await (VARIANT === "versioned" ? redis.setIfNewer("product:1", query(name)) : redis.del("product:1"));
}

http.createServer(async (request, response) => {
  response.end(await (request.url === "/" ? read() : write(request.url.slice(1))).catch(() => "error"));
}).listen(PORT, "127.0.0.1");
