# Sends one request through ActiveSupport's Redis store. See compare.py.
require "logger"
require "redis"
require "active_support"
require "active_support/cache"
require "active_support/notifications"

socket, request = ARGV
cache = ActiveSupport::Cache::RedisCacheStore.new(redis: Redis.new(path: socket))
begin
  if request == "write"
    cache.delete("row")
  else
    cache.fetch("row") do
      puts "query"
      raise IOError, "the query failed" if request == "read-failing"
      "value" unless request == "read-absent"
    end
  end
rescue IOError, Redis::BaseError
  puts "error"
end
