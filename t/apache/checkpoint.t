#!/usr/bin/perl
# zlife_checkpoint(): requests skip the boot, and yet nothing of one reaches another.
use strict;
use warnings FATAL => 'all';

use Apache::Test        ();
use Apache::TestRequest qw(GET GET_BODY POST_BODY);
use Test::More;
use Time::HiRes qw(sleep);
use lib 't/lib';
use Site qw(page script);

# One connection, so that one child serves all.
Apache::TestRequest::user_agent( reset => 1, keep_alive => 1 );
my $root = Apache::Test::vars('documentroot') . '/checkpoint';
my $show = 'echo $resumed ? "resumed " : "booted ";';

# Asks until a request has started from a checkpoint, since each context has to boot once. Gives the rest of its page.
sub resumed_by {
    my ($ask) = @_;
    for ( 1 .. 100 ) {
        return $1 if $ask->() =~ /\Aresumed[ ](.*)/xs;
        sleep 0.01;
    }
    return 'never resumed';
}

sub resumed {
    my (@request) = @_;
    return resumed_by( sub { GET_BODY(@request) } );
}

sub log_text {
    local ( @ARGV, $/ ) = Apache::Test::vars('t_logs') . '/error_log';
    return scalar readline;
}

if ( GET_BODY( script( 'checkpoint/allocator', 'echo getenv("ZLIFE_ALLOC");' ) ) eq 'system' ) {
    plan skip_all => "a checkpoint copies the engine's own heap";
}

my $state = script( 'checkpoint/state', <<"PHP" );
class Counter { public static \$all = 0; public \$own = []; }
function next_number() { static \$number = 10; return \$number++; }
function numbers() { yield 1; yield 2; }
\$counter = new Counter; \$numbers = numbers(); \$numbers->current(); next_number();
ini_set('precision', 5); header('X-Boot: yes'); mt_srand(7); ob_start();
register_shutdown_function(function () { echo ' end'; });
\$resumed = zlife_checkpoint(); $show
\$numbers->next(); \$counter->own[] = 1;
echo ++Counter::\$all, count(\$counter->own), next_number(), \$numbers->current(), ' ', M_PI, defined('LATE') ? ' late' : '';
define('LATE', 1); ini_set('precision', 3); setcookie('seen', \$_GET['who'] ?? '-'); header('X-Random: ' . mt_rand());
PHP
is( resumed($state), '11112 3.1416 end', 'each request starts from the same state' ) for 1 .. 3;
my @responses = map { GET("$state?who=$_") } qw(ann bob);
is_deeply( [ $responses[1]->header('Set-Cookie') ], ['seen=bob'], 'only its own cookie' );
is( $responses[1]->header('X-Boot'), 'yes', "the boot's header" );
isnt( $responses[0]->header('X-Random'), $responses[1]->header('X-Random'), 'a random seed of its own' );

my $input = script( 'checkpoint/input', <<"PHP" );
\$resumed = zlife_checkpoint(); $show
echo json_encode([\$_GET, \$_POST, \$_COOKIE, \$_REQUEST, \$_SERVER['HTTP_X_SECRET'] ?? 0, filter_input(INPUT_GET, 'a'),
    file_get_contents('php://input'), isset(\$_SESSION)]);
PHP
resumed( "$input?a=1", Cookie => 'c=1', 'X-Secret' => 'first' );
is( resumed($input), '[[],[],[],[],0,null,"",false]', "none of the first client's input" );
is( resumed_by( sub { POST_BODY( "$input?a=2", [ b => 3 ] ) } ),
    '[{"a":"2"},{"b":"3"},[],{"a":"2","b":"3"},0,"2","b=3",false]', 'its own input' );

my $posted = script( 'checkpoint/posted', "\$resumed = zlife_checkpoint(); $show"
        . 'echo json_encode([$_POST, $_FILES]), file_get_contents("php://input");' );
is( resumed_by( sub { POST_BODY( $posted, [ a => 1 ] ) } ), '[{"a":"1"},[]]a=1', 'a form can lead to a checkpoint' );
is( resumed($posted), '[[],[]]', '... which keeps nothing of it' );

my $session = script( 'checkpoint/session', "\$resumed = zlife_checkpoint(); ob_start(); $show"
        . 'session_save_path(__DIR__); session_start(); echo $_SESSION["n"] = ($_SESSION["n"] ?? 0) + 1;' );
is( resumed($session), '1', 'a session of its own' ) for 1 .. 2;

my $hidden = script( 'checkpoint/hidden', "\$_SERVER = []; \$_SERVER['MODE'] = count(\$_SERVER); \$resumed = zlife_checkpoint(); $show"
        . 'echo $_SERVER["MODE"], $_SERVER["QUERY_STRING"];' );
is( GET_BODY("$hidden?a"), 'booted 0a', 'a replaced $_SERVER is filled again' );
is( resumed("$hidden?b"),  '0b',        '... and after a restore too' );

my %uses = (
    query    => [ '$kept = $_GET["who"];',                                                  'uses [$]_GET in .* on line 1' ],
    server   => [ '$kept = $_SERVER["QUERY_STRING"];',                                      'the variable QUERY_STRING' ],
    whole    => [ '$all = $_SERVER; $kept = $all["QUERY_STRING"];',                         'uses [$]_SERVER' ],
    bound    => [ '$all = &$_SERVER; $kept = $all["QUERY_STRING"];',                        'uses [$]_SERVER' ],
    named    => [ '$name = "_G" . strtoupper("et"); $kept = $GLOBALS[$name]["who"];',       'uses [$]_GET' ],
    globals  => [ '$kept = get_defined_vars()["_GET"]["who"];',                             'table of globals' ],
    getenv   => [ '$kept = getenv("QUERY_STRING");',                                        'the variable QUERY_STRING' ],
    filter   => [ '$kept = filter_input(INPUT_GET, "who");',                                'client.s input' ],
    headers  => [ '$kept = getallheaders()["X-Who"];',                                      'web server.s request' ],
    session  => [ 'session_save_path(__DIR__); session_start();',                           'the session' ],
    engine   => [ '$engine = new Random\Engine\Xoshiro256StarStar;',                        'seeds itself' ],
    stream   => [ '$stream = fopen("php://memory", "r");',                                  'type stream is open' ],
    fiber    => [ '$fiber = new Fiber(fn() => Fiber::suspend()); $fiber->start();',         'holds a fiber' ],
    output   => [ 'echo "x"; flush();',                                                     'sent output' ],
    enormous => [ '$text = str_repeat("x", 5 << 20);',                                      'more than 4 MiB' ],
);

