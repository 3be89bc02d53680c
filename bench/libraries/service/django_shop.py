"""Serves one row through django-redis, compressed, from SQLite. See main.go."""
import os
import zlib
from contextlib import nullcontext

import django
import redis
from django.conf import settings
from django.core.cache import cache
from django.core.servers.basehttp import run
from django.core.wsgi import get_wsgi_application
from django.db import connection, transaction
from django.http import HttpResponse
from django.urls import path

VARIANT, URL = os.environ["VARIANT"], f"redis://:password@{os.environ['REDIS']}/2"
settings.configure(
    ROOT_URLCONF=__name__, ALLOWED_HOSTS=["*"], SECRET_KEY="test", LOGGING_CONFIG=None,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": os.environ["DATABASE"], "OPTIONS": {"timeout": 30}}},
    CACHES={"default": {"BACKEND": "django_redis.cache.RedisCache", "LOCATION": URL, "KEY_PREFIX": "shop"}})
django.setup()
locks = redis.Redis.from_url(URL)


def sql(statement, *arguments):
    with connection.cursor() as cursor:
        cursor.execute(statement, arguments)
        return cursor.fetchone()


def guard():
    return locks.lock("lock:product:1", timeout=5, sleep=0.005) if VARIANT == "locked" else nullcontext()


def read(_):
    packed = cache.get("product:1")
    if packed is None:
        with guard():
            packed = zlib.compress((sql("SELECT name FROM products")[0] + " " * 100).encode())
            cache.set("product:1", packed, 60)
    return HttpResponse(zlib.decompress(packed))


def write(_, name):
    with guard(), transaction.atomic() if VARIANT == "in-transaction" else nullcontext():
        sql("UPDATE products SET name = %s", name)
        cache.delete("product:1")
    return HttpResponse()


urlpatterns = [path("", read), path("<name>", write)]
sql("PRAGMA journal_mode = WAL")
sql("CREATE TABLE IF NOT EXISTS products AS SELECT 'kettle' AS name")
run("127.0.0.1", int(os.environ["PORT"]), get_wsgi_application(), threading=True)
