# Serves one row through ActiveSupport's Redis store, with a pool of connections. See main.go.
require "logger"
require "redis"
require "connection_pool"
require "webrick"
require "active_support"
require "active_support/cache"
require "active_support/notifications"

database = ENV["DATABASE"]
cache = ActiveSupport::Cache::RedisCacheStore.new(url: "redis://#{ENV["REDIS"]}/1", namespace: "shop", pool_size: 5, compress_threshold: 1, expires_in: 60)
server = WEBrick::HTTPServer.new(BindAddress: "127.0.0.1", Port: ENV["PORT"], AccessLog: [])
server.mount_proc("/") do |request, response|
  response.keep_alive = false
  name = request.path.delete_prefix("/")
  if name.empty?
    response.body = cache.fetch("product:1") { File.read(database).ljust(200) }
  else
    File.write(database + name, name)
    File.rename(database + name, database)
    ENV["VARIANT"] == "write" ? cache.write("product:1", name.ljust(200)) : cache.delete("product:1")
  end
end
server.start
