#!/usr/bin/perl
# php.ini, the directives and the status handler.
use strict;
use warnings FATAL => 'all';

use Apache::TestRequest qw(GET GET_BODY);
use Test::More;
use lib 't/lib';
use Site qw(page script);

is( GET_BODY( script( 'ini', 'echo ini_get("memory_limit"), +function_exists("shell_exec");' ) ), '16M0', 'PHPIniDir' );

my $precision = 'ini_set("precision", $_GET["to"] ?? ini_get("precision")); echo 1 / 3;';
page( "$_/.htaccess", 'php_value precision 3' ) for qw(open locked);
my $open = script( 'open/a', $precision );
is( GET_BODY("$open?to=2"), '0.33',  'ini_set() overrides php_value' );
is( GET_BODY($open),        '0.333', 'until the request ends' );
is( GET_BODY( script( 'locked/a', $precision ) . '?to=2' ), '0.33333', 'nothing overrides php_admin_value' );

for my $module (qw(mod_php.c php_module)) {
    page( "$module/.htaccess", "<IfModule $module>\nphp_flag engine off\n</IfModule>\n" );
    is( GET_BODY( script( "$module/a", 'echo 1;' ) ), '<?php echo 1;', "<IfModule $module> can turn the engine off" );
}

my $status = script( 'status', 'virtual("/zlife-status?" . $_GET["as"]);' );
like( GET_BODY("$status?as=json"), qr{"phase":"script","method":"GET","url":"/status[.]php[?]as=json"}x, 'status as JSON' );
like( GET_BODY("$status?as=metrics"), qr/^zlife_running_requests[ ]1$/mx, 'status as OpenMetrics' );
like( GET_BODY("$status?as=page&b"),  qr/as=page&amp;b/x,                 'a URL on the status page stays text' );
is( GET('/missing.php')->code, 404, 'a missing script' );

done_testing();
