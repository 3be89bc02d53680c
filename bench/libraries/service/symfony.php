<?php
// Serves one row through Symfony's Redis adapter, with a connection for each request. See main.go.
require 'Symfony/Component/Cache/autoload.php';

use Symfony\Component\Cache\Adapter\RedisAdapter;

$database = getenv('DATABASE');
$cache = new RedisAdapter(RedisAdapter::createConnection('redis://' . getenv('REDIS')), 'shop', 60);
$name = substr($_SERVER['REQUEST_URI'], 1);
if ($name === '') {
    echo $cache->get('product.1', fn () => file_get_contents($database));
} else {
    file_put_contents($database . $name, $name);
    rename($database . $name, $database);
    $cache->delete('product.1');
}
