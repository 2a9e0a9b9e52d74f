#!/usr/bin/perl
# The response, and how a request ends.
use strict;
use warnings FATAL => 'all';

use Apache::TestRequest qw(GET GET_BODY);
use Test::More;
use lib 't/lib';
use Site qw(page script);

my $reply = GET( script( 'head', 'header("X-A: 1", true, 201); setcookie("a", "b c"); echo "body";' ) );
is_deeply(
    [ $reply->code, map { scalar $reply->header($_) } qw(X-A Set-Cookie Content-Length X-Powered-By) ],
    [ 201, '1', 'a=b%20c', 4, undef ],
    'status and headers, with no version'
);
is( length GET_BODY( script( 'large', 'for ($i = 0; $i < 3000; $i++) echo str_repeat("x", 100);' ) ), 300_000, 'a large body' );

my $order = <<'END';
class Last { function __destruct() { echo ' destructor'; } }
$object = new Last;
ob_start(fn($text) => strtoupper($text));
register_shutdown_function(fn() => print ' shutdown');
exit('script');
END
is( GET_BODY( script( 'order', $order ) ), 'SCRIPT SHUTDOWN DESTRUCTOR', 'the order of shutdown' );

my $pid      = script( 'pid', 'echo getmypid();' );
my $before   = GET_BODY($pid);
my %failures = (
    syntax    => 'echo "never"; }',
    exception => 'throw new Exception("secret");',
    recursion => 'function f() { return f() + 1; } f();',
    memory    => 'for (;;) $all[] = str_repeat("x", 99999) . count($all ?? []);',
    time      => 'set_time_limit(1); for (;;);',
);
for my $name ( sort keys %failures ) {
    $reply = GET( script( $name, $failures{$name} ) );
    is( $reply->code . $reply->content, '500', "$name gives 500 and shows nothing" );
}
ok( -d "/proc/$before", 'and the process lives on' );

is( GET_BODY( script( 'edited', "echo $_;" ) ), $_, "edit $_ is seen at once" ) for 1 .. 2;

script( 'part', 'echo isset($seen) ? "again" : "fresh"; $seen = 1;' );
is( GET_BODY( script( 'virtual', 'virtual("part.php"); virtual("part.php");' ) ), 'freshagain', 'virtual() shares the request' );
script( 'pause', 'try { Fiber::suspend(); } catch (FiberError) { echo "refused"; }' );
script( 'fiber', '(new Fiber(fn() => virtual("pause.php")))->start();' );
is( GET_BODY( script( 'outer', 'virtual("fiber.php");' ) ), 'refused', 'a fiber cannot be suspended across virtual()' );
is( GET_BODY( page( 'page.shtml', '<!--#include virtual="part.php" -->' x 2 ) ), 'freshfresh', 'an include has its own' );

done_testing();
