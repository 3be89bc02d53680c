<?php
// Sends one request through Symfony's Redis adapter. See compare.py.
require 'Symfony/Component/Cache/autoload.php';

use Symfony\Component\Cache\Adapter\RedisAdapter;

[, $socket, $request] = $argv;
$cache = new RedisAdapter(RedisAdapter::createConnection("redis://$socket", ['lazy' => true]));
try {
    if ($request === 'write') {
        $cache->delete('row');
    } else {
        $cache->get('row', function () use ($request) {
            echo "query\n";
            if ($request === 'read-failing') {
                throw new RuntimeException('the query failed');
            }
            return $request === 'read-absent' ? null : 'value';
        });
    }
} catch (Exception) {
    echo "error\n";
}
