#!/usr/bin/perl
# What a script learns of the request.
use strict;
use warnings FATAL => 'all';

use Apache::TestRequest qw(GET GET_BODY POST_BODY);
use Test::More;
use lib 't/lib';
use Site qw(script);

my $echo = script( 'echo', 'echo json_encode([$_GET, $_POST, $_COOKIE]);' );
is(
    POST_BODY( "$echo?a[]=1&a[k]=2&b.c=3", Cookie => 'c=x%20y; c=second', content => 'p=1+2' ),
    '[{"a":{"0":"1","k":"2"},"b_c":"3"},{"p":"1 2"},{"c":"x y"}]',
    'the query, the form and the cookies'
);

my $server = script( 'server', 'echo "$_SERVER[PATH_INFO] ", PHP_SAPI, isset($_SERVER["HTTP_PROXY"]) ? " proxy" : "";' );
is( GET_BODY( "$server/more", Proxy => 'http://127.0.0.1:1' ), '/more apache2handler', 'server variables' );

my $upload = script( 'upload', '$f = $_FILES["f"]; echo "$f[error] $f[name] ", $f["error"] ? "" : file_get_contents($f["tmp_name"]), " $f[tmp_name]";' );

sub send_file {
    my ($content) = @_;
    my $body = qq{--B\r\nContent-Disposition: form-data; name="f"; filename="dir/a.txt"\r\n\r\n$content\r\n--B--\r\n};
    return split /[ ]/x, POST_BODY( $upload, 'Content-Type' => 'multipart/form-data; boundary=B', content => $body );
}

my ( $error, $name, $content, $path ) = send_file('hello');
is( "$error $name $content", '0 a.txt hello', 'an upload arrives' );
ok( $path && !-e $path, 'and is gone by the time of the answer' );
is( ( send_file( 'x' x 2000 ) )[0], 1, 'a file past upload_max_filesize is refused' );

my $counter = script( 'counter', 'session_start(); echo $_SESSION["n"] = ($_SESSION["n"] ?? 0) + 1; if ($_GET) session_destroy();' );
my ($cookie) = GET($counter)->header('Set-Cookie') =~ /^([^;]+)/x;
is( GET_BODY( "$counter?end", Cookie => $cookie ), 2, 'a session carries over' );

done_testing();