for my $name ( sort keys %uses ) {
    my ( $boot, $reason ) = @{ $uses{$name} };
    my $url = script( "checkpoint/uses-$name", "$boot \$resumed = zlife_checkpoint(); $show echo \$kept ?? \$_GET['who'];" );
    like( GET_BODY( "$url?who=$_", 'X-Who' => $_ ), qr/booted[ ](who=)?$_\z/x, "$name: runs on for $_" ) for qw(ann bob eve);
    my @lines = grep { /No[ ]checkpoint[ ]for[ ]\S*uses-$name[.]php:/x } split /\n/x, log_text();
    is( scalar @lines, 1, "$name: said once" );
    like( $lines[0], qr/(?-x:$reason)/x, "$name: and why" );
}
my $nested = script( 'checkpoint/nested', "function boot() { return zlife_checkpoint(); } \$resumed = boot(); $show" );
is( GET_BODY($nested), 'booted ', 'inside a function it does nothing' ) for 1 .. 2;
like( GET_BODY('/zlife-status?json'), qr/nested[.]php:[^"]*top[ ]level/x, 'the status page says why' );

script( 'checkpoint/release-1/version', 'return 1;' );
script( 'checkpoint/release-2/version', 'return 2;' );
page( 'checkpoint/settings.txt', 'a' );
unlink "$root/current", "$root/down";
symlink 'release-1', "$root/current" or BAIL_OUT($!);
my $edits = script( 'checkpoint/edits', <<"PHP" );
\$seen = (require __DIR__ . '/current/version.php') . file_get_contents('settings.txt') . (int) file_exists('down');
\$resumed = zlife_checkpoint(); $show echo \$seen;
if (isset(\$_GET['reset'])) opcache_reset();
PHP
my @changes = (
    [ '3a0', 'an edit',          sub { script( 'checkpoint/release-1/version', 'return 3;' ) } ],
    [ '2a0', 'a deploy',         sub { symlink 'release-2', "$root/next" and rename "$root/next", "$root/current" } ],
    [ '2b0', 'a data file',      sub { page( 'checkpoint/settings.txt', 'b' ) } ],
    [ '2b1', 'a new file',       sub { page( 'checkpoint/down',         q{} ) } ],
    [ '2b1', 'a new generation', sub { GET_BODY("$edits?reset") } ],
);
is( resumed($edits), '1a0', 'before any change' );

for my $change (@changes) {
    my ( $expected, $title, $make ) = @{$change};
    $make->();
    is( GET_BODY($edits), "booted $expected", "$title drops the checkpoint" );
    is( resumed($edits),  $expected,          "$title: and there is a new one" );
}

page( 'checkpoint/sites/.htaccess', "SetEnvIf X-Colour (.+) COLOUR=\$1\n<If \"%{QUERY_STRING} == 'short'\">\nphp_value precision 3\n</If>\n" );
my $sites = script( 'checkpoint/sites/index',
    "\$seen = getenv('COLOUR') . M_PI; \$boot = hrtime(true); \$resumed = zlife_checkpoint(); $show echo \"\$seen \$boot\";" );
my $first = resumed( $sites, Host => 'one.example' );
isnt( resumed( $sites, Host => 'two.example' ), $first, 'another virtual host boots for itself' );
like( resumed( "$sites?short", Host => 'one.example' ), qr/\A3[.]14[ ]/x, 'and so do other settings' );
like( GET_BODY( $sites, Host => 'one.example', 'X-Colour' => 'red' ), qr/\Abooted[ ]red/x, 'a variable that the boot read' );

my $fatal = script( 'checkpoint/fatal', <<"PHP" );
\$name = 'kept'; register_shutdown_function(function () { echo ' ', \$GLOBALS['name']; });
try { \$resumed = zlife_checkpoint(); $show for (\$i = 0; \$i < 5000; \$i++); throw new Exception('caught'); }
catch (Exception \$error) { echo \$error->getMessage(); }
ini_set('display_errors', 0); ini_set('log_errors', 0); str_repeat('x', 1 << 40);
PHP
is( resumed($fatal), 'caught kept', 'exceptions and fatal errors after it' ) for 1 .. 3;

my $example = do { local ( @ARGV, $/ ) = 'examples/slim.php'; readline };
my $slim    = page( 'checkpoint/slim/index.php', $example );
page( 'checkpoint/slim/.htaccess', "php_value include_path /usr/share/php\nphp_value error_reporting 1\n" );

sub greet {
    my ($path) = @_;
    my $response = GET("$slim/hello/$path");
    return $response->header('X-Resumed') ? 'resumed ' . $response->content : 'booted';
}

SKIP: {
    skip "Debian's php-slim is not installed", 1 if !-d '/usr/share/php/Slim';
    resumed_by( sub { greet('ann?a=1') } );
    is( resumed_by( sub { greet('bob') } ), '{"hello":"bob","query":[]}', 'the recipe for Slim' );
}

done_testing();
