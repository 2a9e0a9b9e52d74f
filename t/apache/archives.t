#!/usr/bin/perl
# Code from an archive lasts as that of a plain file does, so a large phar does not wear the code cache out.
use strict;
use warnings FATAL => 'all';

use Apache::TestRequest qw(GET_BODY);
use Test::More;
use lib 't/lib';
use Site qw(script);

my $url = script( 'archives/waste', <<'PHP' );
function wasted() { return opcache_get_status(false)['memory_usage']['wasted_memory']; }
$path = sys_get_temp_dir() . '/' . uniqid('zlife-', true) . '.tar';
$archive = new PharData($path);
foreach (['first', 'second'] as $text) {
    $archive['page.php'] = "<?php echo '$text ';";
    $before = wasted();
    include "phar://$path/page.php";
    echo wasted() > $before ? 'dead ' : 'live ';
}
unlink($path);
PHP
is( GET_BODY($url), 'first live second dead ', 'only a changed text counts as waste' );

done_testing();
